"""Apply the CRFs, for the exact probability of every span that is not quite unlikely."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cuivre.arrays import Floats, Ints
from cuivre.recognition.fast.batch import Batch
from cuivre.recognition.fast.chain import Lanes, Posterior
from cuivre.recognition.fast.hashing import Table
from cuivre.recognition.fast.tags import END, INSIDE, LONGEST_SPAN, PLACES, tying
from cuivre.recognition.fast.token_features import TokenFeatures
from cuivre.recognition.spans import ScoredSpans

_FLOOR = 0.002


class Tagging(NamedTuple):
    """What the CRFs believe of a batch."""

    spans: list[ScoredSpans]
    """By layer."""
    marginals: Floats
    """By (layer, token, place, label)."""


@dataclass(frozen=True, eq=False)
class Tagger:
    """A linear-chain CRF for each layer of tags."""

    weights: Table
    transitions: Floats
    """By (layer, from, to)."""

    def tag(self, batch: Batch, features: TokenFeatures) -> Tagging:
        """Work in double precision, so that a text's result does not depend on its batch."""
        layers, tags, _ = self.transitions.shape
        labels = tags // len(PLACES)
        lanes = Lanes(batch.sentence_sizes)
        tied = features.rows @ (features.matrix(self.weights) @ self.weights.values)
        scores = tied[lanes.token].astype(float) @ tying(layers, labels).astype(float)
        posterior = Posterior(scores, self.transitions.astype(float), lanes)
        marginals = posterior.marginals.astype(np.float32)[:, lanes.row, 1:]
        spans = [_spans(posterior, layer, batch.after) for layer in range(layers)]
        return Tagging(spans, marginals.reshape(layers, len(batch), len(PLACES), labels))


def _spans(posterior: Posterior, layer: int, after: Ints) -> ScoredSpans:
    """Follow each likely opening tag rightwards, multiplying in the chance of each next tag."""
    lanes, transitions = posterior.lanes, posterior.transitions[layer]
    marginals, onward, backward = (
        values[layer] for values in (posterior.marginals, posterior.onward, posterior.backward)
    )
    labels = len(transitions) // len(PLACES)
    row, opening = np.nonzero(marginals[:, 1 : 1 + 2 * labels] >= _FLOOR)
    first, tag, label = lanes.token[row], opening + 1, opening % labels
    spans = ScoredSpans.continuous(first, first + 1, label, marginals[row, tag])
    found = [spans[opening < labels]]
    going_on = (opening >= labels) & (after[first] > 0)
    for size in range(2, LONGEST_SPAN + 1):
        if not going_on.any():
            break
        spans, tag, row = spans[going_on], tag[going_on], row[going_on]
        so_far = spans.probability / backward[row, tag]
        row = lanes.row[spans.stop]
        inside, end = (1 + place * labels + spans.label for place in (INSIDE, END))
        ending, staying = (
            ScoredSpans.continuous(
                spans.first,
                spans.stop + 1,
                spans.label,
                so_far * transitions[tag, following] * onward[row, following],
            )
            for following in (end, inside)
        )
        found.append(ending[ending.probability >= _FLOOR])
        spans, tag = staying, inside
        going_on = (spans.probability >= _FLOOR) & (after[spans.first] >= size)
    return ScoredSpans.joined(found)
