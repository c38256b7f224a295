"""What the cascade looks words up in: the closed and open dictionaries, and abbreviations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from cuivre.errors import CuivreError
from cuivre.recognition.cascade.settings import CascadeSettings
from cuivre.recognition.lexicon import Lexicon
from cuivre.recognition.out_of_fold import split
from cuivre.recognition.protocol import Example, Resources
from cuivre.text.keys import lookup_key

_CLOSED_FOLDS = 10
_UNLABELLED = "?"
_FILES = ("closed", "names", "heads")


@dataclass(frozen=True, eq=False)
class Dictionaries:
    """Three maps from look-up keys to labels."""

    closed: Lexicon
    """The training mentions."""
    names: Lexicon
    """The open dictionary's names."""
    heads: Lexicon
    """The head words of those names."""

    @classmethod
    def open(cls, settings: CascadeSettings, resources: Resources) -> Self:
        """Index the terminology, the settings' table and the pack's gazetteers."""
        head, native = 0 if settings.head == "first" else -1, resources.pack.language
        heads: set[tuple[str, str]] = set()

        def names() -> Iterator[tuple[str, str]]:
            for text, label, language in _open_names(settings, resources):
                if key := lookup_key(text):
                    yield key, label or _UNLABELLED
                    word = key.split()[head]
                    if language in (native, "") and word.isalpha():
                        heads.add((word, label or _UNLABELLED))

        return cls(Lexicon.of([]), Lexicon.of(names()), Lexicon.of(sorted(heads)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(Lexicon.load(folder / f"dictionary-{name}.npz") for name in _FILES))

    def save(self, folder: Path) -> None:
        for name in _FILES:
            getattr(self, name).save(folder / f"dictionary-{name}.npz")

    def closed_over(self, examples: Iterable[Example]) -> Self:
        """These dictionaries, with the examples' mentions as the closed one."""
        mentions = (mention for example in examples for mention in example.mentions)
        return replace(self, closed=Lexicon.of((lookup_key(m.text), m.label) for m in mentions))

    def by_fold(self, examples: Sequence[Example], seed: int) -> list[tuple[list[Example], Self]]:
        """Folds of the examples, each with a closed dictionary made from the other folds alone.

        A dictionary that held the mention it describes would be always right in training.
        """
        folds = split(examples, _CLOSED_FOLDS, seed)
        return [
            (fold, self.closed_over(e for other in folds if other is not fold for e in other))
            for fold in folds
        ]


def _open_names(settings: CascadeSettings, resources: Resources) -> Iterator[tuple[str, str, str]]:
    """Each name with its label and language, either of which may be empty."""
    if resources.terminology:
        for name in resources.terminology.names():
            yield name.text, name.label, name.language
    if settings.dictionary:
        yield from _read_table(settings.dictionary)
    for label, names in resources.pack.gazetteers.items():
        yield from ((name, label, "") for name in names)


def _read_table(path: Path) -> Iterator[tuple[str, str, str]]:
    from cuivre.formats import tables

    columns = {"name": ["name", "term"], "label": ["label"], "language": ["language"]}
    is_empty = True
    for _, cells in tables.records(path, columns, required=["name"], multiline=False):
        is_empty = False
        yield cells["name"], cells.get("label", "").strip(), cells.get("language", "").strip()
    if is_empty:
        raise CuivreError("the dictionary has no name below its header", path)
