"""Cut CSV and TSV files into rows, and carry on after a row whose quotes do not pair up."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TextIO

HEAD_ROWS = 50
"""How far down a table its header may be."""

_DELIMITERS = "\t;,|"
_HEAD_CHARACTERS = 1 << 16
_MAX_CELL = 100_000_000
"""Twice the longest text that a model takes; it bounds what a quote left open can swallow."""


def split(
    text: TextIO, multiline: bool, is_header: Callable[[Sequence[str]], bool]
) -> Iterator[tuple[int, list[str] | None]]:
    """Each row's first line and its cells, or None for a row that cannot be read."""
    csv.field_size_limit(_MAX_CELL)
    rows = _multiline_rows if multiline else _single_line_rows
    head = text.read(_HEAD_CHARACTERS)
    text.seek(0)

    def fitness(delimiter: str) -> tuple[bool, int]:
        """Whether it reveals the header, and how many rows it cuts to the same width."""
        top = islice(rows(io.StringIO(head, newline=""), delimiter), HEAD_ROWS)
        table = [cells for _, cells in top if cells and len(cells) > 1]
        return any(map(is_header, table)), max(Counter(map(len, table)).values(), default=0)

    return rows(text, max(_DELIMITERS, key=fitness))


def _single_line_rows(
    lines: Iterable[str], delimiter: str
) -> Iterator[tuple[int, list[str] | None]]:
    for number, line in enumerate(lines, 1):
        try:
            cells = next(csv.reader([line], delimiter=delimiter, strict=True))
        except csv.Error:
            cells = line.rstrip("\r\n").split(delimiter)
        yield number, cells


def _multiline_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    unread = enumerate(lines, 1)
    taken: list[tuple[int, str]] = []
    given_back: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := given_back.pop() if given_back else next(unread, None):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True):
                yield taken[0][0], cells
                taken.clear()
        except csv.Error:
            yield taken[0][0], None
            given_back += reversed(taken[1:])  # the rows that an open quote swallowed
            taken.clear()
        else:
            return
