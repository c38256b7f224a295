"""Read users' text files, and write outputs whole or not at all."""

import hashlib
import re
import shutil
from codecs import BOM_BE, BOM_LE, BOM_UTF8, lookup
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from cuivre.errors import CuivreError

UNDECODED = re.compile("[\ud800-\udfff]")

_SAMPLE_BYTES = 1 << 16


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, without a byte-order mark and with its line ends as they are."""
    try:
        return decode(path.read_bytes(), path, encoding)
    except OSError as error:
        raise CuivreError(f"cannot read it: {error.strerror}", path) from error


def decode(
    data: bytes, path: Path | str, encoding: str | None = None, *, keep_bom: bool = False
) -> str:
    """The text that `data` holds; `path` names it in errors.

    brat counts a UTF-8 byte-order mark as a character, so a document's text keeps it.
    """
    encoding = encoding or _encoding_of(data, path)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise CuivreError(f"cannot read it as {encoding}: {error}", path) from error
    return "\ufeff" + text if keep_bom and data.startswith(BOM_UTF8) else text


def text_stream(file: IO[bytes], path: Path, encoding: str | None = None) -> TextIOWrapper:
    """A file too large to hold, as text in which a byte that does not decode is `UNDECODED`."""
    if encoding is None:
        blocks = iter(lambda: b"".join(file.readlines(_SAMPLE_BYTES)), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
        encoding = "utf_16" if sample.startswith((BOM_LE, BOM_BE)) else _encoding_of(sample, path)
        file.seek(0)
    try:
        name = lookup(encoding).name.replace("utf-8", "utf-8-sig").replace("-sig-sig", "-sig")
        return TextIOWrapper(file, name, errors="surrogateescape", newline="")
    except LookupError as error:
        raise CuivreError(f"cannot read it as {encoding}: {error}", path) from error


def _encoding_of(data: bytes, path: Path | str) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise CuivreError("it is not UTF-8, UTF-16 or cp1252 text; name its --encoding", path)
    return match.encoding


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
