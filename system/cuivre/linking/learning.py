"""Learn to rank from documents that the training memory has not seen, as new ones will be."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cuivre.document import Document
from cuivre.folds import assign_folds
from cuivre.linking import ranking
from cuivre.linking.memory import Link, Memory
from cuivre.linking.ranked import Ranked, Tools, Weighing
from cuivre.linking.readings import key_of

_log = logging.getLogger(__name__)

_FOLDS = 10
_LEAST_EXAMPLES = 200
"""With fewer right or fewer wrong candidates than this, the fixed score ranks better than trees."""


class _Lesson(NamedTuple):
    """A document with its linked mentions only, and what they teach."""

    document: Document
    group: str
    links: set[Link]


def learn(
    documents: Sequence[Document], groups: Sequence[str], tools: Tools, seed: int, jobs: int
) -> Ranked:
    """Remember every link, and train trees if there are enough of them."""
    lessons = _lessons(documents, groups, tools)
    memory = _memory(lessons, tools)
    if sum(len(lesson.links) for lesson in lessons) < _LEAST_EXAMPLES:
        return Ranked(tools, memory)

    sizes = [len(lesson.document.mentions) for lesson in lessons]
    folds = assign_folds([lesson.group for lesson in lessons], sizes, _FOLDS, seed)
    weighings, marks = [], []
    for held_out in sorted(set(folds)):
        held = [
            lesson.document for lesson, fold in zip(lessons, folds, strict=True) if fold == held_out
        ]
        others = (lesson for lesson, fold in zip(lessons, folds, strict=True) if fold != held_out)
        blind = Ranked(tools, _memory(others, tools))
        weighings.append(blind.weigh(held))
        marks.append(_right(held, weighings[-1], blind.memory))
    right = np.concatenate(marks)
    if min(right.sum(), (~right).sum()) < _LEAST_EXAMPLES:
        return Ranked(tools, memory)

    trees = ranking.fit([weighing.rows for weighing in weighings], right, seed, jobs)
    best = [ranking.best_confidences(weighing.rows, trees) for weighing in weighings]
    asked = sum(weighing.size for weighing in weighings)
    return Ranked(tools, memory, trees, ranking.best_threshold(np.concatenate(best), asked))


def _lessons(documents: Sequence[Document], groups: Sequence[str], tools: Tools) -> list[_Lesson]:
    """The documents that have concepts; the mentions of a single group are shared among several."""
    usable = _usable_ids(documents, tools)
    lessons = []
    for document, group in zip(documents, groups, strict=True):
        linked = [
            replace(mention, concepts=tuple(usable[id] for id in mention.concepts if id in usable))
            for mention in document.mentions
            if mention.concepts
        ]
        lessons += [(replace(document, mentions=tuple(linked)), group)] if linked else []
    if len({group for _, group in lessons}) == 1:
        share = -(-sum(len(document.mentions) for document, _ in lessons) // _FOLDS)
        runs = [
            replace(document, mentions=document.mentions[first : first + share])
            for document, _ in lessons
            for first in range(0, len(document.mentions), share)
        ]
        lessons = [(run, str(number)) for number, run in enumerate(runs)]
    return [_Lesson(document, group, _links(document)) for document, group in lessons]


def _usable_ids(documents: Iterable[Document], tools: Tools) -> dict[str, str]:
    """The training ids that fit the pattern, each with the id to give in its place."""
    ids = sorted({id for document in documents for m in document.mentions for id in m.concepts})
    follow = (
        tools.terminology.current if tools.terminology and tools.settings.follow_retired else list
    )
    pattern = re.compile(tools.settings.id_pattern or ".+")
    usable = {id: now for id, now in zip(ids, follow(ids), strict=True) if pattern.fullmatch(now)}
    if retired := [id for id, now in usable.items() if id != now]:
        _log.info("following %d retired id(s), such as %s", len(retired), retired[0])
    if unfit := [id for id in ids if id not in usable]:
        level = logging.INFO if usable else logging.WARNING
        _log.log(level, "%d id(s) do not fit id_pattern, such as %s", len(unfit), unfit[0])
    return usable


def _links(document: Document) -> set[Link]:
    distinct = {(m.text, m.label, id) for m in document.mentions for id in m.concepts}
    links = (Link(key_of(text), label, id) for text, label, id in distinct)
    return {link for link in links if link.key}


def _memory(lessons: Iterable[_Lesson], tools: Tools) -> Memory:
    return Memory(Counter(link for lesson in lessons for link in lesson.links), tools.terminology)


def _right(documents: Sequence[Document], weighing: Weighing, memory: Memory) -> NDArray[np.bool_]:
    """Whether each candidate is a concept of one of its slot's mentions."""
    gold = {
        (slot, id)
        for document, slots in zip(documents, weighing.slots, strict=True)
        for mention, slot in zip(document.mentions, slots, strict=True)
        for id in mention.concepts
    }
    rows = weighing.rows
    offered = zip(rows.slot.tolist(), memory.ids(rows.concept.tolist()), strict=True)
    return np.array([pair in gold for pair in offered], np.bool_)
