"""Sort a run's mentions and the gold's into hits and kinds of error."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple

from cuivre.document import Mention
from cuivre.text.keys import lookup_key
from cuivre_eval.measures import Counts, Mentions, by_label, span

Kind = Literal["correct", "concept", "type", "boundary", "missing", "spurious"]

KINDS: Mapping[Kind, str] = {
    "correct": "right span and label",
    "type": "right span, wrong label",
    "boundary": "right label, but the spans only overlap",
    "missing": "in the gold, not in the run",
    "spurious": "in the run, not in the gold",
    "concept": "right span and label, wrong or no concept",
}

_NEIGHBOURS = 16


class Case(NamedTuple):
    """A mention of the gold, of the run, or one of each that answer to one another."""

    kind: Kind
    gold: Mention | None
    run: Mention | None

    @property
    def found(self) -> bool:
        return self.kind in ("correct", "concept")


def cases_of(gold: Mentions, run: Mentions, linked: bool) -> list[Case]:
    """One document's cases in reading order; concepts are judged only if the run is `linked`.

    Each mention is in one case, and a repeat of it in none.
    """
    hits, gold, run = _paired(_distinct(gold), _distinct(run), lambda m: (m.label, span(m)))
    mistyped, gold, run = _paired(gold, run, span)
    cases = [Case("concept" if linked and _mislinked(g, r) else "correct", g, r) for g, r in hits]
    cases += [Case("type", g, r) for g, r in mistyped]
    for wanted, given in by_label(gold, run).values():
        partner = _closest(wanted, given)
        taken = set(partner.values())
        cases += [Case("boundary", wanted[g], given[r]) for g, r in partner.items()]
        cases += [Case("missing", m, None) for at, m in enumerate(wanted) if at not in partner]
        cases += [Case("spurious", None, m) for at, m in enumerate(given) if at not in taken]
    return sorted(cases, key=lambda case: min(m.start for m in (case.gold, case.run) if m))


def slices(
    documents: Iterable[tuple[str, list[Case]]], seen: Collection[str] | None
) -> dict[str, Counts]:
    """Exact counts by kind of mention, from each text and its cases; a hit is of the gold's kind.

    `seen` holds the look-up keys of the training mentions.
    """
    names = ["flat", "nested", "enclosing", "continuous", "discontinuous"]
    names[:0] = [] if seen is None else ["seen", "unseen"]
    tp, fp, fn = Counter[str](), Counter[str](), Counter[str]()
    for text, cases in documents:
        gold = [(case.gold, tp if case.found else fn) for case in cases if case.gold]
        run = [(case.run, None if case.found else fp) for case in cases if case.run]
        for side in (gold, run):
            inner, outer = nesting([mention for mention, _ in side])
            for at, (mention, counter) in enumerate(side):
                if counter is None:
                    continue
                counter["nested" if at in inner else "enclosing" if at in outer else "flat"] += 1
                counter["discontinuous" if discontinuous(mention, text) else "continuous"] += 1
                if seen is not None:
                    counter["seen" if lookup_key(mention.text) in seen else "unseen"] += 1
    return {name: Counts(tp[name], fp[name], fn[name]) for name in names}


def commonest(mentions: Iterable[Mention], limit: int) -> list[tuple[str, Counter[str]]]:
    """The most frequent strings, each as its label and the count of each of its spellings."""
    strings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for (label, text), count in Counter((m.label, m.text) for m in mentions).most_common():
        strings[label, lookup_key(text)][text] = count
    ranked = sorted(strings.items(), key=lambda entry: (-entry[1].total(), entry[0]))
    return [(label, spellings) for (label, _), spellings in ranked[:limit]]


def nesting(mentions: Mentions) -> tuple[set[int], set[int]]:
    """The positions of the mentions that lie inside a longer one, and of those around one."""
    extents = [(mention.start, mention.end) for mention in mentions]
    ordered = sorted(set(extents), key=lambda extent: (extent[0], -extent[1]))
    inner, outer = set(), set()
    furthest, nearest = -1.0, float("inf")
    for start, end in ordered:
        if end <= furthest:
            inner.add((start, end))
        furthest = max(furthest, end)
    for start, end in reversed(ordered):
        if end >= nearest:
            outer.add((start, end))
        nearest = min(nearest, end)
    return (
        {at for at, extent in enumerate(extents) if extent in inner},
        {at for at, extent in enumerate(extents) if extent in outer},
    )


def discontinuous(mention: Mention, text: str) -> bool:
    """Whether it skips words, as opposed to being in fragments because a line ends within it."""
    return any(text[a.end : b.start].strip() for a, b in pairwise(sorted(mention.fragments)))


def _mislinked(gold: Mention, run: Mention) -> bool:
    return bool(gold.concepts) and not (run.concepts and run.concepts[0] in gold.concepts)


def _distinct(mentions: Mentions) -> Mentions:
    ordered = sorted(mentions, key=lambda m: (m.fragments, m.label, m.concepts))
    return list({(mention.label, span(mention)): mention for mention in ordered}.values())


def _closest(gold: Mentions, run: Mentions) -> dict[int, int]:
    """By position, the run's mention that each of the gold's overlaps most, the best pairs first.

    Only those that start nearby are weighed, so that a heap of mentions costs no more than a row.
    """
    extents = sorted((mention.start, mention.end, at) for at, mention in enumerate(run))
    pairs = []
    for at, mention in enumerate(gold):
        start, end = mention.start, mention.end
        middle = bisect_left(extents, (start, end))
        for left, right, other in extents[max(0, middle - _NEIGHBOURS) : middle + _NEIGHBOURS]:
            if (shared := min(end, right) - max(start, left)) > 0:
                pairs.append((-shared / (max(end, right) - min(start, left)), at, other))
    partner: dict[int, int] = {}
    taken = set()
    for _, at, other in sorted(pairs):
        if at not in partner and other not in taken:
            partner[at] = other
            taken.add(other)
    return partner


def _paired(
    gold: Mentions, run: Mentions, key: Callable[[Mention], Hashable]
) -> tuple[list[tuple[Mention, Mention]], Mentions, Mentions]:
    """The pairs that share a key, then what is left of the gold and of the run."""
    waiting: dict[Hashable, list[Mention]] = {}
    for mention in run:
        waiting.setdefault(key(mention), []).append(mention)
    pairs, unpaired = [], []
    for mention in gold:
        if partners := waiting.get(key(mention)):
            pairs.append((mention, partners.pop()))
        else:
            unpaired.append(mention)
    return pairs, unpaired, [mention for left in waiting.values() for mention in left]
