"""Lay out scores for a terminal, a spreadsheet or a paper."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from cuivre_eval.measures import MEASURES, Counts, measure_named
from cuivre_eval.scoring import OVERALL, Scores

if TYPE_CHECKING:
    from pandas import DataFrame

Export = Literal["csv", "markdown", "latex"]

_HEADINGS = ("TP", "FP", "FN", "Precision", "Recall", "F1")
_FORMULA = re.compile(r"^(?=\s*[=+\-@])")
_MARKUP = re.compile(r"[\\`*|<>\[\]&]|(?<![^\W_])_|_(?![^\W_])")


def score_tables(scores: Scores, measures: Sequence[str] = ()) -> str:
    """A table by label for each of `measures`; by default the main ones, then every total."""
    linked = sum(scores["concepts_strict"][OVERALL]) > 0
    relevant = [name for name in MEASURES if linked or not name.startswith("concepts")]
    main = [name for name in ("entities_exact", "concepts_exact") if name in relevant]
    blocks = []
    for name in measures or main:
        heading = f"{measure_named(name).title}  [{scores.signature(name)}]"
        rows = [(label, *_cells(counts)) for label, counts in scores[name].items()]
        blocks.append(f"{heading}\n{aligned([('Label', *_HEADINGS), *rows])}")
    if not measures:
        rows = [(MEASURES[name].title, *_cells(scores[name][OVERALL])) for name in relevant]
        blocks.append(aligned([("Overall, by measure", *_HEADINGS), *rows]))
    return "\n\n".join(blocks)


def aligned(rows: Iterable[Sequence[object]]) -> str:
    """Plain columns: names in the first, figures to the right of the others."""
    cells = [list(map(str, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in cells)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def export(frame: "DataFrame", style: Export) -> str:
    """The table as CSV, Markdown or LaTeX, in each of which a label stays plain text."""
    match style:
        case "csv":
            inert = frame.replace(_FORMULA, "'", regex=True)
            return inert.to_csv(index=False, lineterminator="\n").rstrip("\n")
        case "markdown":
            escaped = frame.replace(_MARKUP, r"\\\g<0>", regex=True)
            cells = escaped.astype(object).where(escaped.notna(), None)
            return cells.to_markdown(index=False, floatfmt=".3f")
        case "latex":
            styler = frame.style.hide().format(precision=3, escape="latex", na_rep="")
            latex = styler.format_index(escape="latex", axis=1).to_latex(hrules=True)
            return latex.replace("|", r"\textbar{}").rstrip("\n")


def _cells(counts: Counts) -> list[str]:
    ratios = (counts.precision, counts.recall, counts.f1)
    return [*map(str, counts), *(f"{ratio:.3f}" for ratio in ratios)]
