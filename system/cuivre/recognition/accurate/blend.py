"""Combine the probabilities of the network and of `fast` into one, by logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from cuivre.arrays import Bools, Floats
from cuivre.recognition.spans import ScoredSpans

_LEAST = 0.02  # a span that neither finds this probable is no candidate
_DOUBTS = 0.003, 0.05
"""They keep a probability of 0 from being a veto. Fast's is the larger: the network weighs every
span, while fast gives 0 to those that it never proposed."""
_USUAL = np.array([0.4, 0.6, 0, 0])
_PULL = 10.0  # towards the usual weights, which stand when little or nothing was held out


class Opinions(NamedTuple):
    """What each of the two finds in one text."""

    network: ScoredSpans
    fast: ScoredSpans


@dataclass(frozen=True)
class Blend:
    weights: Sequence[float]
    """Of the network's log-odds, of fast's, of the log of the span's size, and the intercept."""
    widest: int
    """A span with a gap or with more words is beyond the network, and keeps fast's probability."""

    @classmethod
    def learn(cls, opinions: Sequence[Opinions], gold: Sequence[ScoredSpans], widest: int) -> Self:
        """Fit the weights to texts that neither has seen."""
        rows: list[Floats] = [np.zeros((0, len(_USUAL)))]
        right: list[Bools] = [np.zeros(0, bool)]
        for both, mentions in zip(opinions, gold, strict=True):
            spans = _candidates(both)
            spans = spans[_in_reach(spans, widest)]
            rows.append(_rows(spans, both))
            right.append(spans.probability_in(mentions) > 0)
        return cls(_fit(np.concatenate(rows), np.concatenate(right)).round(3).tolist(), widest)

    def __call__(self, opinions: Opinions) -> ScoredSpans:
        spans = _candidates(opinions)
        blended = _sigmoid((_rows(spans, opinions) * self.weights).sum(axis=1))
        alone = spans.probability_in(opinions.fast)
        return replace(spans, probability=np.where(_in_reach(spans, self.widest), blended, alone))


def _candidates(opinions: Opinions) -> ScoredSpans:
    spans = ScoredSpans.joined(opinions)
    return spans[spans.probability >= _LEAST].distinct()


def _in_reach(spans: ScoredSpans, widest: int) -> Bools:
    return ~spans.has_gap & (spans.size <= widest)


def _rows(spans: ScoredSpans, opinions: Opinions) -> Floats:
    probabilities = map(spans.probability_in, opinions)
    odds = [(p + doubt) / (1 - p + doubt) for p, doubt in zip(probabilities, _DOUBTS, strict=True)]
    return np.column_stack([*np.log(odds), np.log(spans.size), np.ones(len(spans))])


def _fit(rows: Floats, right: Bools) -> Floats:
    from scipy.optimize import minimize

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds, away = (rows * weights).sum(axis=1), weights - _USUAL
        misfit = (np.logaddexp(0, log_odds) - right * log_odds).sum() + _PULL / 2 * away @ away
        slope = (rows * (_sigmoid(log_odds) - right)[:, None]).sum(axis=0) + _PULL * away
        return float(misfit), slope

    return minimize(loss, _USUAL, jac=True).x


def _sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
