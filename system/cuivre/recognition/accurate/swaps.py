"""Vary lessons by putting other mentions of the same label in the place of their own.

A small corpus is soon learned by heart. Swaps show each name in new company, and each context
around new names (Dai and Adel, 2020). A mention takes along those nested in it, and its hints.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from random import Random
from typing import NamedTuple

import numpy as np

from cuivre.recognition.accurate.hints import Hints, within
from cuivre.recognition.accurate.lessons import Lesson
from cuivre.recognition.spans import ScoredSpans


class _Run(NamedTuple):
    """Some words of a lesson."""

    lesson: Lesson
    first: int
    stop: int


class Swaps:
    """Only the mentions of `lessons` are put in, so that no held-out name is seen too early."""

    def __init__(self, lessons: Sequence[Lesson], share: float, most_pieces: int) -> None:
        self._lessons = lessons
        self._share = share
        self._most_pieces = most_pieces
        self._mentions: dict[int, list[_Run]] = defaultdict(list)
        for label, mention in chain.from_iterable(map(_outermost, lessons)):
            self._mentions[label].append(mention)

    def __call__(self, random: Random) -> list[Lesson]:
        """The lessons, with about `share` of their outermost mentions replaced."""
        return [self._varied(lesson, random) for lesson in self._lessons]

    def _varied(self, lesson: Lesson, random: Random) -> Lesson:
        runs, done = [], 0
        for label, mention in _outermost(lesson):
            if random.random() < self._share:
                runs += [_Run(lesson, done, mention.first), random.choice(self._mentions[label])]
                done = mention.stop
        if not runs:
            return lesson
        varied = _spliced([*runs, _Run(lesson, done, len(lesson.window))], lesson)
        return varied if varied.window.size <= self._most_pieces else lesson


def _outermost(lesson: Lesson) -> Iterator[tuple[int, _Run]]:
    """Each label and mention that no other holds; mentions that cross count as one."""
    if len(lesson.window.owned) < len(lesson.window):  # it overlaps another window
        return
    gold = lesson.gold
    order = np.lexsort((-gold.stop, gold.first))
    first, reach = gold.first[order], np.maximum.accumulate(gold.stop[order])
    opening = np.flatnonzero(first >= np.append(0, reach[:-1]))
    for row, end in zip(opening, np.append(opening, len(gold))[1:], strict=True):
        yield int(gold.label[order[row]]), _Run(lesson, int(first[row]), int(reach[end - 1]))


def _spliced(runs: Sequence[_Run], original: Lesson) -> Lesson:
    window = original.window
    pieces = tuple(chain(*(lesson.window.pieces[first:stop] for lesson, first, stop in runs)))
    size = window.size + sum(map(len, pieces)) - sum(map(len, window.pieces))
    hints = Hints.joined([lesson.window.hints.within(first, stop) for lesson, first, stop in runs])
    gold = ScoredSpans.end_to_end(
        (within(lesson.gold, first, stop) for lesson, first, stop in runs),
        (stop - first for _, first, stop in runs),
    )
    owned = range(len(pieces))
    return Lesson(replace(window, pieces=pieces, size=size, owned=owned, hints=hints), gold)
