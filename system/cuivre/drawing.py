"""Draw mentions as labelled bars in lanes beside their text, so that nested ones stay legible.

The report draws in the browser, from the same lanes and the same style sheet.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from html import escape
from itertools import pairwise
from typing import Protocol
from zlib import crc32

STYLE = """
.cuivre-text { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 16px; line-height: 24px }
.cuivre-piece { position: relative; display: inline-block; white-space: pre; box-sizing: border-box;
  margin: 6px 0; padding: calc(var(--above, 0) * 16px) 0 calc(var(--below, 0) * 16px) }
.cuivre-bar { position: absolute; left: 0; right: 0; height: 14px; box-sizing: border-box;
  color: hsl(var(--hue) var(--vivid, 70%) 24%); background: hsl(var(--hue) var(--vivid, 70%) 89%);
  border: solid hsl(var(--hue) var(--vivid, 70%) 42%); border-width: 1px 0;
  font: 600 10px/12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }
.cuivre-bar.above { bottom: calc(var(--below, 0) * 16px + 24px + var(--lane) * 16px) }
.cuivre-bar.below { top: calc(var(--above, 0) * 16px + 24px + var(--lane) * 16px) }
.cuivre-bar.opens { border-left-width: 1px; border-top-left-radius: 4px;
  border-bottom-left-radius: 4px }
.cuivre-bar.closes { border-right-width: 1px; border-top-right-radius: 4px;
  border-bottom-right-radius: 4px }
.cuivre-bar::before { content: attr(data-tag); position: absolute; left: 3px; z-index: 1 }
"""

MAX_CHARACTERS = 20_000
"""How much of a text a notebook shows."""

_WHERE_LINES_MAY_BREAK = re.compile(r"\r?\n|(?<=\s)(?=\S)")
_TAG_LETTER, _TEXT_LETTER, _TAG_MARGIN = 6.2, 6, 8  # in pixels


class Drawable(Protocol):
    """What is drawn of a mention, whose own module imports this one."""

    @property
    def label(self) -> str: ...
    @property
    def fragments(self) -> Sequence[tuple[int, int]]: ...
    @property
    def concepts(self) -> Sequence[str]: ...


def lanes(mentions: Sequence[Drawable]) -> list[int]:
    """For each mention, a lane in which it meets no other; the lowest is nearest the text."""
    extents = [(min(m.fragments)[0], max(end for _, end in m.fragments)) for m in mentions]
    lane_of = [0] * len(mentions)
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    for at in sorted(range(len(mentions)), key=lambda at: (extents[at][0], -extents[at][1])):
        start, end = extents[at]
        while busy and busy[0][0] <= start:
            heappush(free, heappop(busy)[1])
        lane_of[at] = heappop(free) if free else len(busy)
        heappush(busy, (end, lane_of[at]))
    return lane_of


def draw(text: str, mentions: Sequence[Drawable]) -> str:
    """The text and its mentions as HTML that needs no script."""
    shown = text[:MAX_CHARACTERS]
    rest = f"… and {len(text) - len(shown):,} more characters" if text != shown else ""
    visible = [mention for mention in mentions if min(mention.fragments)[0] < len(shown)]
    pieces = "".join(_pieces(shown, visible))
    return f'<style>{STYLE}</style><div class="cuivre-text tex2jax_ignore">{pieces}{rest}</div>'


def _pieces(text: str, mentions: Sequence[Drawable]) -> Iterator[str]:
    opening = defaultdict(list)
    for mention, lane in zip(mentions, lanes(mentions), strict=True):
        for start, end in mention.fragments:
            opening[start].append((start, end, lane, mention))
    edges = {edge for mention in mentions for fragment in mention.fragments for edge in fragment}
    edges |= {edge for match in _WHERE_LINES_MAY_BREAK.finditer(text) for edge in match.span()}
    active: list[tuple[int, int, int, Drawable]] = []
    for left, right in pairwise(sorted({0, len(text)} | {e for e in edges if e < len(text)})):
        active = [bar for bar in active + opening[left] if bar[1] > left]
        words = escape(text[left:right])
        if not active or "\n" in words:
            yield words
            continue
        bars, width = [], 0.0
        for start, end, lane, mention in active:
            tag = ""
            if start == left:
                tag = mention.label if start == min(mention.fragments)[0] else "…"
                width = max(
                    width, _TAG_LETTER * len(tag) + _TAG_MARGIN - _TEXT_LETTER * (end - right)
                )
            ends = " opens" * (start == left) + " closes" * (end == right)
            title = escape(" ".join((mention.label, *mention.concepts)))
            hue = crc32(mention.label.encode(errors="replace")) % 360
            bars.append(
                f'<span class="cuivre-bar below{ends}" style="--lane:{lane};--hue:{hue}" '
                f'data-tag="{escape(tag)}" title="{title}"></span>'
            )
        style = f"--below:{max(bar[2] for bar in active) + 1};min-width:{width:.0f}px"
        yield f'<span class="cuivre-piece" style="{style}">{words}{"".join(bars)}</span>'
