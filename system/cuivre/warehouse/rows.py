"""Turn annotated notes into a table with a row for each mention."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from cuivre.document import Document
from cuivre.errors import CuivreError
from cuivre.formats import jsonl, tables

if TYPE_CHECKING:
    import pyarrow

FORMATS = ("csv", "tsv", "jsonl", "parquet")

_FORMULA = re.compile(r"[\t\r]|\s*[=+@-]")
_NUMBER = re.compile(r"-?\d+")
_ROW_GROUP = 16_384


class Row(NamedTuple):
    note_id: str
    start: int
    end: int
    text: str
    label: str
    concept: str | None
    preferred_name: str | None
    confidence: float | None
    concept_confidence: float | None
    fragments: str
    """As in brat: "0 5;9 14"."""


def rows_of(document: Document, concept_name: Callable[[str], str | None]) -> Iterator[Row]:
    for mention in document.mentions:
        concept = next(iter(mention.concepts), None)
        yield Row(
            document.id,
            mention.start,
            mention.end,
            mention.text,
            mention.label,
            concept,
            concept_name(concept) if concept else None,
            _rounded(mention.confidence),
            _rounded(
                next((c.confidence for c in mention.candidates if c.concept == concept), None)
            ),
            ";".join(f"{start} {end}" for start, end in mention.fragments),
        )


def write_rows(rows: Iterable[Row], file: IO[bytes], format: str) -> None:
    if format == "jsonl":
        file.writelines(jsonl.line_of(row._asdict()) for row in rows)
    elif format == "parquet":
        _write_parquet(iter(rows), file)
    else:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text, "excel" if format == "csv" else "excel-tab")
        writer.writerow(Row._fields)
        writer.writerows(map(_inert, row) for row in rows)
        text.detach()


def aligned(rows: Iterable[Row]) -> str:
    """The mentions of one text in plain columns, to be read on a terminal."""
    table = [("offsets", "label", "text", "confidence", "concept", "name")]
    for row in rows:
        confidence = "" if row.confidence is None else f"{row.confidence:.2f}"
        link = row.concept or "", row.preferred_name or ""
        table.append((row.fragments, row.label, row.text, confidence, *link))
    columns = [column for column in zip(*table, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    lines = (map(str.ljust, cells, widths) for cells in zip(*columns, strict=True))
    return "\n".join("  ".join(line).rstrip() for line in lines)


def is_table_of_mentions(path: Path) -> bool:
    """Whether a file is one that `write_rows` made, going by its columns."""
    try:
        with path.open("rb") as file:
            first = file.readline(1 << 16)
        header = list(json.loads(first)) if first[:1] == b"{" else next(tables.rows(path)).cells
    except (CuivreError, OSError, StopIteration, ValueError):
        return False
    return tuple(header) == Row._fields


def arrow_schema() -> "pyarrow.Schema":
    import pyarrow

    numbers = dict.fromkeys(("start", "end"), pyarrow.int64())
    numbers |= dict.fromkeys(("confidence", "concept_confidence"), pyarrow.float64())
    return pyarrow.schema((name, numbers.get(name, pyarrow.string())) for name in Row._fields)


def _write_parquet(rows: Iterator[Row], file: IO[bytes]) -> None:
    from pyarrow import parquet, record_batch

    schema = arrow_schema()
    with parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_batch(record_batch(list(zip(*group, strict=True)), schema=schema))


def _rounded(confidence: float | None) -> float | None:
    return None if confidence is None else round(confidence, 4)


def _inert(cell: Any) -> Any:
    """The cell, behind an apostrophe if a spreadsheet would run it as a formula."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
