"""Write mentions as layers of tags, and say how those tags follow each other and share weights.

Tag 0 is outside any mention, and tag 1 + place * labels + label is a place in one. The first layer
holds the outermost mentions and, where mentions nest, a second holds the innermost.
"""

import numpy as np

from cuivre.arrays import Floats, Ints
from cuivre.recognition.spans import ScoredSpans

SINGLE, BEGIN, INSIDE, END = PLACES = range(4)
LONGEST_SPAN = 24

_FORBIDDEN = -30.0


def layer_tags(gold: ScoredSpans, tokens: int, labels: int, layers: int) -> Ints:
    """By (layer, token): the longest mentions that fit side by side, then the shortest."""
    tags = np.zeros((layers, tokens), np.int64)
    for row, order in zip(tags, (-gold.size, gold.size), strict=False):
        spans = gold[order.argsort(kind="stable")]
        for first, stop, label in zip(spans.first, spans.stop, spans.label, strict=True):
            if not row[first:stop].any():
                inside = stop - first - 2
                places = [SINGLE] if inside < 0 else [BEGIN, *[INSIDE] * inside, END]
                row[first:stop] = [1 + place * labels + label for place in places]
    return tags


def grammar(labels: int) -> Floats:
    """By (from, to): scores that forbid the transitions which no set of mentions can give."""
    place, label = _parts(labels)
    is_open = np.isin(place, (BEGIN, INSIDE))[:, None]
    goes_on = np.isin(place, (INSIDE, END))
    allowed = np.where(is_open, goes_on & (label[:, None] == label), ~goes_on)
    return np.where(allowed, 0, _FORBIDDEN).astype(np.float32)


def tying(layers: int, labels: int) -> Floats:
    """By (layer, weight, tag): how much each of a feature's weights adds to each tag's score.

    The layers share most weights, and so do a label's tags, so that a word seen once in any
    position says something of every position.
    """
    place, label = _parts(labels)
    of_label = (label == np.arange(labels)[:, None]) & (place >= 0)
    of_place = place == np.array(PLACES)[:, None]
    opens, closes = of_place[SINGLE] | of_place[BEGIN], of_place[SINGLE] | of_place[END]
    shared = [of_label, of_label * opens * 0.7, of_label * closes * 0.7]
    shared.append(np.array([opens, closes, place >= 0]) * 0.5)
    own = (np.kron(layer[:, None], of_place * 0.5) for layer in np.eye(layers))
    return np.array([np.vstack([*shared, weights]) for weights in own], np.float32)


def _parts(labels: int) -> tuple[Ints, Ints]:
    """Each tag's place, which is -1 for the outside, and its label."""
    return np.divmod(np.arange(-1, len(PLACES) * labels), labels)
