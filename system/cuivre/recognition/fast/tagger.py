"""Propose spans with a CRF for the outermost mentions and, if mentions nest, one for the innermost.

The two share most of their weights, and a label's tags share theirs, so that a word seen once in
any position says something of every position. CRFsuite cannot tie weights, so they are trained here.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from cuivre.arrays import Floats, Ints, ragged
from cuivre.recognition.fast.batch import Batch
from cuivre.recognition.fast.chain import Lanes, Posterior
from cuivre.recognition.fast.hashing import Table
from cuivre.recognition.fast.token_features import P, TokenFeatures
from cuivre.recognition.spans import ScoredSpans

SINGLE, BEGIN, INSIDE, END = range(4)
"""Tag 0 is outside any mention, and tag 1 + place * labels + label is a place in one."""

LONGEST_SPAN = 24
_FLOOR = 0.002
_FORBIDDEN = -30.0


class Tagging(NamedTuple):
    spans: list[ScoredSpans]
    """For each layer, every span that is not quite unlikely, with its exact probability."""
    marginals: Floats
    """By (layer, token, place, label)."""


@dataclass(frozen=True, eq=False)
class Tagger:
    weights: Table
    transitions: Floats

    @classmethod
    def train(
        cls, batch: Batch, features: TokenFeatures, tags: Ints, labels: int, epochs: int, seed: int
    ) -> Self:
        """Fit tags by (layer, token) with AdaGrad, dropping features at random as it goes."""
        random = np.random.default_rng(seed)
        tying = _tying(len(tags), labels)
        keys = features.distinct()
        weights = Table(keys, np.zeros((len(keys) + 1, tying.shape[1]), np.float32))
        transitions = np.tile(_grammar(labels), (len(tags), 1, 1))
        matrix = features.rows @ features.matrix(weights).tocsr()
        lessons = _lessons(batch, matrix, tags, transitions.shape, random)
        effort = np.full(len(keys) + 1, P.get("eps", 0.01), np.float32)
        transition_effort = np.ones_like(transitions)
        owner = sparse.csr_array((np.ones(len(batch)), (P["_group"], np.arange(len(batch)))))
        spread = np.bincount((owner @ abs(matrix)).indices, minlength=matrix.shape[1])
        drop = P.get("drop", 0.1)
        order = np.concatenate([random.permutation(len(lessons)) for _ in range(epochs)])
        if True:
            for step, number in enumerate(order):
                rate = P.get("rate", 0.05) * min(1, 2 * (1 - step / len(order)))
                lanes, used, full, gold, gold_transitions, lexical = lessons[number]
                kept = random.random(full.nnz, np.float32) >= drop
                if P.get("wd", 2):
                    kept &= (random.random(len(used)) >= P.get("wd", 2) / (P.get("wd", 2) + spread[used]))[full.indices]
                data = full.data * kept / np.float32(1 - drop)
                seen = sparse.csr_array((data, full.indices, full.indptr), full.shape)
                current = weights.values[used]
                posterior = Posterior(seen @ current @ tying, transitions, lanes)
                error = posterior.marginals
                error[np.arange(len(tags))[:, None], np.arange(gold.shape[1]), gold] -= 1
                gradient = seen.T @ (error @ tying.transpose(0, 2, 1)).sum(axis=0)
                effort[used] += np.einsum("ij,ij->i", gradient, gradient) / tying.shape[1]
                gradient *= (rate / np.sqrt(effort[used]))[:, None]
                weights.values[used] = np.subtract(current, gradient, out=current)
                slope = posterior.expected_transitions() - gold_transitions
                transition_effort += slope**2
                transitions -= P.get("trate", 3) * rate * slope / np.sqrt(transition_effort)
        return cls(weights, transitions)

    def tag(self, batch: Batch, features: TokenFeatures) -> Tagging:
        """Work in double precision, so that a text's result does not depend on its batch."""
        layers, tags, _ = self.transitions.shape
        labels = tags // 4
        lanes = Lanes(batch.sentence_sizes)
        tied = features.rows @ (features.matrix(self.weights) @ self.weights.values)
        scores = tied[lanes.token].astype(float) @ _tying(layers, labels).astype(float)
        posterior = Posterior(scores * P.get("temp", 1), self.transitions.astype(float), lanes)
        marginals = posterior.marginals.astype(np.float32)[:, lanes.row, 1:]
        spans = [_spans(posterior, layer, batch.after) for layer in range(layers)]
        return Tagging(spans, marginals.reshape(layers, len(batch), 4, labels))


