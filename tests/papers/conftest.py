import re

import pytest

import cuivre
from cuivre import Document, Mention
from cuivre.pack import BUNDLED

_MARK = re.compile(r"\[([^\[\]|]+)\|(\w+)\]")


@pytest.fixture(scope="session")
def sample():
    return BUNDLED / "fr" / "sample"


@pytest.fixture(scope="session")
def notes(sample):
    """A dozen documents of the bundled sample."""
    return cuivre.read(sample / "train")[:12]


@pytest.fixture(scope="session")
def marked():
    """Make documents from texts in which a mention is written [text|LABEL]."""

    def document(number, source):
        text, mentions = _MARK.sub(r"\1", source), []
        for mark in _MARK.finditer(source):
            start = len(_MARK.sub(r"\1", source[: mark.start()]))
            mentions.append(Mention.at(text, mark[2], (start, start + len(mark[1]))))
        return Document(f"{number:03}", text, tuple(mentions))

    return lambda *sources: [document(*numbered) for numbered in enumerate(sources)]


@pytest.fixture(scope="session")
def found():
    """The text and label of what a model finds."""

    def find(model, text, **options):
        return [(m.text, m.label) for m in model.annotate(text, link=False, **options).mentions]

    return find


@pytest.fixture(scope="session")
def contents():
    """The bytes of each file under a folder."""
    return lambda folder: {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
