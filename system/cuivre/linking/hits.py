"""Look readings up in the training memory or the index, and keep each concept's best name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuivre.arrays import Floats
from cuivre.linking.memory import Memory
from cuivre.linking.readings import Kind, Readings
from cuivre.terminology import Terminology
from cuivre.terminology.ragged import Integers, best_per_key, gather, offsets_of, paired
from cuivre.terminology.records import Standing
from cuivre.terminology.table import NameTable

Columns = dict[str, NDArray[Any]]

_INDEX_NAMES, _MEMORY_NAMES = 20, 8
_TRUST = {Kind.ITSELF: 1.0, Kind.TRANSLATED: 0.92, Kind.DEFINED: 1.0, Kind.LISTED: 0.92}
_OTHER_ORDER = 0.98
_OTHER_LABEL = 0.7
_LIKENESS = "query_cover", "name_cover", "weakest", "spare", "guessed", "exact"


class Hits(NamedTuple):
    """What one source of candidates offers: a row for each question and concept."""

    pair: Integers
    """The question and the concept, `paired` and sorted."""
    score: Floats
    evidence: Columns


class _Senses(NamedTuple):
    """A row for each concept of each name that each reading found."""

    question: Integers
    row: Integers
    """Its place among the table's senses."""
    similarity: Floats
    evidence: Columns


def memory_hits(memory: Memory, readings: Readings, labels: Sequence[str]) -> Hits:
    senses = _search(memory.table, memory.offsets, readings, _MEMORY_NAMES)
    question, row = senses.question, senses.row
    count = memory.count[row]
    same_label = memory.label[row] == memory.label_numbers(labels)[question]
    same_key = memory.key[row] == memory.key_numbers(readings.keys)[question]
    same_key &= senses.evidence["kind"] == Kind.ITSELF
    _, pair = np.unique(paired(question, memory.concept[row]), return_inverse=True)
    seen = np.bincount(pair, count * same_key)[pair]
    return _best(
        senses,
        memory.concept[row],
        label_fits=same_label,
        prior=0.92 + 0.03 * same_key + 0.05 * count / (count + 1),
        evidence={
            "same_label": same_label,
            "count": count,
            "seen": seen,
            "share": seen / np.maximum(np.bincount(question, count * same_key)[question], 1),
        },
    )


def index_hits(
    terminology: Terminology, language: str, readings: Readings, labels: Sequence[str]
) -> Hits:
    arrays = terminology.arrays
    senses = _search(arrays.table, arrays.senses.offsets, readings, _INDEX_NAMES)
    row = senses.row
    concept, count = arrays.senses.concept[row], arrays.senses.count[row]
    standing = arrays.senses.standing[row]
    agreement = label_agreement(terminology, labels, senses.question, concept)
    native = np.array(terminology.languages, str) == language
    return _best(
        senses,
        concept,
        label_fits=agreement >= 0,
        prior=0.9 + 0.02 * (standing != Standing.SYNONYM) + 0.05 * count / (count + 1),
        evidence={
            "same_label": agreement,
            "count": count,
            "standing": standing,
            "source": arrays.senses.source[row],
            "same_language": native[arrays.senses.language[row]],
        },
    )


def label_agreement(
    terminology: Terminology, labels: Sequence[str], question: Integers, concept: Integers
) -> Integers:
    """1 where the concept has its question's label, and -1 where it has others instead.

    It is 0 for a concept with no label, and for a label that the terminology never uses.
    """
    used = {label for others in terminology.label_sets for label in others}
    distinct, places = np.unique(np.array(labels, str), return_inverse=True)
    table = np.zeros((len(distinct), len(terminology.label_sets)), np.int8)
    for row, label in zip(table, distinct.tolist(), strict=True):
        if label in used:
            row[:] = [1 if label in others else -bool(others) for others in terminology.label_sets]
    return table[places[question], terminology.arrays.concepts.labels[concept]]


def _search(table: NameTable, sense_offsets: Integers, readings: Readings, count: int) -> _Senses:
    matches = table.search(readings.queries, count)
    match_offsets = offsets_of(np.bincount(matches.query, minlength=len(readings.queries)))
    reading, match = gather(match_offsets, readings.query)
    found, row = gather(sense_offsets, matches.name[match])
    reading, match = reading[found], match[found]
    kind = readings.kind[reading]
    likeness = matches.query_cover * matches.name_cover * np.where(matches.exact, 1, _OTHER_ORDER)
    trust = np.array([_TRUST[kind] for kind in Kind])
    evidence = {key: getattr(matches, key)[match] for key in _LIKENESS}
    evidence |= {"kind": kind, "namesakes": np.bincount(found)[found]}
    return _Senses(readings.question[reading], row, likeness[match] * trust[kind], evidence)


def _best(
    senses: _Senses,
    concept: Integers,
    label_fits: NDArray[np.bool_],
    prior: Floats,
    evidence: Columns,
) -> Hits:
    """Each concept's best row, with the support that all its names give it."""
    pair = paired(senses.question, concept)
    similarity = senses.similarity * np.where(label_fits, 1, _OTHER_LABEL)
    score = similarity * prior
    best = best_per_key(pair, score)
    support = np.bincount(pair[best].searchsorted(pair), similarity**4, len(best))
    columns = {key: column[best] for key, column in (senses.evidence | evidence).items()}
    return Hits(pair[best], score[best], columns | {"support": support})
