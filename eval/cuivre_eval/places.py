"""Find the file and line that a mention was read from, to point at it in a message."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cuivre.document import Mention
from cuivre.errors import CuivreError
from cuivre.formats.sources import Source, composed, corpus_files


class Finding(NamedTuple):
    """Something to say of a document, or of one of its mentions."""

    message: str
    document: str
    mention: Mention | None = None
    concept: str | None = None
    """What the message is about, if that is one of the mention's concepts or its note."""


def located(findings: Iterable[Finding], corpus: Path, encoding: str | None) -> list[CuivreError]:
    """The findings, each with its line of an .ann file; in other formats, with its document."""
    by_document = defaultdict(list)
    for finding in findings:
        by_document[finding.document].append(finding)
    if not by_document:
        return []
    with corpus_files([corpus]) as sources:
        namesakes = defaultdict(list)
        for source in sources:
            if source.suffix == ".ann":
                namesakes[composed(source.name.stem)].append(source)
        return [
            problem
            for name, own in by_document.items()
            for problem in _placed(own, _source_of(composed(name), namesakes), corpus, encoding)
        ]


def _source_of(name: str, namesakes: dict[str, list[Source]]) -> Source | None:
    """A run's file may lie in more folders than its text does, or in fewer."""
    sources = {composed(source.id): source for source in namesakes[name.rpartition("/")[2]]}
    near = (id for id in sources if f"/{id}".endswith(f"/{name}") or name.endswith(f"/{id}"))
    return sources.get(name if name in sources else next(near, name))


def _placed(
    findings: Iterable[Finding], source: Source | None, corpus: Path, encoding: str | None
) -> Iterator[CuivreError]:
    if source is None:
        yield from (CuivreError(f"{f.document}: {f.message}", corpus) for f in findings)
        return
    spans: dict[str | None, int] = {}
    about: dict[str | None, list[tuple[int, str]]] = defaultdict(list)
    for number, line in enumerate(source.lines(encoding), 1):
        match line.split():
            case [name, *_] if name.startswith("T"):
                spans.setdefault(name, number)
            case [_, _, name, *_]:
                about[name].append((number, line))
    for message, _, mention, concept in findings:
        id = mention.id if mention else None
        notes = (number for number, line in about[id] if concept and concept in line)
        yield CuivreError(message, source.path, next(notes, spans.get(id)))
