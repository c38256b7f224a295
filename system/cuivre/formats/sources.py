"""List the files of a corpus, whether it is a folder, a zip archive or one file."""

import gzip
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, cast
from zipfile import ZipFile, ZipInfo

from cuivre.errors import CuivreError
from cuivre.files import decode
from cuivre.formats import archives

_LINE_END = re.compile(r"\r*\n|\r")


@dataclass(frozen=True, slots=True)
class Source:
    """A file of a corpus."""

    name: PurePosixPath
    """Its path inside the corpus."""
    path: Path
    """Where the user would look for it."""
    named: bool = False
    """Whether the user named this very file, so that it may not be passed over."""
    member: tuple[ZipFile, ZipInfo] | None = None

    @property
    def suffix(self) -> str:
        return self._uncompressed.suffix.lower()

    @property
    def id(self) -> str:
        return str(self._uncompressed.with_suffix(""))

    @property
    def _uncompressed(self) -> PurePosixPath:
        return self.name.with_suffix("") if self.name.suffix.lower() == ".gz" else self.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with archives.reading(self.path), ExitStack() as stack:
            file = self.member[0].open(self.member[1]) if self.member else self.path.open("rb")
            stack.enter_context(file)
            if self.name != self._uncompressed:
                file = cast(IO[bytes], stack.enter_context(gzip.open(file)))
            yield file

    def read(self, max_bytes: int = archives.MAX_BYTES) -> bytes:
        blocks, size = [], 0
        with self.open() as file:
            while block := file.read(1 << 16):
                blocks.append(block)
                if (size := size + len(block)) > max_bytes:
                    message = f"it is over the limit of {max_bytes:,} bytes; cut it into several"
                    raise CuivreError(message, self.path)
        return b"".join(blocks)

    def lines(self, encoding: str | None) -> list[str]:
        """Its lines, whatever ends them; a form feed or U+2028 does not."""
        return _LINE_END.split(decode(self.read(), self.path, encoding))


@contextmanager
def corpus_files(paths: Sequence[Path]) -> Iterator[list[Source]]:
    """The visible files under `paths`, in order, each named from the folder that they share."""
    with ExitStack() as stack:
        found: dict[Path, tuple[Path, Source]] = {}
        roots = []
        for path in paths:
            root = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
            if path.is_dir():
                sources = list(_in_folder(path, PurePosixPath(), frozenset()))
            elif not path.exists():
                raise CuivreError("there is no such file or folder", path)
            elif path.suffix.lower() == ".zip":
                root, sources = root.with_suffix(""), _in_archive(path, stack)
            else:
                root, sources = root.parent, _with_companion(path)
            roots.append(root)
            for source in sources:
                found.setdefault(source.path.absolute(), (root, source))
        shared = os.path.commonpath(roots)
        folders = {root: root.relative_to(shared).as_posix() for root in roots}
        yield [replace(source, name=folders[root] / source.name) for root, source in found.values()]


def composed(name: str) -> str:
    """A file name as Linux and Windows spell it; macOS decomposes accents."""
    return unicodedata.normalize("NFC", name)


def _in_folder(folder: Path, name: PurePosixPath, above: frozenset[Path]) -> Iterator[Source]:
    if (real := folder.resolve()) in above:
        return
    with archives.reading(folder), os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if archives.hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _in_folder(folder / entry.name, name / entry.name, above | {real})
        elif entry.is_file() or entry.is_symlink():
            yield Source(name / entry.name, folder / entry.name)


def _in_archive(path: Path, stack: ExitStack) -> list[Source]:
    with archives.reading(path):
        opened = stack.enter_context(ZipFile(path))
    members = archives.members(opened, path)
    # Zipping a folder puts everything under the folder's name, which is no part of an id.
    tops = {name.parts[0] if name.parent.parts else "" for name in members}
    top = tops.pop() if len(tops) == 1 else ""
    return [
        Source(name.relative_to(top), path / name, member=(opened, members[name]))
        for name in sorted(members)
    ]


def _with_companion(path: Path) -> list[Source]:
    """The file, and the other half of its brat pair if it has one."""
    sources = [Source(PurePosixPath(path.name), path, named=True)]
    if other := {".txt": ".ann", ".ann": ".txt"}.get(path.suffix.lower()):
        spellings = (path.with_suffix(suffix) for suffix in (other, other.upper()))
        if companion := next(filter(Path.is_file, spellings), None):
            sources.append(Source(PurePosixPath(companion.name), companion))
    return sources