def layer_tags(gold: ScoredSpans, batch: Batch, labels: int, layers: int) -> Ints:
    """Tag the longest mentions that fit side by side and, in a second layer, the shortest."""
    gold = gold[~gold.has_gap & (batch.after[gold.first] >= gold.size - 1)]
    tags = np.zeros((layers, len(batch)), np.int64)
    for row, order in zip(tags, (-gold.size, gold.size), strict=False):
        spans = gold[order.argsort(kind="stable")]
        for first, stop, label in zip(spans.first, spans.stop, spans.label, strict=True):
            if not row[first:stop].any():
                places = [BEGIN, *[INSIDE] * (stop - first - 2), END] if stop > first + 1 else [SINGLE]
                row[first:stop] = [1 + place * labels + label for place in places]
    return tags


class _Lesson(NamedTuple):
    """A few sentences in lane order, with only the features that they use."""

    lanes: Lanes
    features: Ints
    matrix: sparse.csr_array
    tags: Ints
    transitions: Floats
    lexical: None = None


def _lessons(
    batch: Batch,
    matrix: sparse.csr_array,
    tags: Ints,
    shape: tuple[int, ...],
    random: np.random.Generator,
) -> list[_Lesson]:
    sizes = batch.sentence_sizes
    firsts = sizes.cumsum() - sizes
    count = min(max(len(batch) // P.get("lesson", 1000), 16), len(sizes))
    lessons = []
    for sentences in np.array_split(random.permutation(len(sizes)), count):
        lanes = Lanes(sizes[sentences])
        sentence, rank = ragged(sizes[sentences])
        token = (firsts[sentences][sentence] + rank)[lanes.token]
        rows, gold = matrix[token], tags[:, token]
        used, column = np.unique(rows.indices, return_inverse=True)
        compact = sparse.csr_array(
            (rows.data, column.astype(np.int32), rows.indptr.astype(np.int32)),
            (len(token), len(used)),
        )
        transitions = np.zeros(shape, np.float32)
        layer = np.arange(len(tags))[:, None]
        np.add.at(transitions, (layer, gold[:, lanes.previous], gold[:, lanes.sentences :]), 1)
        lessons.append(_Lesson(lanes, used, compact, gold, transitions))
    return lessons


def _tying(layers: int, labels: int) -> Floats:
    """By (layer, weight, tag): how much each of a feature's weights adds to each tag's score."""
    place, label = np.divmod(np.arange(-1, 4 * labels), labels)
    of_label = (label == np.arange(labels)[:, None]) & (place >= 0)
    of_place = place == np.arange(4)[:, None]
    opens, closes = of_place[SINGLE] | of_place[BEGIN], of_place[SINGLE] | of_place[END]
    a, b, c, d, e = P.get("tie", (1, .7, .5, .5, 0))
    shared = [of_label * a, of_label * opens * b, of_label * closes * b, [opens * c, closes * c, (place >= 0) * c]]
    own = np.concatenate([of_place * d, of_label * e] if e else [of_place * d])
    return np.array(
        [
            np.concatenate([*shared, *(own * (other == layer) for other in range(layers))])
            for layer in range(layers)
        ],
        np.float32,
    )


def _grammar(labels: int) -> Floats:
    """Forbid the transitions that no set of mentions can give."""
    place, label = np.divmod(np.arange(-1, 4 * labels), labels)
    is_open = np.isin(place, (BEGIN, INSIDE))[:, None]
    goes_on = np.isin(place, (INSIDE, END))
    allowed = np.where(is_open, goes_on & (label[:, None] == label), ~goes_on)
    return np.where(allowed, 0, _FORBIDDEN).astype(np.float32)


def _spans(posterior: Posterior, layer: int, after: Ints) -> ScoredSpans:
    """Follow each likely opening tag rightwards, multiplying in the chance of each next tag."""
    lanes, transitions = posterior.lanes, posterior.transitions[layer]
    marginals, onward, backward = (
        values[layer] for values in (posterior.marginals, posterior.onward, posterior.backward)
    )
    labels = len(transitions) // 4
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
