"""The files of an index: a manifest, a SQLite database of texts, and arrays that are mapped."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from cuivre.errors import CuivreError
from cuivre.terminology.lexicon import Lexicon
from cuivre.terminology.ragged import Integers
from cuivre.terminology.table import NameTable

T = TypeVar("T")

MANIFEST = "index.json"
DATABASE = "names.sqlite"
KIND = "cuivre-terminology"
FORMAT = 1
REMEDY = "copy or build the index again"

SCHEMA = """
CREATE TABLE names (
    concept TEXT, text TEXT, labels INTEGER, language INTEGER, standing INTEGER, source INTEGER
);
CREATE TABLE pairs (language TEXT, stems BLOB, text TEXT, english TEXT);
CREATE TABLE mergers (retired TEXT PRIMARY KEY, current TEXT) WITHOUT ROWID;
"""
"""`labels`, `language` and `source` in `names` are positions in the manifest's lists."""

INDEXES = """
CREATE INDEX names_by_concept ON names (concept);
CREATE INDEX pairs_by_stems ON pairs (language, stems);
"""


class SourceFacts(NamedTuple):
    """What an index records of one vocabulary in one of its inputs."""

    name: str
    version: str
    licence: str
    input: str
    """The name of the file or folder that it was read from."""
    names: int
    pairs: int


@dataclass(frozen=True)
class Senses:
    """For each name of the table, the concepts that it names: a run of parallel columns."""

    offsets: Integers
    concept: Integers
    language: Integers
    standing: Integers
    source: Integers
    count: Integers
    """How many times the sources give this name to this concept."""


@dataclass(frozen=True)
class Concepts:
    """Parallel columns, in which a concept's number is its position."""

    ids: NDArray[np.bytes_]
    """In UTF-8, sorted."""
    labels: Integers
    names: Integers
    """How many names it has."""
    mentions: Integers
    """How many of those are mentions in a corpus."""


@dataclass(frozen=True)
class Arrays:
    table: NameTable
    senses: Senses
    concepts: Concepts
    lexicon: Lexicon


def save_arrays(arrays: Any, folder: Path, prefix: str = "") -> None:
    """Write each array of nested dataclasses to a file that its fields name."""
    for field in fields(arrays):
        value = getattr(arrays, field.name)
        if is_dataclass(value):
            save_arrays(value, folder, f"{prefix}{field.name}.")
        else:
            np.save(folder / f"{prefix}{field.name}.npy", value)


def map_arrays(kind: type[T], folder: Path, prefix: str = "") -> T:
    """Map into memory, read-only, what `save_arrays` wrote."""
    values = {
        name: map_arrays(hint, folder, f"{prefix}{name}.")
        if isinstance(hint, type) and is_dataclass(hint)
        else _map_array(folder / f"{prefix}{name}.npy")
        for name, hint in get_type_hints(kind).items()
    }
    return kind(**values)


def _map_array(path: Path) -> NDArray[Any]:
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except ValueError as error:
        raise CuivreError(f"it is damaged; {REMEDY}", path) from error


def write_manifest(folder: Path, facts: Mapping[str, Any]) -> None:
    sizes = {path.name: path.stat().st_size for path in sorted(folder.iterdir())}
    manifest = {"kind": KIND, "format": FORMAT, **facts, "sizes": sizes}
    (folder / MANIFEST).write_bytes(json.dumps(manifest, indent=2).encode() + b"\n")


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest, once each file has the size it had; checksums would take seconds."""
    manifest = _parse(folder)
    if manifest["format"] != FORMAT:
        raise CuivreError(
            f"the index has format {manifest['format']} and this release reads {FORMAT}; "
            "upgrade Cuivre or build the index again",
            folder,
        )
    if not manifest.keys() >= {"fingerprint", "sources", "languages", "labels"}:
        raise CuivreError(f"it is damaged; {REMEDY}", folder / MANIFEST)
    for name, size in manifest["sizes"].items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            raise CuivreError(f"the file is missing or has changed; {REMEDY}", folder / name)
    return manifest


def check_replaceable(folder: Path) -> None:
    """Refuse to build over anything but an empty folder or an index with nothing added to it."""
    if folder.is_file():
        raise CuivreError("an index is a folder, and a file of that name is in the way", folder)
    names = {path.name for path in folder.glob("*")}
    if MANIFEST in names:
        names -= {MANIFEST, *_parse(folder)["sizes"]}
    if names:
        message = f"it holds {min(names)}, which is not part of an index; choose another folder"
        raise CuivreError(message, folder)


def _parse(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        problem = "not a terminology index" if folder.exists() else "no such index"
        raise CuivreError(f"{problem}; `cuivre terminology build` makes one", folder)
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as error:
        raise CuivreError("it is damaged; delete the index and build it again", path) from error
    match manifest:
        case {"kind": "cuivre-terminology", "format": int(), "sizes": dict()}:
            return manifest
    raise CuivreError("this is not the manifest of a terminology index", path)
