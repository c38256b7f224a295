"""The commands that score, compare, inspect and hand in annotations."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cuivre.cli import options

app = typer.Typer()


class Table(StrEnum):
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


Gold = Annotated[Path, typer.Argument(metavar="GOLD", help="The reference corpus.")]
Run = Annotated[Path, typer.Argument(metavar="RUN", help="A system's annotations of its texts.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Export = Annotated[Table | None, typer.Option("--table", help="Print a table in this format.")]


@app.command()
def score(
    gold: Gold,
    run: Run,
    measures: Annotated[
        list[str] | None,
        typer.Option("--measure", help="Show only this one, such as entities_left. Repeatable."),
    ] = None,
    as_json: Json = False,
    table: Export = None,
    relabel: options.Relabel = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
) -> None:
    """Score a run as CLEF eHealth did, per label and overall."""
    import cuivre_eval
    from cuivre.formats import read, read_run
    from cuivre_eval.tables import export, score_tables

    renames = options.pairs(relabel, "--relabel")
    documents = read(gold, format=format, encoding=encoding, relabel=renames)
    scores = cuivre_eval.score(
        documents, read_run(run, documents, encoding=encoding, relabel=renames)
    )
    if as_json:
        print(json.dumps(scores.to_dict(), indent=2))
    elif table:
        print(export(scores.to_frame(), table.value))
    else:
        print(score_tables(scores, measures or ()))
