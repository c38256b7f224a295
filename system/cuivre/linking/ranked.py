"""Link by searching the training data and the terminology, and ranking what they offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from cuivre.document import Candidate, Document
from cuivre.linking.answers import NO_ANSWER, Answer
from cuivre.linking.candidates import Search
from cuivre.linking.memory import Memory
from cuivre.linking.ranker import Ranker
from cuivre.linking.weighing import Weighing, weigh
from cuivre.terminology.ragged import offsets_of, places_in_runs

_SURE_SPAN = 0.8
"""A recogniser's confidence below this lowers the worth of linking its mention."""


@dataclass(frozen=True)
class Ranked:
    search: Search
    memory: Memory
    ranker: Ranker
    runners_up: int

    def save(self, folder: Path) -> None:
        self.memory.save(folder)
        self.ranker.save(folder)
        if self.search.neighbours:
            self.search.neighbours.save(folder)

    def answer(self, documents: Sequence[Document]) -> list[list[Answer]]:
        weighing = weigh(documents, self.search, self.memory)
        ranked = self._rank(weighing)
        return [
            [
                self._decide(ranked[slot], mention.confidence)
                for mention, slot in zip(document.mentions, slots, strict=True)
            ]
            for document, slots in zip(documents, weighing.slots, strict=True)
        ]

    def _rank(self, weighing: Weighing) -> list[tuple[Candidate, ...]]:
        """Each slot's best candidates. Rows come by score and then by id, which settles ties."""
        confidences = self.ranker.confidences(weighing)
        order = np.lexsort((-confidences, weighing.slot))
        order = order[places_in_runs(weighing.slot[order]) <= self.runners_up]
        ids = self.memory.ids(weighing.concept[order])
        flat = tuple(map(Candidate, ids, confidences[order].round(4).tolist()))
        offsets = offsets_of(np.bincount(weighing.slot[order], minlength=weighing.size)).tolist()
        return [flat[start:stop] for start, stop in pairwise(offsets)]

    def _decide(self, candidates: tuple[Candidate, ...], span_confidence: float | None) -> Answer:
        if not candidates:
            return NO_ANSWER
        concept, worth = candidates[0]
        if span_confidence is not None and self.ranker.trees:
            worth *= min(span_confidence / _SURE_SPAN, 1)
        return Answer((concept,) if worth >= self.ranker.threshold else (), candidates)
