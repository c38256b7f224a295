"""Tell formats apart by a file's name or its first lines."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import IO, Protocol

from cuivre.document import Document
from cuivre.errors import CuivreError, unknown
from cuivre.formats import bioc, conll, jsonl, note_tables, pubtator
from cuivre.formats.reader import Reader
from cuivre.formats.sources import Source


class Collection(Protocol):
    """The module of a format that keeps many documents in one file."""

    def detect(self, head: str) -> bool: ...
    def read(self, source: Source, reader: Reader) -> Iterator[Document]: ...


COLLECTIONS: Mapping[str, Collection] = {
    "bioc": bioc,
    "jsonl": jsonl,
    "pubtator": pubtator,
    "conll": conll,
    "table": note_tables,
}
WRITERS: Mapping[str, Callable[[Iterable[Document], IO[bytes]], None]] = {
    "bioc": bioc.write,
    "jsonl": jsonl.write,
    "pubtator": pubtator.write,
    "conll": conll.write,
    "conll-iob1": partial(conll.write, scheme="iob1"),
    "conll-bioes": partial(conll.write, scheme="bioes"),
}
SUFFIXES = {
    ".bioc": "bioc",
    ".pubtator": "pubtator",
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".conll", ".iob", ".iob2", ".bio"), "conll"),
    **dict.fromkeys((".csv", ".xls", ".xlsx", ".parquet"), "table"),
}

_FORMATS = ("brat", "mantra", *COLLECTIONS)
_TELL_NOTHING = ("", ".txt", ".tsv", ".xml", ".json")
_HEAD_BYTES = 8192


def check_format(format: str | None) -> None:
    if format is not None and format not in _FORMATS:
        raise CuivreError(unknown("format", format, _FORMATS))


def format_of(source: Source, reader: Reader) -> str | None:
    """The format to read a file in, with "brat" for a plain text; None to pass it over."""
    asked, suffix = reader.format, source.suffix
    if asked in COLLECTIONS:
        return asked if source.named or _collection(source) == asked else None
    if asked or suffix == ".ann" or ".ann" in source.neighbours:
        return "brat" if source.named or suffix in (".txt", ".ann") else None
    found = _collection(source)
    wants_tables = source.named or (reader.texts_only and ".txt" not in source.neighbours)
    if found == "table" and not wants_tables:
        return None  # a list of terms or patients that lies beside a corpus
    if found or suffix == ".txt":
        return found or "brat"
    if source.named:
        if not _head(source).strip():
            raise CuivreError("the file is empty", source.path)
        message = f"cannot tell its format; name one with --format: {', '.join(_FORMATS)}"
        raise CuivreError(message, source.path)
    return None


def _collection(source: Source) -> str | None:
    if source.suffix in SUFFIXES or not (source.named or source.suffix in _TELL_NOTHING):
        return SUFFIXES.get(source.suffix)
    head = _head(source)
    found = (name for name, module in COLLECTIONS.items() if module.detect(head))
    return next(found, "table" if source.named and source.suffix == ".tsv" else None)


def _head(source: Source) -> str:
    with source.open() as file:
        # Every format's signs are ASCII, which this leaves of UTF-8, UTF-16 and cp1252 alike.
        return file.read(_HEAD_BYTES).replace(b"\0", b"").decode("latin-1").lstrip("ï»¿ÿþ")
