"""Write documents in any format, whole or not at all, and never over other annotations."""

from collections.abc import Iterable, Iterator
from filecmp import cmp
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from cuivre.document import Document
from cuivre.errors import CuivreError
from cuivre.files import replacing
from cuivre.formats import brat
from cuivre.formats.archives import escapes
from cuivre.formats.detection import COLLECTIONS, SUFFIXES, check_format

_CONFIGURATION = "annotation.conf"


def write(
    documents: Iterable[Document],
    path: str | PathLike[str],
    *,
    format: str | None = None,
    texts: bool = True,
    overwrite: bool = False,
) -> None:
    """Write a folder of brat files, or one file in the format that its name or `format` gives.

    Without `texts`, a brat folder gets only the .ann files, as a run does.
    A file that is already there with other content is an error, unless `overwrite`.
    """
    path = Path(path)
    format = output_format(path, format)
    if format in COLLECTIONS:
        with replacing(path) as draft:
            with draft.open("wb") as file:
                COLLECTIONS[format].write(documents, file)
            if not overwrite:
                _check_free(draft, path)
        return
    path.resolve().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".cuivre-", dir=path.resolve().parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        labels = set()
        for document in documents:
            labels |= {mention.label for mention in document.mentions}
            for name, content in brat_files(document, texts):
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                if (draft / name).exists():
                    raise CuivreError(f'two documents have the id "{document.id}"', path)
                (draft / name).write_bytes(content.encode())
        if texts and not (path / _CONFIGURATION).exists():
            (draft / _CONFIGURATION).write_bytes(brat.configuration(labels).encode())
        merge(draft, path, overwrite)


def output_format(path: Path, format: str | None) -> str:
    check_format(format)
    if format == "mantra":
        raise CuivreError("Mantra's dialect is read but not written; write brat")
    return format or SUFFIXES.get(path.suffix.lower(), "brat")


def brat_files(document: Document, texts: bool) -> Iterator[tuple[str, str]]:
    if escapes(document.id):
        raise CuivreError(f'the id "{document.id}" is not a path inside a folder')
    if texts:
        yield f"{document.id}.txt", document.text
    if document.annotated:
        yield f"{document.id}.ann", brat.render(document)


def merge(draft: Path, folder: Path, overwrite: bool) -> None:
    """Move a finished draft's files into `folder`, which keeps its other files."""
    if not folder.exists():
        draft.rename(folder.resolve())
        return
    if not folder.is_dir():
        raise CuivreError(
            "brat files go in a folder, and a file of that name is in the way", folder
        )
    moves = {path: folder / path.relative_to(draft) for path in draft.rglob("*") if path.is_file()}
    for new, old in () if overwrite else sorted(moves.items()):
        _check_free(new, old)
    for new, old in moves.items():
        old.parent.mkdir(parents=True, exist_ok=True)
        new.replace(old)


def _check_free(new: Path, old: Path) -> None:
    if old.is_file() and old.stat().st_size and not cmp(new, old, shallow=False):
        raise CuivreError("it is already there; choose another --out, or pass --overwrite", old)
