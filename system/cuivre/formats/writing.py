"""Write documents in any format, whole or not at all, and never over other annotations."""

from collections import Counter
from collections.abc import Iterable, Iterator
from filecmp import cmp
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from cuivre.document import Document
from cuivre.errors import CuivreError, unknown
from cuivre.files import replacing
from cuivre.formats import brat
from cuivre.formats.archives import escapes
from cuivre.formats.detection import SUFFIXES, WRITERS
from cuivre.formats.losses import losses

_FORMATS = ("brat", *WRITERS)
_CONFIGURATION = "annotation.conf"
_IN_THE_WAY = "it is already there; choose another --out, or pass --overwrite"


def write(
    documents: Iterable[Document],
    path: str | PathLike[str],
    *,
    format: str | None = None,
    texts: bool = True,
    overwrite: bool = False,
) -> dict[str, int]:
    """Write a folder of brat files, or one file in the format that its name or `format` gives.

    Without `texts`, a brat folder gets only the .ann files, as a run does.
    A file that is already there with other content is an error, unless `overwrite`.
    Returns how many things of each kind the format could not hold.
    """
    path = Path(path)
    chosen = output_format(path, format)
    lost: Counter[str] = Counter()

    def counted() -> Iterator[Document]:
        for document in documents:
            lost.update(losses(document, chosen))
            yield document

    if chosen == "brat":
        _write_folder(counted(), path, texts, overwrite)
    else:
        with replacing(path) as draft:
            with draft.open("wb") as file:
                WRITERS[chosen](counted(), file)
            if not overwrite and _taken(path) and not cmp(draft, path, shallow=False):
                raise CuivreError(_IN_THE_WAY, path)
    return dict(lost)


def output_format(path: Path, format: str | None) -> str:
    """The format that was asked for, or else the one that the name implies."""
    if format is None:
        suffix = "" if path.is_dir() else path.suffix.lower()
        if ".pubtator." in path.name.lower():
            return "pubtator"
        format = (SUFFIXES | {".xml": "bioc"}).get(suffix, "brat")
        if format == "table" or suffix in (".txt", ".tsv", ".json", ".ann", ".zip", ".gz"):
            raise CuivreError(f"its name gives no format; pass --to {', '.join(_FORMATS)}", path)
    if format not in _FORMATS:
        raise CuivreError(unknown("output format", format, _FORMATS))
    if format == "brat" and path.is_file():
        raise CuivreError("brat files go in a folder, and a file of that name is in the way", path)
    return format


def check_free(document: Document, folder: Path, texts: bool) -> None:
    """Refuse to write a document's brat files over others that differ."""
    for name, content in _brat_files(document, texts).items():
        if _taken(folder / name) and (folder / name).read_bytes() != content:
            raise CuivreError(_IN_THE_WAY, folder / name)


def names_a_file(name: str) -> bool:
    """Whether files named after this id would lie inside their folder."""
    parts = name.split("/")
    return not escapes(name) and all(0 < len(part.encode()) <= 250 for part in parts)


def _write_folder(
    documents: Iterable[Document], folder: Path, texts: bool, overwrite: bool
) -> None:
    # Inside the folder if it exists: its parent may be another disk, or closed to the user.
    near = folder if folder.is_dir() else folder.resolve().parent
    near.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".cuivre-", dir=near) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        labels: set[str] = set()
        for document in documents:
            labels |= {mention.label for mention in document.mentions}
            if not overwrite and near is folder:
                check_free(document, folder, texts)
            for name, content in _brat_files(document, texts).items():
                if (draft / name).exists():
                    raise CuivreError(f'two documents have the id "{document.id}"', folder)
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content)
        if texts and not (folder / _CONFIGURATION).exists():
            (draft / _CONFIGURATION).write_bytes(brat.configuration(labels).encode())
        _move(draft, folder.resolve())


def _brat_files(document: Document, texts: bool) -> dict[str, bytes]:
    if not names_a_file(document.id):
        raise CuivreError(f'the id "{document.id}" cannot name a file inside a folder')
    files = {f"{document.id}.txt": document.text.encode()} if texts else {}
    if document.annotated:
        files[f"{document.id}.ann"] = brat.render(document).encode()
    return files


def _move(new: Path, old: Path) -> None:
    """Move a file or folder into place; a folder that is there keeps its other files."""
    if new.is_dir() and old.is_dir():
        for child in list(new.iterdir()):
            _move(child, old / child.name)
    else:
        new.replace(old)


def _taken(path: Path) -> bool:
    """Whether a file has content: brat makes an empty .ann for every text that it opens."""
    return path.is_file() and path.stat().st_size > 0
