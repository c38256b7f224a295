"""The commands that carry out a whole run."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cuivre.cli import options

app = typer.Typer()


@app.command()
def demo(
    out: Annotated[Path, Option(help="The folder to work in.")] = Path("cuivre-demo"),
    jobs: options.Jobs = None,
) -> None:
    """Try everything on a small bundled sample, offline."""
    from cuivre.runs.demo import lay_out

    run(lay_out(out), out / "run", jobs=jobs)
    print(
        "\nThe sample is invented and model-labelled: its score is a demonstration, not a result.\n"
        f"Open the report in a browser, or try the model:\n"
        f'  cuivre annotate {shlex.quote(str(out / "run" / "model"))} --text "..."'
    )


@app.command()
def run(
    run_file: Annotated[Path, Argument(metavar="RUN.toml", help="What to train and annotate.")],
    out: Annotated[
        Path | None, Option(help="The run's folder. [default: the run file's name, less .toml]")
    ] = None,
    root: Annotated[
        Path | None,
        Option("--corpus-root", help="The folder that the corpus's paths count from."),
    ] = None,
    terminology: options.Index = None,
    jobs: options.Jobs = None,
) -> None:
    """Train, annotate, score and package as a run file says."""
    from cuivre.runs.execution import execute
    from cuivre.runs.plan import Plan
    from cuivre_eval.tables import score_tables

    plan = Plan.read(run_file, root, terminology)
    out = out or run_file.with_suffix("")
    results = execute(plan, out, jobs)
    for result in results:
        print(f"== {result.collection}, phase {result.phase} ==\n\n{score_tables(result.scores)}\n")
    print(f"Model, annotations, scores and archive: {out}")
    for result in results:
        print(f"Report: {result.report}")
