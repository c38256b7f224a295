"""Gather each question's candidate concepts, and describe each by a row of evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuivre.arrays import Floats
from cuivre.linking.hits import Columns, index_hits, memory_hits
from cuivre.linking.memory import Memory
from cuivre.linking.neighbours import Neighbours
from cuivre.linking.readings import Question, Reader
from cuivre.terminology import Terminology
from cuivre.terminology.ragged import Integers, at, best_per_key, distinct, find, paired, unpaired

_QUESTIONS_AT_ONCE = 2048
_LEAST_SCORE = 0.22
_SECOND_SOURCE = 0.03
"""The weight in a candidate's score of the source that supports it less."""
_NEAREST = 2
"""How many candidates an encoder may add to those that are spelt alike."""


class Candidates(NamedTuple):
    """Parallel columns, sorted by question, then from the best score down, then by concept."""

    question: Integers
    concept: Integers
    score: Floats
    """A fixed formula from 0 to 1, which ranks when nothing has been learned."""
    evidence: Columns


@dataclass(frozen=True)
class Search:
    """Searches a training memory and the terminology, for the `count` best concepts."""

    reader: Reader
    terminology: Terminology | None
    neighbours: Neighbours | None = None
    id_pattern: str | None = None
    count: int = 5

    def __call__(self, questions: Sequence[Question], memory: Memory) -> Candidates:
        firsts = range(0, max(len(questions), 1), _QUESTIONS_AT_ONCE)
        parts = [self._search(questions[i : i + _QUESTIONS_AT_ONCE], memory) for i in firsts]
        return Candidates(
            np.concatenate([part.question + i for i, part in zip(firsts, parts, strict=True)]),
            np.concatenate([part.concept for part in parts]),
            np.concatenate([part.score for part in parts]),
            {key: np.concatenate([p.evidence[key] for p in parts]) for key in parts[0].evidence},
        )

    def _search(self, questions: Sequence[Question], memory: Memory) -> Candidates:
        readings, labels = self.reader.read(questions), [question.label for question in questions]
        sources = {"memory": memory_hits(memory, readings, labels)}
        if self.terminology:
            sources["index"] = index_hits(self.terminology, self.reader.language, readings, labels)
        if self.neighbours:
            sources["encoder"] = self.neighbours.hits(questions)

        pairs = distinct(np.concatenate([hits.pair for hits in sources.values()]))
        places = {name: find(hits.pair, pairs) for name, hits in sources.items()}
        scores = {name: at(hits.score, places[name]) for name, hits in sources.items()}
        spelt = [column for name, column in scores.items() if name != "encoder"]
        score = np.max(spelt, 0) * (1 - _SECOND_SOURCE) + np.min(spelt, 0) * _SECOND_SOURCE

        kept = self._best(pairs, score, _LEAST_SCORE, self.count, memory)
        if self.neighbours:
            kept = np.union1d(kept, self._best(pairs, scores["encoder"], 0, _NEAREST, memory))
            kept = kept[np.lexsort((-score[kept], unpaired(pairs[kept])[0]))]
        question, concept = unpaired(pairs[kept])

        evidence: Columns = {}
        for name, hits in sources.items():
            place = places[name][kept]
            columns = {"score": hits.score} | hits.evidence
            evidence |= {f"{name}_{key}": at(column, place) for key, column in columns.items()}
        asked = _of_questions(questions, readings.keys, memory)
        evidence |= {key: column[question] for key, column in asked.items()}
        evidence |= _in_training(concept, evidence["label"], memory)
        if self.terminology:
            evidence |= _in_index(concept, evidence["label"], memory, self.terminology)
        return Candidates(question, concept, score[kept], evidence)

    def _best(
        self, pairs: Integers, score: Floats, least: float, count: int, memory: Memory
    ) -> Integers:
        """The places of each question's best pairs, among those whose id may be given."""
        question, concept = unpaired(pairs)
        kept = np.flatnonzero(score > least)
        if self.id_pattern:
            concepts, places = np.unique(concept[kept], return_inverse=True)
            fits = map(re.compile(self.id_pattern).fullmatch, memory.ids(concepts))
            kept = kept[np.fromiter(map(bool, fits), np.bool_)[places]]
        return kept[best_per_key(question[kept], score[kept], count)]


def _of_questions(questions: Sequence[Question], keys: Sequence[str], memory: Memory) -> Columns:
    return {
        "label": memory.label_numbers(question.label for question in questions),
        "words": np.array([key.count(" ") + 1 for key in keys]),
        "letters": np.array([len(key) for key in keys]),
        "defined": np.array([bool(question.expansion) for question in questions]),
        "known": memory.key_numbers(keys) >= 0,
    }


def _in_training(concept: Integers, label: Integers, memory: Memory) -> Columns:
    labelled = paired(memory.concept, memory.label)
    return {
        "uses": _totals(memory.concept, concept, memory.count),
        "uses_with_label": _totals(labelled, paired(concept, label), memory.count),
        "spellings": _totals(memory.concept, concept),
    }


def _in_index(
    concept: Integers, label: Integers, memory: Memory, terminology: Terminology
) -> Columns:
    """`label_fit` is how often, in training, this label went with the concept's own labels.

    So it serves a corpus whose labels are not the terminology's.
    """
    concepts = terminology.arrays.concepts
    place = np.where(concept < len(concepts.ids), concept, -1)
    indexed = memory.concept < len(concepts.ids)
    seen = paired(concepts.labels[memory.concept[indexed]], memory.label[indexed])
    together = _totals(seen, paired(at(concepts.labels, place), label))
    fit = together / (_totals(memory.label[indexed], label) + 1)
    return {
        "names": at(concepts.names, place),
        "mentions": at(concepts.mentions, place),
        "label_fit": np.where(place >= 0, fit, -1),
    }


def _totals(keys: Integers, asked: Integers, amounts: Integers | None = None) -> NDArray[Any]:
    """How often each asked key is among `keys`, or the sum of its `amounts`."""
    known, places = np.unique(keys, return_inverse=True)
    return at(np.bincount(places, amounts), find(known, asked))
