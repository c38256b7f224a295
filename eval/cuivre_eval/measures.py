"""Count one document's hits and misses, under each measure."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import accumulate
from typing import NamedTuple

from cuivre.document import Mention
from cuivre.errors import CuivreError, unknown
from cuivre.formats.notes import concepts_in

Mentions = Sequence[Mention]


class Counts(NamedTuple):
    """True positives, false positives and false negatives. A ratio of nothing is 0."""

    tp: int = 0
    fp: int = 0
    fn: int = 0

    @property
    def precision(self) -> float:
        return self.tp / (self.tp + self.fp) if self.tp else 0.0

    @property
    def recall(self) -> float:
        return self.tp / (self.tp + self.fn) if self.tp else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.tp / (2 * self.tp + self.fp + self.fn) if self.tp else 0.0


class Measure(NamedTuple):
    title: str
    counts: Callable[[Mentions, Mentions], Counts]
    """Takes the gold's and the run's mentions: those of one label, if `labelled`."""
    labelled: bool = True


def measure_named(name: str) -> Measure:
    if name not in MEASURES:
        raise CuivreError(unknown("measure", name, MEASURES))
    return MEASURES[name]


def by_label(gold: Mentions, run: Mentions) -> dict[str, tuple[list[Mention], list[Mention]]]:
    sides: dict[str, tuple[list[Mention], list[Mention]]] = defaultdict(lambda: ([], []))
    for side, mentions in enumerate((gold, run)):
        for mention in mentions:
            sides[mention.label][side].append(mention)
    return sides


def span(mention: Mention) -> Hashable:
    """What two mentions of a label share when the official program calls them equal."""
    return mention.fragments, mention.text.lower()


# The official measures. Their matching is not one to one: a repeated mention counts twice.


def _exact(gold: Mentions, run: Mentions) -> Counts:
    wanted, given = list(map(span, gold)), list(map(span, run))
    shared = set(wanted).intersection(given)
    tp = sum(key in shared for key in given)
    return Counts(tp, len(run) - tp, sum(key not in shared for key in wanted))


def _overlap(gold: Mentions, run: Mentions) -> Counts:
    tp = sum(_touching(run, gold))
    return Counts(tp, len(run) - tp, len(gold) - sum(_touching(gold, run)))


def _touching(mentions: Mentions, others: Mentions) -> Iterator[bool]:
    """For each mention, whether one of its fragments overlaps or touches one of the others'."""
    fragments = sorted(fragment for other in others for fragment in other.fragments)
    starts = [start for start, _ in fragments]
    reach = list(accumulate((end for _, end in fragments), max, initial=-1))
    for mention in mentions:
        yield any(reach[bisect_right(starts, end)] >= start for start, end in mention.fragments)


def _concepts(gold: Mentions, run: Mentions) -> Counts:
    wanted, given = _notes_by_span(gold), _notes_by_span(run)
    tp = fp = fn = 0
    # The official program charges a missed mention as FP and a spurious one as FN.
    for mention in run:
        if parts := _note_parts(mention):
            right = wanted.get(span(mention))
            if right is None:
                fn += 1
            elif right:
                tp += sum(part in right for part in parts)
                fp += sum(part not in right for part in parts)
    for mention in gold:
        if parts := _note_parts(mention):
            found = given.get(span(mention))
            if found is None:
                fp += 1
            else:
                fn += sum(part not in found for part in parts) if found else 1
    return Counts(tp, fp, fn)


def _notes_by_span(mentions: Mentions) -> dict[Hashable, set[str]]:
    notes: dict[Hashable, set[str]] = {}
    for mention in mentions:
        notes.setdefault(span(mention), set()).update(_note_parts(mention))
    return notes


def _note_parts(mention: Mention) -> Sequence[str]:
    """The note as the official program reads it: any word is a concept, as is a leading space."""
    return _split(mention.note, mention.concepts) if mention.note else mention.concepts


@lru_cache(maxsize=1 << 14)
def _split(note: str, concepts: tuple[str, ...]) -> Sequence[str]:
    if concepts_in(note) != concepts:  # they came from a linker, or from N lines
        return concepts
    field = note.partition("\t")[0].rstrip(" ")
    return field.split(" ") if field else ()


# The plain measures, in which a mention matches at most one other.


def _strict_concepts(gold: Mentions, run: Mentions) -> Counts:
    answers = Counter((span(mention), mention.concepts[0]) for mention in run if mention.concepts)
    linked = sorted((m for m in gold if m.concepts), key=lambda m: (len(m.concepts), m.concepts))
    given, tp = answers.total(), 0
    for mention in linked:
        for concept in mention.concepts:
            if answers[span(mention), concept]:
                answers[span(mention), concept] -= 1
                tp += 1
                break
    return Counts(tp, given - tp, len(linked) - tp)


def _left(gold: Mentions, run: Mentions) -> Counts:
    tp = (Counter(m.start for m in gold) & Counter(m.start for m in run)).total()
    return Counts(tp, len(run) - tp, len(gold) - tp)


def _right(gold: Mentions, run: Mentions) -> Counts:
    tp = (Counter(m.end for m in gold) & Counter(m.end for m in run)).total()
    return Counts(tp, len(run) - tp, len(gold) - tp)


def _partial(gold: Mentions, run: Mentions) -> Counts:
    """Count as many (gold, run) pairs as can overlap, each mention in one at most.

    The mention that ends first takes, of the other side's that have begun, the one that ends
    first; on intervals that greedy choice is a maximum matching.
    """
    sides = list(enumerate((gold, run)))
    extents = [(m.start, m.end, side, at) for side, ms in sides for at, m in enumerate(ms)]
    waiting = sorted(extents, reverse=True)
    begun: tuple[list[tuple[int, int]], ...] = ([], [])
    done: set[tuple[int, int]] = set()
    tp = 0
    for _, end, side, at in sorted(extents, key=lambda extent: extent[1]):
        while waiting and waiting[-1][0] < end:
            _, its_end, its_side, its_at = waiting.pop()
            heappush(begun[its_side], (its_end, its_at))
        rivals = begun[1 - side]
        while rivals and (side, at) not in done:
            _, rival = heappop(rivals)
            if (1 - side, rival) not in done:
                done |= {(side, at), (1 - side, rival)}
                tp += 1
        done.add((side, at))
    return Counts(tp, len(run) - tp, len(gold) - tp)


def _boundaries(gold: Mentions, run: Mentions) -> Counts:
    wanted, given = {m.fragments for m in gold}, {m.fragments for m in run}
    return Counts(len(given & wanted), len(given - wanted), len(wanted - given))


MEASURES = {
    "entities_exact": Measure("Entities, exact (official)", _exact),
    "entities_overlap": Measure("Entities, overlap (official)", _overlap),
    "concepts_exact": Measure("Concepts, exact spans (official)", _concepts),
    "concepts_strict": Measure("Concepts, strict", _strict_concepts),
    "entities_left": Measure("Entities, left boundary", _left),
    "entities_right": Measure("Entities, right boundary", _right),
    "entities_partial": Measure("Entities, partial", _partial),
    "boundaries": Measure("Boundaries, without labels", _boundaries, labelled=False),
}
