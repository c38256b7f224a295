"""What a route to concepts gives for a mention."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from cuivre.document import Candidate, Document


class Answer(NamedTuple):
    concepts: tuple[str, ...]
    candidates: tuple[Candidate, ...]


NO_ANSWER = Answer((), ())


class Route(Protocol):
    """A way from mentions to concepts."""

    def save(self, folder: Path) -> None:
        """Write what was learned into an empty folder."""

    def answer(self, documents: Sequence[Document]) -> list[list[Answer]]:
        """An answer for each mention of each document, whatever the other documents are."""
