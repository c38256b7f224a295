"""Tell formats apart by a file's name or its first lines."""

from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Protocol

from cuivre.document import Document
from cuivre.errors import CuivreError, unknown
from cuivre.formats import pubtator
from cuivre.formats.reader import Reader
from cuivre.formats.sources import Source


class Collection(Protocol):
    """The module of a format that keeps many documents in one file."""

    def detect(self, head: str) -> bool: ...
    def read(self, source: Source, reader: Reader) -> Iterator[Document]: ...
    def write(self, documents: Iterable[Document], file: IO[bytes]) -> None: ...


COLLECTIONS: Mapping[str, Collection] = {"pubtator": pubtator}
FORMATS = ("brat", "mantra", *COLLECTIONS)
SUFFIXES = {".pubtator": "pubtator"}

_TELL_NOTHING = ("", ".txt", ".tsv", ".xml", ".json")
_HEAD_BYTES = 8192


def check_format(format: str | None) -> None:
    if format is not None and format not in FORMATS:
        raise CuivreError(unknown("format", format, FORMATS))


def format_of(source: Source, asked: str | None, beside_brat: bool) -> str | None:
    """The format to read a file in, with "brat" for plain text; None to pass it over."""
    suffix = source.suffix
    if asked in COLLECTIONS:
        wanted = source.named or suffix in _TELL_NOTHING or SUFFIXES.get(suffix) == asked
        return asked if wanted and (source.named or _by_content(source) == asked) else None
    if asked or suffix == ".ann" or (beside_brat and not (source.named and suffix != ".txt")):
        return "brat" if source.named or suffix in (".txt", ".ann") else None
    if suffix in SUFFIXES:
        return SUFFIXES[suffix]
    if (source.named or suffix in _TELL_NOTHING) and (found := _by_content(source)):
        return found
    if source.named and suffix != ".txt":
        message = f"cannot tell its format; name one with --format: {', '.join(FORMATS)}"
        raise CuivreError(message, source.path)
    return "brat" if suffix == ".txt" else None


def _by_content(source: Source) -> str | None:
    with source.open() as file:
        # Every format's signs are ASCII, which this leaves of UTF-8, UTF-16 and cp1252 alike.
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
    return next((name for name, module in COLLECTIONS.items() if module.detect(head)), None)
