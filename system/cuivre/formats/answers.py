"""Match a run's documents to the gold's, though either may sit in further folders."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cuivre.document import Document
from cuivre.formats.alignment import respaced
from cuivre.formats.conll import TOKENISED
from cuivre.formats.reader import Reader
from cuivre.formats.sources import Source, composed


class Answers:
    def __init__(self, gold: Sequence[Document], reader: Reader) -> None:
        self.found: dict[str, Document] = {}
        """The run's documents, by the gold's ids."""
        self._reader = reader
        self._claimed: dict[str, Path] = {}
        self._by_id = {composed(document.id): document for document in gold}
        self._by_file: dict[str, list[str]] = defaultdict(list)
        for name in self._by_id:
            self._by_file[name.rpartition("/")[2]].append(name)

    def claim(self, name: str, path: Path) -> Document | None:
        """The gold document that `name` answers, or None once the problem is reported."""
        matches = self._matches(composed(name))
        if len(matches) != 1:
            fault = f"could be {' or '.join(matches[:2])}" if matches else "is not a text"
            self._reader.problem(f'"{name}" {fault} of the gold; are the folders the same?', path)
            return None
        asked = self._by_id[matches[0]]
        if asked.id in self._claimed:
            self._reader.problem(f'{self._claimed[asked.id]} also answers "{asked.id}"', path)
            return None
        self._claimed[asked.id] = path
        return asked

    def borrow(self, document: Document, source: Source) -> None:
        """Move the mentions of a document that came with its own text onto the gold's."""
        in_full = composed(f"{source.id}/{document.id}")
        if asked := self.claim(in_full if in_full in self._by_id else document.id, source.path):
            is_tokens = TOKENISED in document.extras
            claimed = respaced(document, asked.text) if is_tokens else document.mentions
            mentions = self._reader.place(asked.text, [(None, m) for m in claimed], source.path)
            answer = replace(document, id=asked.id, text=asked.text, mentions=mentions)
            self.found[asked.id] = answer

    def _matches(self, name: str) -> list[str]:
        if name in self._by_id:
            return [name]
        namesakes = self._by_file.get(name.rpartition("/")[2], [])
        return [n for n in namesakes if n.endswith(f"/{name}") or name.endswith(f"/{n}")]
