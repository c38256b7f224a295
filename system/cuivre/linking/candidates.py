"""Find each question's candidate concepts, and describe each by a row of evidence."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuivre.linking.memory import Memory
from cuivre.linking.readings import Kind, Question, Reader, Readings
from cuivre.terminology import Terminology
from cuivre.terminology.ragged import Floats, Integers, best_per_key, find, gather, offsets_of
from cuivre.terminology.records import Standing
from cuivre.terminology.table import Matches, NameTable

_INDEX_NAMES, _MEMORY_NAMES = 10, 4
_KEPT = 4
_QUESTIONS_AT_ONCE = 2048
_LEAST_SCORE = 0.22
_TRUST = {Kind.ITSELF: 1.0, Kind.TRANSLATED: 0.92, Kind.DEFINED: 1.0, Kind.LISTED: 0.92}
_OTHER_LABEL = 0.7

Columns = dict[str, NDArray[np.generic]]


class Candidates(NamedTuple):
    """Parallel columns, sorted by question and then from the best score down."""

    question: Integers
    concept: Integers
    score: Floats
    """A fixed formula from 0 to 1, which ranks when nothing has been learned."""
    evidence: Columns


class _Hits(NamedTuple):
    """The names that questions found in one table, with one row for each concept of each name."""

    pair: Integers
    """The question and the concept, in one number."""
    row: Integers
    similarity: Floats
    evidence: Columns


class CandidateSearch:
    """Searches the training memory and the terminology."""

    def __init__(
        self, memory: Memory, terminology: Terminology | None, language: str, id_pattern: str | None
    ) -> None:
        self.memory = memory
        self._terminology = terminology
        self._pattern = re.compile(id_pattern) if id_pattern else None
        self._size = max(memory.size, 1)
        self._language = -1
        if terminology and language in terminology.languages:
            self._language = terminology.languages.index(language)

    def __call__(self, questions: Sequence[Question], reader: Reader) -> Candidates:
        parts = []
        for first in range(0, max(len(questions), 1), _QUESTIONS_AT_ONCE):
            some = questions[first : first + _QUESTIONS_AT_ONCE]
            found = self._search(some, reader.read(some))
            parts.append(found._replace(question=found.question + first))
        question, concept, score = (np.concatenate([part[i] for part in parts]) for i in range(3))
        evidence = {
            key: np.concatenate([part.evidence[key] for part in parts]) for key in parts[0].evidence
        }
        return Candidates(question, concept, score, evidence)

    def _search(self, questions: Sequence[Question], readings: Readings) -> Candidates:
        labels = [question.label for question in questions]
        sides = {"memory": self._from_memory(readings, labels)}
        if self._terminology:
            sides["index"] = self._from_index(readings, labels, self._terminology)
        pairs = np.unique(np.concatenate([side.pair for side in sides.values()]))
        places = {name: find(side.pair, pairs) for name, side in sides.items()}
        scores = [_spread(sides[name].similarity, place) for name, place in places.items()]
        score = np.max(scores, axis=0) * 0.97 + np.min(scores, axis=0) * 0.03
        question, concept = np.divmod(pairs, self._size)

        kept = np.flatnonzero(score >= _LEAST_SCORE)
        kept = kept[self._allowed(concept[kept])]
        kept = kept[best_per_key(question[kept], score[kept], _KEPT)]
        question, concept = question[kept], concept[kept]
        evidence = {
            f"{name}_{key}": _spread(column, place[kept])
            for name, place in places.items()
            for key, column in {"score": sides[name].similarity, **sides[name].evidence}.items()
        }
        evidence |= self._of_concepts(concept, self.memory.label_numbers(labels)[question])
        evidence |= {
            key: column[question] for key, column in self._of_questions(questions, readings).items()
        }
        return Candidates(question, concept, score[kept], evidence)

    def _from_memory(self, readings: Readings, labels: Sequence[str]) -> _Hits:
        memory = self.memory
        matches, match, question, kind = _search(memory.table, readings, _MEMORY_NAMES)
        owner, row = gather(memory.offsets, matches.name[match])
        match, question, kind = match[owner], question[owner], kind[owner]
        same_label = memory.label[row] == memory.label_numbers(labels)[question]
        same_key = (memory.key[row] == memory.key_numbers(readings.keys)[question]) & (kind == 0)
        count = memory.count[row]
        prior = 0.92 + 0.03 * same_key + 0.05 * count / (count + 1)
        similarity = _similarity(matches, match, kind) * np.where(same_label, 1, _OTHER_LABEL)
        pair = question * self._size + memory.concept[row]
        best = best_per_key(pair, similarity * prior)
        group = pair[best].searchsorted(pair)
        seen = np.bincount(group, count * same_key, len(best))
        evidence = _described(matches, match[best], kind[best]) | {
            "same_label": same_label[best],
            "count": count[best],
            "seen": seen,
            "seen_with_label": np.bincount(group, count * (same_key & same_label), len(best)),
            "share": seen / np.maximum(np.bincount(question, count * same_key)[question[best]], 1),
            "support": np.bincount(group, similarity**4, len(best)),
        }
        return _Hits(pair[best], row[best], (similarity * prior)[best], evidence)

    def _from_index(
        self, readings: Readings, labels: Sequence[str], terminology: Terminology
    ) -> _Hits:
        arrays = terminology.arrays
        senses = arrays.senses
        matches, match, question, kind = _search(arrays.table, readings, _INDEX_NAMES)
        owner, row = gather(senses.offsets, matches.name[match])
        match, question, kind = match[owner], question[owner], kind[owner]
        concept, standing, count = senses.concept[row], senses.standing[row], senses.count[row]
        distinct, label = np.unique(np.array(labels, str), return_inverse=True)
        agreement = _agreement(distinct.tolist(), terminology.label_sets)
        agrees = agreement[label[question], arrays.concepts.labels[concept]]
        prior = 0.9 + 0.02 * (standing != Standing.SYNONYM) + 0.05 * count / (count + 1)
        similarity = _similarity(matches, match, kind) * np.where(agrees < 0, _OTHER_LABEL, 1)
        pair = question * self._size + concept
        best = best_per_key(pair, similarity * prior)
        evidence = _described(matches, match[best], kind[best]) | {
            "same_label": agrees[best],
            "count": count[best],
            "standing": standing[best],
            "source": senses.source[row[best]],
            "same_language": senses.language[row[best]] == self._language,
            "namesakes": np.bincount(owner)[owner[best]],
            "support": np.bincount(pair[best].searchsorted(pair), similarity**4, len(best)),
        }
        return _Hits(pair[best], row[best], (similarity * prior)[best], evidence)

    def _of_concepts(self, concept: Integers, label: Integers) -> Columns:
        memory = self.memory
        labels = len(memory.labels) + 1
        columns: Columns = {
            "uses": _totals(memory.concept, memory.count, concept),
            "spellings": _totals(memory.concept, np.ones(len(memory)), concept),
            "uses_with_label": _totals(
                memory.concept * labels + memory.label, memory.count, concept * labels + label
            ),
            "label": label,
        }
        if self._terminology:
            concepts = self._terminology.arrays.concepts
            known = len(concepts.ids)
            place = np.where(concept < known, concept, -1)
            label_set = _spread(concepts.labels, place).astype(np.int64)
            indexed = memory.concept < known
            seen = concepts.labels[memory.concept[indexed]].astype(np.int64) * labels
            together = _totals(
                seen + memory.label[indexed], np.ones(len(seen)), label_set * labels + label
            )
            alone = _totals(memory.label[indexed], np.ones(len(seen)), label)
            columns |= {
                "names": _spread(concepts.names, place),
                "mentions": _spread(concepts.mentions, place),
                "place": np.where(place >= 0, place / max(known, 1), -1),
                "label_fit": np.where(place >= 0, together / (alone + 1), -1),
            }
        return columns

    def _of_questions(self, questions: Sequence[Question], readings: Readings) -> Columns:
        return {
            "words": np.array([key.count(" ") + 1 for key in readings.keys]),
            "letters": np.array([len(key) for key in readings.keys]),
            "upper": np.array([question.text.isupper() for question in questions]),
            "defined": np.array([bool(question.expansion) for question in questions]),
            "known": self.memory.key_numbers(readings.keys) >= 0,
        }

    def _allowed(self, concepts: Integers) -> NDArray[np.bool_]:
        if not self._pattern:
            return np.ones(len(concepts), np.bool_)
        distinct, places = np.unique(concepts, return_inverse=True)
        fits = map(self._pattern.fullmatch, self.memory.ids(distinct.tolist()))
        return np.array([match is not None for match in fits], np.bool_)[places]


def _search(
    table: NameTable, readings: Readings, count: int
) -> tuple[Matches, Integers, Integers, Integers]:
    """The matches, and for each one of each reading: its number, its question and its kind."""
    matches = table.search(readings.queries, count)
    offsets = offsets_of(np.bincount(matches.query, minlength=len(readings.queries)))
    reading, match = gather(offsets, readings.query)
    return matches, match, readings.question[reading], readings.kind[reading]


def _similarity(matches: Matches, match: Integers, kind: Integers) -> Floats:
    covers = matches.query_cover * matches.name_cover * np.where(matches.exact, 1, 0.98)
    return covers[match] * np.array([_TRUST[kind] for kind in Kind])[kind]


def _described(matches: Matches, match: Integers, kind: Integers) -> Columns:
    keys = "query_cover", "name_cover", "weakest", "spare", "exact"
    return {key: getattr(matches, key)[match] for key in keys} | {"kind": kind}


def _agreement(labels: Sequence[str], label_sets: Sequence[Sequence[str]]) -> Integers:
    """By label and label set: 1 if the set has it, -1 if it has others instead, else 0."""
    known = {label for labels in label_sets for label in labels}
    rows = [
        [1 if label in others else -(label in known and bool(others)) for others in label_sets]
        for label in labels
    ]
    return np.array(rows, np.int64).reshape(len(labels), len(label_sets))


def _spread(column: NDArray[np.generic], places: Integers) -> Floats:
    """The column's values at `places`, and 0 where a place is -1."""
    values = np.zeros(len(places), np.float32)
    values[places >= 0] = column[places[places >= 0]]
    return values


def _totals(keys: Integers, amounts: Integers | Floats, asked: Integers) -> Floats:
    """The sum of the `amounts` under each asked key."""
    distinct, places = np.unique(keys, return_inverse=True)
    return _spread(np.bincount(places, amounts), find(distinct, asked))
