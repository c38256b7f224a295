"""Read users' text files, and write outputs whole or not at all."""

import hashlib
import re
import shutil
from codecs import BOM_BE, BOM_LE, BOM_UTF8, lookup
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import islice
from math import inf
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from cuivre.errors import CuivreError

UNDECODED = re.compile("[\ud800-\udfff]")

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_LINES = 99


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
    if encoding is None:
        encoding = "utf_8" if data.isascii() else _encoding_of(data)
        if encoding is None or (encoding != "utf_16" and data.count(0) > len(data) / 4):
            raise CuivreError("it is not UTF-8, UTF-16 or cp1252 text; name its --encoding", path)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, ValueError) as error:
        raise CuivreError(f"cannot read it as {encoding}: {error}", path) from error
    return "\ufeff" + text if keep_bom and data.startswith(BOM_UTF8) else text


def text_stream(file: IO[bytes], encoding: str | None = None) -> TextIOWrapper:
    """A file too large to hold, as text in which a byte that does not decode is `UNDECODED`."""
    if encoding is None:
        encoding = "utf_16" if file.read(2) in (BOM_LE, BOM_BE) else _encoding_of_most(file)
        file.seek(0)
    check_encoding(encoding)
    name = "utf-8-sig" if lookup(encoding).name == "utf-8" else encoding
    return TextIOWrapper(file, name, errors="surrogateescape", newline="")


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError as error:
        message = f'unknown encoding "{encoding}"; name one such as utf-8, cp1252 or mac-roman'
        raise CuivreError(message) from error


def _encoding_of(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # With no threshold, a text that is all signs and units, such as "39°C", is not taken for noise.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    possible = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in _ENCODINGS if name in possible), None)


def _encoding_of_most(file: IO[bytes]) -> str:
    """The encoding of most lines, so that one damaged row does not decide how all are read."""
    file.seek(0)
    telling = islice((line for line in file if not line.isascii()), _SAMPLE_LINES)
    votes = Counter(map(_encoding_of, telling))
    return max(_ENCODINGS, key=votes.__getitem__)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically, with the line ends that `text` has."""
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path at which to make a file or folder that takes the place of `path` on success.

    A folder replaces a folder with all that it holds, so the caller checks first that it may.
    """
    check_ordinary(path)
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


def check_ordinary(path: Path) -> None:
    """Refuse a pipe or a device, which can be neither read twice nor replaced."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise CuivreError("it is a pipe or a device; name a file or a folder", path)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, closed to others because it may hold patients' words."""
    from platformdirs import user_cache_path

    folder = Path(environ.get("CUIVRE_CACHE") or user_cache_path("cuivre"), name)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
