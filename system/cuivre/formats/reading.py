"""Read corpora and runs in whichever format they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from cuivre.document import Document
from cuivre.errors import CuivreError
from cuivre.files import decode
from cuivre.formats import brat, mantra
from cuivre.formats.detection import COLLECTIONS, check_format, format_of
from cuivre.formats.reader import OnProblem, Reader, stop
from cuivre.formats.sources import Source, composed, corpus_files


def read(
    *paths: str | PathLike[str],
    format: str | None = None,
    encoding: str | None = None,
    relabel: Mapping[str, str] | None = None,
    on_problem: OnProblem | None = None,
) -> list[Document]:
    """Read the documents in folders, files or zip archives.

    `relabel` renames labels: "" drops one, and the key "*" stands for every other.
    With `on_problem`, a bad line or file is passed to it and left out, instead of being raised.
    """
    reader = Reader(encoding, on_problem or stop)
    documents = list(stream([Path(path) for path in paths], format, reader))
    return [relabelled(document, relabel) for document in documents] if relabel else documents


def read_run(
    path: str | PathLike[str],
    gold: Sequence[Document],
    *,
    format: str | None = None,
    encoding: str | None = None,
    relabel: Mapping[str, str] | None = None,
    on_problem: OnProblem | None = None,
) -> list[Document]:
    """Read a run as one document for each of `gold`'s, with its id and text, in its order.

    A document that the run leaves out has `annotated=False`.
    """
    reader = Reader(encoding, on_problem or stop)
    answers = _Answers(gold, reader)
    with corpus_files([Path(path)]) as sources:
        files = _by_format(sources, format, reader)
        for source, kind in files:
            try:
                if kind in COLLECTIONS:
                    for document in _unique(COLLECTIONS[kind].read(source, reader)):
                        answers.borrow(document, source.path)
                elif source.suffix == ".ann" and (asked := answers.claim(source.id, source.path)):
                    answers.found[asked.id] = _brat(asked.id, asked.text, source, format, reader)
            except CuivreError as error:
                reader.on_problem(error)
    if not answers.claimed and on_problem is None:
        raise CuivreError("the run has no annotation file", path)
    reader.report_realigned()
    run = (answers.found.get(d.id, Document(d.id, d.text, annotated=False)) for d in gold)
    return [relabelled(document, relabel) for document in run] if relabel else list(run)


def stream(paths: Sequence[Path], format: str | None, reader: Reader) -> Iterator[Document]:
    """The documents under `paths`, one at a time."""
    if not paths:
        raise CuivreError("name at least one folder or file to read")
    with corpus_files(paths) as sources:
        files = _by_format(sources, format, reader)
        for path in paths:
            if not any(source.path.is_relative_to(path) for source, _ in files):
                reader.problem("it holds no .txt file, nor a corpus in another format", path)
        yield from _unique(_documents(files, format, reader))
    reader.report_realigned()


def relabelled(document: Document, labels: Mapping[str, str]) -> Document:
    new = [(m, labels.get(m.label, labels.get("*", m.label))) for m in document.mentions]
    extras = dict(document.extras)
    if "brat" in extras:
        extras["brat"] = brat.without(extras["brat"], (m.id or "" for m, to in new if not to))
    mentions = tuple(replace(mention, label=label) for mention, label in new if label)
    return replace(document, mentions=mentions, extras=extras)


def _by_format(
    sources: Sequence[Source], format: str | None, reader: Reader
) -> list[tuple[Source, str]]:
    check_format(format)
    brat_folders = {source.name.parent for source in sources if source.suffix == ".ann"}
    files = []
    for source in sources:
        try:
            if kind := format_of(source, format, source.name.parent in brat_folders):
                files.append((source, kind))
        except CuivreError as error:
            reader.on_problem(error)
    return files


def _documents(
    files: Sequence[tuple[Source, str]], format: str | None, reader: Reader
) -> Iterator[Document]:
    standoff = {composed(s.id): s for s, kind in files if s.suffix == ".ann"}
    texts = {composed(s.id) for s, kind in files if kind == "brat" and s.suffix != ".ann"}
    for source, kind in files:
        try:
            if kind in COLLECTIONS:
                folder = f"{source.id}/" if len(files) > 1 else ""
                for document in COLLECTIONS[kind].read(source, reader):
                    yield replace(document, id=folder + document.id)
            elif source.suffix != ".ann":
                text = decode(source.read(), source.path, reader.encoding, keep_bom=True)
                if annotations := standoff.get(composed(source.id)):
                    yield _brat(source.id, text, annotations, format, reader)
                else:
                    yield Document(source.id, text, annotated=False)
            elif composed(source.id) not in texts:
                raise CuivreError(f"its text, {source.path.stem}.txt, is missing", source.path)
        except CuivreError as error:
            reader.on_problem(error)


def _brat(name: str, text: str, source: Source, format: str | None, reader: Reader) -> Document:
    document = brat.parse(name, text, source.lines(reader.encoding), source.path, reader)
    if format == "mantra" or (format is None and mantra.detect(document)):
        return mantra.translate(document)
    return document


def _unique(documents: Iterable[Document]) -> Iterator[Document]:
    """Number the repeats of an id, as NCBI Disease has one."""
    seen: Counter[str] = Counter()
    for document in documents:
        seen[document.id] += 1
        repeat = seen[document.id]
        yield document if repeat == 1 else replace(document, id=f"{document.id}~{repeat}")


class _Answers:
    """Match a run's documents to the gold's, though either may sit in further folders."""

    def __init__(self, gold: Sequence[Document], reader: Reader) -> None:
        self.found: dict[str, Document] = {}
        self.claimed: dict[str, Path] = {}
        self._reader = reader
        self._by_id = {composed(document.id): document for document in gold}
        self._by_file: dict[str, list[str]] = defaultdict(list)
        for name in self._by_id:
            self._by_file[name.rpartition("/")[2]].append(name)

    def claim(self, name: str, path: Path) -> Document | None:
        name = composed(name)
        matches = [name] if name in self._by_id else self._nested(name)
        if len(matches) != 1:
            fault = f"could be {' or '.join(matches[:2])}" if matches else "is not a text"
            self._reader.problem(f'"{name}" {fault} of the gold; are the folders the same?', path)
            return None
        asked = self._by_id[matches[0]]
        if asked.id in self.claimed:
            self._reader.problem(f'{self.claimed[asked.id]} also answers "{asked.id}"', path)
            return None
        self.claimed[asked.id] = path
        return asked

    def borrow(self, document: Document, path: Path) -> None:
        """Move the mentions of a document that came with its own text onto the gold's."""
        if asked := self.claim(document.id, path):
            mentions = self._reader.place(asked.text, [(None, m) for m in document.mentions], path)
            self.found[asked.id] = replace(
                document, id=asked.id, text=asked.text, mentions=mentions
            )

    def _nested(self, name: str) -> list[str]:
        namesakes = self._by_file.get(name.rpartition("/")[2], [])
        return [n for n in namesakes if n.endswith(f"/{name}") or name.endswith(f"/{n}")]
