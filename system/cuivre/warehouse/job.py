"""Run a job: count the notes, annotate the batches that the journal lacks, write the output."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from joblib import cpu_count

from cuivre.document import Document
from cuivre.errors import CuivreError
from cuivre.formats.reader import Reader
from cuivre.formats.reading import stream, unique
from cuivre.formats.writing import names_a_file
from cuivre.manifest import read_manifest
from cuivre.model import MAX_CHARACTERS
from cuivre.progress import track
from cuivre.version import __version__
from cuivre.warehouse.journal import Journal, journal_at
from cuivre.warehouse.outputs import Output
from cuivre.warehouse.workers import Batch, Task, annotate_here, annotate_in_workers

_log = logging.getLogger(__name__)

_BATCH_CHARACTERS = 100_000
_BATCH_NOTES = 1000
_BATCHES_FOR_A_WORKER = 4
"""With fewer, starting a worker takes longer than it saves."""


class Summary(NamedTuple):
    notes: int
    problems: int
    lost: dict[str, int]


def annotate(
    task: Task, inputs: Sequence[Path], reader: Reader, output: Output, jobs: int | None
) -> Summary:
    """Annotate every note that can be read; the others go to the reader's `on_problem`."""
    jobs = jobs or cpu_count()
    settings = (task.threshold, task.link, output.is_table, __version__)
    identity = repr((read_manifest(task.model), *settings))
    place = output.path.resolve()
    # A first pass reports every bad note at once, and tells how long the job will be.
    sizes = [len(batch) for batch in _batches(_notes(inputs, reader, output))]
    if not sizes:
        return Summary(0, reader.problems, {})
    quiet = replace(reader, on_problem=lambda problem: None)
    with journal_at(place.with_name(f"{place.name}.unfinished")) as journal:
        if done := len(journal):
            _log.info("resuming a job that had finished %d batches", done)
        batches = _missing(_batches(_notes(inputs, quiet, output)), sizes, identity, journal)
        left = max(len(sizes) - done, 1)
        if (workers := min(jobs, left // _BATCHES_FOR_A_WORKER)) > 1:
            results = annotate_in_workers(batches, task, output, workers)
        else:
            results = annotate_here(batches, task, output, jobs)
        for batch, result in track(results, "annotating batches of notes", left):
            journal.record(batch.number, batch.digest, result)
        lost = output.finish(journal.results(len(sizes)))
    return Summary(sum(sizes), reader.problems, lost)


def _notes(inputs: Sequence[Path], reader: Reader, output: Output) -> Iterator[Document]:
    place = output.path.resolve()
    inside_an_input = any(path.resolve() in place.parents for path in inputs)
    notes = stream(inputs, reader, skip=place if inside_an_input else None)
    for note in notes if output.is_table else unique(notes):
        if len(note.text) > MAX_CHARACTERS:
            excess = f"{len(note.text):,} characters and the limit is {MAX_CHARACTERS:,}"
            reader.report(CuivreError(f"the text has {excess}; cut it into several", note.id))
        elif output.format == "brat" and not names_a_file(note.id):
            reader.report(CuivreError(f'the id "{note.id}" cannot name a file inside a folder'))
        else:
            yield Document(note.id, note.text)


def _batches(notes: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for note in notes:
        batch.append(note)
        size += len(note.text)
        if size >= _BATCH_CHARACTERS or len(batch) == _BATCH_NOTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _missing(
    batches: Iterable[list[Document]], sizes: Sequence[int], identity: str, journal: Journal
) -> Iterator[Batch]:
    """The batches that the journal does not hold for these very notes, model and options."""
    for number, (notes, size) in enumerate(zip_longest(batches, sizes)):
        if notes is None or len(notes) != size:
            raise CuivreError("the input changed while it was being annotated; run again")
        digest = hashlib.sha256(identity.encode())
        for note in notes:
            digest.update(f"{note.id!r}{len(note.text)}:{note.text}".encode())
        if not journal.holds(number, digest.hexdigest()):
            yield Batch(number, digest.hexdigest(), notes)
