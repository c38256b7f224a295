"""Link by searching the training data and the terminology, and ranking what they offer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from cuivre.boosting import Trees
from cuivre.document import Candidate, Document
from cuivre.linking.answers import Answer
from cuivre.linking.candidates import CandidateSearch
from cuivre.linking.memory import Memory
from cuivre.linking.ranking import Rows, rows_of
from cuivre.linking.readings import Question, Reader, questions_of
from cuivre.linking.settings import LinkerSettings
from cuivre.terminology import Terminology
from cuivre.terminology.ragged import Floats, offsets_of, places_in_runs

UNTRAINED_THRESHOLD = 0.55

_MEMORY, _TREES, _FACTS = "memory.json", "trees.npz", "ranker.json"
_SURE_SPAN = 0.8
"""A recogniser's confidence below this lowers the worth of linking its mention."""


@dataclass(frozen=True)
class Tools:
    """What the route works with, beside what it learns."""

    settings: LinkerSettings
    reader: Reader
    terminology: Terminology | None
    language: str


class Weighing(NamedTuple):
    """The candidates of some documents. Mentions that ask the same in one share a slot."""

    slots: list[list[int]]
    """The slot of each mention of each document."""
    size: int
    rows: Rows


class Ranked:
    """Without trees, the candidates' fixed score ranks them and stands for their confidence."""

    def __init__(
        self,
        tools: Tools,
        memory: Memory,
        trees: Trees | None = None,
        threshold: float = UNTRAINED_THRESHOLD,
    ) -> None:
        self.memory = memory
        self._tools, self._trees = tools, trees
        self._threshold = (
            threshold if tools.settings.threshold is None else tools.settings.threshold
        )
        pattern = tools.settings.id_pattern
        self._search = CandidateSearch(memory, tools.terminology, tools.language, pattern)

    @staticmethod
    def is_saved_in(folder: Path) -> bool:
        return (folder / _FACTS).exists()

    @classmethod
    def load(cls, folder: Path, tools: Tools) -> Self:
        facts = json.loads((folder / _FACTS).read_bytes())
        trees = Trees.load(folder / _TREES) if facts["trained"] else None
        memory = Memory.load(folder / _MEMORY, tools.terminology)
        return cls(tools, memory, trees, facts["threshold"])

    def save(self, folder: Path) -> None:
        facts = {"trained": self._trees is not None, "threshold": self._threshold}
        (folder / _FACTS).write_bytes(json.dumps(facts).encode() + b"\n")
        self.memory.save(folder / _MEMORY)
        if self._trees:
            self._trees.save(folder / _TREES)

    @property
    def knows_concepts(self) -> bool:
        return self.memory.size > 0

    def answer(self, documents: Sequence[Document]) -> list[list[Answer]]:
        weighing = self.weigh(documents)
        rows = weighing.rows
        confidences = self._trees.predict(rows.features) if self._trees else rows.score
        ranked = self._rank(weighing, confidences)
        return [
            [
                self._decide(ranked[slot], mention.confidence)
                for mention, slot in zip(document.mentions, slots, strict=True)
            ]
            for document, slots in zip(documents, weighing.slots, strict=True)
        ]

    def weigh(self, documents: Sequence[Document]) -> Weighing:
        """Search once for each distinct question, and describe its candidates in each document."""
        questions: dict[Question, int] = {}
        numbers: dict[tuple[int, int], int] = {}
        slots = [
            [
                numbers.setdefault(
                    (questions.setdefault(question, len(questions)), i), len(numbers)
                )
                for question in questions_of(document)
            ]
            for i, document in enumerate(documents)
        ]
        candidates = self._search(list(questions), self._tools.reader)
        asked, askers = np.array(list(numbers), np.int64).reshape(-1, 2).T
        return Weighing(slots, len(numbers), rows_of(candidates, asked, askers))

    def _rank(self, weighing: Weighing, confidences: Floats) -> list[tuple[Candidate, ...]]:
        """Each slot's best candidates. Rows come by score and then by id, which settles ties."""
        rows = weighing.rows
        order = np.lexsort((-confidences, rows.slot))
        order = order[places_in_runs(rows.slot[order]) <= self._tools.settings.runners_up]
        ids = self.memory.ids(rows.concept[order].tolist())
        flat = tuple(map(Candidate, ids, confidences[order].astype(float).round(4).tolist()))
        offsets = offsets_of(np.bincount(rows.slot[order], minlength=weighing.size)).tolist()
        return [flat[start:stop] for start, stop in pairwise(offsets)]

    def _decide(self, candidates: tuple[Candidate, ...], span_confidence: float | None) -> Answer:
        doubt = (
            1
            if span_confidence is None or not self._trees
            else min(span_confidence / _SURE_SPAN, 1)
        )
        if candidates and candidates[0].confidence * doubt >= self._threshold:
            return Answer((candidates[0].concept,), candidates)
        return Answer((), candidates)
