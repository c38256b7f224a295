"""Decide where sentences end: at final punctuation, and at line breaks that are not wraps."""

import re
from collections.abc import Iterator, Sequence, Set

import numpy as np
from numpy.typing import NDArray

from cuivre.pack import LineBreaks
from cuivre.text.keys import fold

LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")

_FINAL = frozenset(".!?…")
_CLOSING = frozenset(')]»"')
_OPENING = frozenset('([«"¿¡')
_WRAP_WIDTHS = range(40, 133)
_LIST_ITEM = re.compile(r"[-–—•*·]|\d+[.)]\s")


def sentence_bounds(
    text: str,
    starts: NDArray[np.int64],
    words: Sequence[str],
    non_final: Set[str],
    line_breaks: LineBreaks,
) -> NDArray[np.int64]:
    """The first token of each sentence, and then the number of tokens."""
    after_lines = starts.searchsorted(list(_ending_line_breaks(text, line_breaks))).tolist()
    bounds = {0, len(words), *after_lines, *_after_final_signs(words, non_final)}
    return np.array(sorted(bounds), np.int64)


def _after_final_signs(words: Sequence[str], non_final: Set[str]) -> Iterator[int]:
    last = len(words) - 1
    for sign in [i for i, word in enumerate(words) if word in _FINAL and 0 < i < last]:
        before = words[sign - 1]
        is_initial = len(before) == 1 and before.isupper()
        if words[sign] == "." and (is_initial or fold(before) in non_final):
            continue
        first = sign + 1 + (words[sign + 1] in _CLOSING)
        if first <= last and words[min(first + (words[first] in _OPENING), last)][0].isupper():
            yield first


def _ending_line_breaks(text: str, mode: LineBreaks) -> Iterator[int]:
    """The offsets of the line breaks that end a sentence; one beside a blank line always does."""
    lines = [line.strip() for line in LINE_BREAK.split(text)]
    width = max(map(len, lines))
    for match, line, following in zip(LINE_BREAK.finditer(text), lines, lines[1:], strict=False):
        if mode == "sentence" or not line or not following or (mode == "auto" and not _is_wrap(line, following, width)):
            yield match.end()


def _is_wrap(line: str, following: str, width: int) -> bool:
    """A line is wrapped if the next goes on in lower case, or its first word did not fit."""
    if _LIST_ITEM.match(following):
        return False
    if following[0].islower():
        return line[-1] not in ".!?:;"
    return width in _WRAP_WIDTHS and len(line) + 1 + len(following.split(maxsplit=1)[0]) > width
