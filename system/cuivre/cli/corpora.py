"""The command that converts a corpus from one format to another."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from cuivre.cli import options

app = typer.Typer()
_log = logging.getLogger(__name__)

To = Annotated[
    str | None,
    typer.Option(
        "--to",
        help="brat, pubtator, bioc, jsonl, conll, conll-iob1 or conll-bioes. "
        "[default: by the name of --out]",
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that are there with other content.")
]


@app.command()
def convert(
    corpora: options.Corpora,
    out: Annotated[
        Path, typer.Option(help="A folder for brat, or a .pubtator, .xml, .jsonl or .conll file.")
    ],
    to: To = None,
    overwrite: Overwrite = False,
    relabel: options.Relabel = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
) -> None:
    """Write corpora in another format. It says what that format cannot hold."""
    from cuivre.formats import read, write
    from cuivre.formats.writing import output_format

    to = output_format(out, to)
    renames = options.pairs(relabel, "--relabel")
    documents = read(*corpora, format=format, encoding=encoding, relabel=renames)
    warn_of_losses(write(documents, out, format=to, overwrite=overwrite), to)
    mentions = sum(len(document.mentions) for document in documents)
    _log.info("converted %d documents with %d mentions into %s", len(documents), mentions, out)


def warn_of_losses(lost: Mapping[str, int], format: str) -> None:
    for kind, count in lost.items():
        _log.warning("%s cannot hold %s: %d", format, kind, count)
