"""Weigh candidates against their rivals and their document, with trees learned out of fold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuivre.boosting import Trees
from cuivre.linking.candidates import Candidates, Columns
from cuivre.terminology.ragged import (
    Floats,
    Integers,
    best_per_key,
    gather,
    offsets_of,
    places_in_runs,
    run_starts,
)

_PARAMETERS = {"learning_rate": 0.11, "num_leaves": 8, "lambda_l2": 5.0, "feature_fraction": 0.6}
_ROUNDS = 80


class Rows(NamedTuple):
    """One row for each candidate of each slot: a question, as one document asks it."""

    slot: Integers
    concept: Integers
    score: Floats
    features: NDArray[np.float32]


def rows_of(candidates: Candidates, questions: Integers, documents: Integers) -> Rows:
    """Describe the candidates of the slots that `questions` and `documents` list in parallel."""
    size = int(questions.max(initial=-1)) + 1
    offsets = offsets_of(np.bincount(candidates.question, minlength=size))
    slot, row = gather(offsets, questions)
    concept, score = candidates.concept[row], candidates.score[row]
    own = {"score": candidates.score, **candidates.evidence, **_against_rivals(candidates)}
    columns = {key: column[row] for key, column in own.items()}
    columns |= _in_document(
        documents[slot], concept, score, columns["place_in_list"] == 0, columns["letters"]
    )
    features = np.empty((len(columns), len(row)), np.float32)
    for number, column in enumerate(columns.values()):
        features[number] = column
    return Rows(slot, concept, score, features.T)


def fit(rows: Sequence[Rows], right: NDArray[np.bool_], seed: int, jobs: int) -> Trees:
    features = np.concatenate([part.features for part in rows])
    return Trees.fit(features, right, rounds=_ROUNDS, seed=seed, jobs=jobs, **_PARAMETERS)


def best_confidences(rows: Rows, trees: Trees) -> Floats:
    """The confidence of the best candidate of each slot that has one."""
    confidences = trees.predict(rows.features)
    return confidences[best_per_key(rows.slot, confidences)]


def best_threshold(confidences: Floats, asked: int) -> float:
    """The least confidence that is worth an answer, when `asked` mentions await one.

    An answer raises the expected F1 if its confidence is over half of that F1.
    """
    expected = np.sort(confidences)[::-1].cumsum()
    return round(float(np.max(expected / (np.arange(1, len(expected) + 1) + asked))), 4)


def _against_rivals(candidates: Candidates) -> Columns:
    question = candidates.question
    columns: Columns = {"place_in_list": places_in_runs(question)}
    compared = {"score": candidates.score} | {
        key: column
        for key, column in candidates.evidence.items()
        if key in ("memory_score", "index_score", "uses", "names")
    }
    for key, column in compared.items():
        columns[f"{key}_lead"] = column - _best_other(question, column.astype(np.float32))[0]
    return columns


def _in_document(
    document: Integers, concept: Integers, score: Floats, first: NDArray[np.bool_], letters: Floats
) -> Columns:
    """How surely another string of the document has this concept, and whether that is longer."""
    other, row = _best_other(document * (concept.max(initial=0) + 1) + concept, score * first)
    return {"elsewhere": other, "elsewhere_longer": np.where(other > 0, letters[row] - letters, 0)}


def _best_other(keys: Integers, values: Floats) -> tuple[Floats, Integers]:
    """For each row, the highest value among the other rows of its key, or 0; and that row."""
    order = np.lexsort((-values, keys))
    starts = run_starts(keys[order])
    positions = np.arange(len(keys))
    leader = positions - places_in_runs(keys[order])
    rival = np.where(starts, np.minimum(positions + 1, len(keys) - 1), leader)
    alone = starts & np.append(starts[1:], True)[: len(keys)]
    best, row = np.empty_like(values), np.empty_like(order)
    best[order], row[order] = np.where(alone, 0, values[order][rival]), order[rival]
    return best, row
