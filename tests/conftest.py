import logging
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from cuivre.cli import main

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora and terminologies, which the repository does not hold."""
    if not os.environ.get("CUIVRE_DATA"):
        pytest.skip("set CUIVRE_DATA to the folder of public corpora to run this test")
    return Path(os.environ["CUIVRE_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUIVRE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cli(capsys):
    """Run a `cuivre` command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    yield run
    for package in ("cuivre", "cuivre_eval"):
        logging.getLogger(package).handlers = []
        logging.getLogger(package).setLevel(logging.NOTSET)
