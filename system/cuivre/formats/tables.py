"""Stream the rows of CSV, TSV, Excel and Parquet tables, as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from cuivre.errors import CuivreError
from cuivre.files import UNDECODED, text_stream
from cuivre.formats.reader import OnProblem, stop
from cuivre.formats.sources import Source
from cuivre.text.keys import lookup_key

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")

_DELIMITERS = "\t;,|"
_HEAD_ROWS = 50
_HEAD_CHARACTERS = 1 << 16
_MAX_CELL = 2**31 - 1
_PARQUET_ROWS = 256


class MissingColumnError(CuivreError):
    """No row near the top of a table names all the columns that are required."""


class Row(NamedTuple):
    line: int
    cells: list[str]


class Record(NamedTuple):
    line: int
    cells: dict[str, str]
    """By the keys of the `columns` that the table has."""


def records(
    path: Path | Source,
    columns: Mapping[str, Sequence[str]],
    *,
    required: Collection[str],
    encoding: str | None = None,
    multiline: bool = True,
    on_problem: OnProblem = stop,
) -> Iterator[Record]:
    """The rows under the header, which is the first row that names every `required` column.

    `columns` gives each column's accepted headings, best first; case, accents and signs in a
    heading do not matter. Cells are as they were written, not stripped.
    """
    source = _source(path)

    def is_header(cells: Sequence[str]) -> bool:
        return set(required) <= set(positions(cells, columns))

    table = _rows(source, encoding, multiline, on_problem, is_header)
    above = []
    for header in islice(table, _HEAD_ROWS):
        if is_header(header.cells):
            break
        above.append(header)
    else:
        raise _no_header(source.path, above, {key: columns[key] for key in required})
    found, width = positions(header.cells, columns), len(header.cells)
    for line, cells in table:
        if any(cell.strip() for cell in cells[width:]):
            message = f"the row has {len(cells)} cells and the header {width}; is a quote missing?"
            on_problem(CuivreError(message, source.path, line))
        elif cells != header.cells:
            cells += [""] * (width - len(cells))
            yield Record(line, {key: cells[position] for key, position in found.items()})


def rows(
    path: Path | Source,
    *,
    encoding: str | None = None,
    multiline: bool = True,
    on_problem: OnProblem = stop,
) -> Iterator[Row]:
    """Every row that is not empty, title and header included.

    Without `multiline` a row ends with its line, so a stray quote in a list of terms is data.
    """
    return _rows(_source(path), encoding, multiline, on_problem, lambda cells: False)


def positions(header: Sequence[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Where in `header` each of `columns` is, if it is there."""
    headings = [_heading(cell) for cell in header]
    found = {}
    for key, names in columns.items():
        if name := next((name for name in map(_heading, names) if name in headings), None):
            found[key] = headings.index(name)
    return found


def _source(path: Path | Source) -> Source:
    return Source(PurePosixPath(path.name), path) if isinstance(path, Path) else path


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", lookup_key(cell[:100]))


def _no_header(path: Path, above: list[Row], wanted: Mapping[str, Sequence[str]]) -> CuivreError:
    if not above:
        return CuivreError("the table is empty", path)
    line, cells = max(above, key=lambda row: len(positions(row.cells, wanted)))
    missing = next(key for key in wanted if key not in positions(cells, wanted))
    seen = ", ".join(cell[:30] for cell in cells[:20])
    message = f"the table has no {missing} column ({', '.join(wanted[missing])}) among: {seen}"
    return MissingColumnError(message, path, line)


def _rows(
    source: Source,
    encoding: str | None,
    multiline: bool,
    on_problem: OnProblem,
    is_header: Callable[[Sequence[str]], bool],
) -> Iterator[Row]:
    if source.suffix == ".xls":
        raise CuivreError("save this old Excel format as .xlsx or CSV", source.path)
    if typed := {".parquet": _parquet, ".xlsx": _excel}.get(source.suffix):
        table = (Row(n, list(map(_text, values))) for n, values in enumerate(typed(source), 1))
    else:
        table = _delimited(source, encoding, multiline, on_problem, is_header)
    return (row for row in table if any(map(str.strip, row.cells)))


def _delimited(
    source: Source,
    encoding: str | None,
    multiline: bool,
    on_problem: OnProblem,
    is_header: Callable[[Sequence[str]], bool],
) -> Iterator[Row]:
    csv.field_size_limit(_MAX_CELL)
    with source.open() as file:
        text = text_stream(file, source.path, encoding)
        head = text.read(_HEAD_CHARACTERS)
        text.seek(0)
        delimiter = max(_DELIMITERS, key=lambda sign: _fitness(head, sign, multiline, is_header))
        for line, cells in _split(text, delimiter, multiline):
            if isinstance(cells, csv.Error):
                message = f"the row's quotes do not pair up ({cells})"
                on_problem(CuivreError(message, source.path, line))
            elif any(not cell.isascii() and UNDECODED.search(cell) for cell in cells):
                message = "the row has bytes that the file's encoding lacks; is --encoding needed?"
                on_problem(CuivreError(message, source.path, line))
            else:
                yield Row(line, cells)


def _fitness(
    head: str, delimiter: str, multiline: bool, is_header: Callable[[Sequence[str]], bool]
) -> tuple[bool, int]:
    """Whether a delimiter reveals the header, and how many rows it cuts to the same width."""
    split = islice(_split(io.StringIO(head, newline=""), delimiter, multiline), _HEAD_ROWS)
    table = [cells for _, cells in split if isinstance(cells, list) and len(cells) > 1]
    return any(map(is_header, table)), max(Counter(map(len, table)).values(), default=0)


def _split(
    lines: Iterable[str], delimiter: str, multiline: bool
) -> Iterator[tuple[int, list[str] | csv.Error]]:
    if not multiline:
        for number, line in enumerate(lines, 1):
            yield number, _split_line(line.rstrip("\r\n"), delimiter)
        return
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    while True:
        number = reader.line_num + 1
        try:
            yield number, next(reader)
        except csv.Error as error:
            yield number, error
        except StopIteration:
            return


def _split_line(line: str, delimiter: str) -> list[str]:
    try:
        if '"' in line:
            return next(csv.reader([line], delimiter=delimiter, strict=True))
    except csv.Error:
        pass
    return line.split(delimiter)


def _parquet(source: Source) -> Iterator[Sequence[Any]]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    with source.open() as file:
        try:
            table = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            yield table.schema_arrow.names
            for batch in table.iter_batches(_PARQUET_ROWS, use_threads=False):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
        except (pyarrow.ArrowException, ValueError) as error:
            raise CuivreError(f"cannot read it as Parquet: {error}", source.path) from error


def _excel(source: Source) -> Iterator[Sequence[Any]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    with source.open() as file:
        try:
            sheet = load_workbook(file, read_only=True, data_only=True).worksheets[0]
            for values in sheet.iter_rows(values_only=True):
                yield [unescape(value) if isinstance(value, str) else value for value in values]
        except (LookupError, SyntaxError, TypeError, ValueError) as error:
            raise CuivreError(f"cannot read it as a workbook: {error}", source.path) from error


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)
