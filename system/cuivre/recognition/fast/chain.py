"""Run the forward-backward algorithm over many sentences at once."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from cuivre.arrays import Floats, Ints, ragged


class Lanes:
    """An order of tokens in which each step of all sentences is one slice of rows.

    Sentences go from longest to shortest, so those that reach a step come first in the one before.
    """

    def __init__(self, sentence_sizes: Ints) -> None:
        longest_first = np.argsort(-sentence_sizes, kind="stable")
        widths = len(sentence_sizes) - np.bincount(sentence_sizes).cumsum()[:-1]
        step, lane = ragged(widths)
        self.token = (sentence_sizes.cumsum() - sentence_sizes)[longest_first][lane] + step
        """The token in each row."""
        self.row = np.empty_like(self.token)
        """The row of each token."""
        self.row[self.token] = np.arange(len(self.token))
        self.sentences = len(sentence_sizes)
        self.previous = self.row[self.token[self.sentences :] - 1]
        """The row before each row that does not start a sentence."""
        self._edges = [0, *widths.cumsum().tolist()]

    def steps(self) -> Iterator[tuple[slice, slice]]:
        """For each step after the first, the rows of the previous tokens and of its own."""
        for (before, start), stop in zip(pairwise(self._edges), self._edges[2:], strict=False):
            yield slice(before, before + stop - start), slice(start, stop)


class Posterior:
    """What linear-chain CRFs believe, by (layer, row, tag), given their scores in lane order."""

    def __init__(self, scores: Floats, transitions: Floats, lanes: Lanes) -> None:
        self.lanes = lanes
        self.transitions = np.exp(transitions)
        steps = list(lanes.steps())
        emitted = np.exp(scores - scores.max(axis=2, keepdims=True))
        ones = np.ones((scores.shape[2], 1), scores.dtype)
        scale = np.empty((*scores.shape[:2], 1), scores.dtype)

        self.forward = emitted.copy()
        starts = slice(lanes.sentences)
        scale[:, starts] = self.forward[:, starts] @ ones
        self.forward[:, starts] /= scale[:, starts]
        for before, rows in steps:
            step = self.forward[:, rows]
            step *= self.forward[:, before] @ self.transitions
            step /= np.matmul(step, ones, out=scale[:, rows])

        self.onward = np.divide(emitted, scale, out=emitted)
        """How much a tag explains its own token and the rest of the sentence."""
        backward = np.ones_like(emitted)
        reverse = np.ascontiguousarray(self.transitions.transpose(0, 2, 1))
        for before, rows in reversed(steps):
            np.matmul(self.onward[:, rows], reverse, out=backward[:, before])
            self.onward[:, before] *= backward[:, before]
        self.backward = backward
        self.marginals = self.forward * backward

    def errors(self, tags: Ints) -> tuple[Floats, Floats]:
        """The gradients of the loss for `tags`, by (layer, row, tag) and by (layer, from, to)."""
        layer, later = np.arange(len(tags))[:, None], slice(self.lanes.sentences, None)
        of_scores = self.marginals.copy()
        of_scores[layer, np.arange(tags.shape[1]), tags] -= 1
        before = self.forward[:, self.lanes.previous].transpose(0, 2, 1)
        of_transitions = before @ self.onward[:, later] * self.transitions
        pair = layer, tags[:, self.lanes.previous], tags[:, later]
        seen = np.ravel_multi_index(pair, of_transitions.shape).ravel()
        of_transitions -= np.bincount(seen, minlength=of_transitions.size).reshape(
            of_transitions.shape
        )
        return of_scores, of_transitions
