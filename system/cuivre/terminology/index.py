"""Open an index, which is read-only, and look names and concepts up in it."""

from collections.abc import Iterator
from os import PathLike
from typing import NamedTuple, Self


class Name(NamedTuple):
    text: str
    concept: str
    label: str
    language: str
    source: str


class Terminology:
    fingerprint: str

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        raise NotImplementedError

    def preferred_name(self, concept: str, language: str) -> str | None:
        raise NotImplementedError

    def names(self) -> Iterator[Name]:
        raise NotImplementedError

    def word_pairs(self, language: str) -> Iterator[tuple[str, str]]:
        raise NotImplementedError
