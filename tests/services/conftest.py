from contextlib import ExitStack

import pytest

from cuivre import web
from stand_in import serve


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache, and none of the developer's own keys, mirror or proxy."""
    for name in ("GOOGLE_API_KEY", "LIBRETRANSLATE_API_KEY", "UMLS_API_KEY", "CUIVRE_MIRROR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("CUIVRE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the client would have waited before each retry."""
    waited = []
    monkeypatch.setattr(web, "sleep", waited.append)
    return waited


@pytest.fixture
def server():
    """Start a stand-in from a function of the request, or from replies, the last repeating."""

    def start(*replies):
        left = list(replies)

        def answer(request):
            reply = left.pop(0) if len(left) > 1 else left[0]
            return reply(request) if callable(reply) else reply

        return stack.enter_context(serve(answer))

    with ExitStack() as stack:
        yield start
