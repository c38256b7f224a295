import pytest

from cuivre.terminology.build import build


@pytest.fixture
def write(tmp_path):
    """Write a file in the test's folder."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def index(tmp_path):
    """Build an index in the test's folder."""
    return lambda *sources, **options: build(sources, tmp_path / "index", **options)
