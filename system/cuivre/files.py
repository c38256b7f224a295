"""Read users' text files, and write outputs whole or not at all."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory

from cuivre.errors import CuivreError


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, without a byte-order mark and with its line ends as they are."""
    try:
        return decode(path.read_bytes(), path, encoding)
    except OSError as error:
        raise CuivreError(f"cannot read it: {error.strerror}", path) from error


def decode(data: bytes, path: Path | str, encoding: str | None = None) -> str:
    """The text that `data` holds; `path` names it in errors."""
    from charset_normalizer import from_bytes

    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise CuivreError(f"cannot read it as {encoding}: {error}", path) from error
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise CuivreError("it is not UTF-8, UTF-16 or cp1252 text; name its --encoding", path)
    return str(match)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically, with the line ends that `text` has."""
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path at which to make a file or folder that takes the place of `path` on success.

    A folder replaces a folder with all that it holds, so the caller checks first that it may.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".cuivre-", dir=path.parent) as scratch:
        draft, old = Path(scratch, "draft", path.name), Path(scratch, "old")
        draft.parent.mkdir()
        yield draft
        if path.exists():
            if path.is_dir() != draft.is_dir():
                kind = "folder" if path.is_dir() else "file"
                raise CuivreError(f"a {kind} of that name is in the way", path)
            shutil.copymode(path, draft)
        if path.is_dir():
            path.rename(old)
        try:
            draft.replace(path)
        except BaseException:
            if old.exists():
                old.rename(path)
            raise


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, closed to others because it may hold patients' words."""
    from platformdirs import user_cache_path

    folder = Path(environ.get("CUIVRE_CACHE") or user_cache_path("cuivre"), name)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
