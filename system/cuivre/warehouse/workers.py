"""Annotate batches in order, here or in processes that each load the model once."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cuivre.document import Document
from cuivre.errors import CuivreError
from cuivre.warehouse.outputs import Output

if TYPE_CHECKING:
    from cuivre.model import Model

_BATCHES_AHEAD = 3
"""How many batches wait for each worker: enough to keep it busy, few enough to bound memory."""


@dataclass(frozen=True)
class Task:
    """What to do to every note."""

    model: Path
    terminology: Path | None
    threshold: float | None = None
    link: bool = True

    def load(self, jobs: int = 1) -> "Model":
        from cuivre.model import load

        return load(self.model, terminology=self.terminology, jobs=jobs)


class Batch(NamedTuple):
    number: int
    digest: str
    notes: list[Document]


def annotate_here(
    batches: Iterable[Batch], task: Task, output: Output, jobs: int
) -> Iterator[tuple[Batch, bytes]]:
    model = task.load(jobs)
    return ((batch, _annotate(model, task, output, batch.notes)) for batch in batches)


def annotate_in_workers(
    batches: Iterable[Batch], task: Task, output: Output, workers: int
) -> Iterator[tuple[Batch, bytes]]:
    waiting: deque[tuple[Batch, Future[bytes]]] = deque()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        for batch in batches:
            waiting.append((batch, pool.submit(_work, task, output, batch.notes)))
            while waiting and (waiting[0][1].done() or len(waiting) > workers * _BATCHES_AHEAD):
                oldest, future = waiting.popleft()
                yield oldest, future.result()
        for batch, future in waiting:
            yield batch, future.result()
    except BrokenExecutor as error:
        message = "a worker was killed, perhaps for lack of memory; run again with fewer --jobs"
        raise CuivreError(message) from error
    finally:
        pool.shutdown(cancel_futures=True)


@lru_cache(maxsize=2)
def worker_model(model: Path, terminology: Path | None) -> "Model":
    """The model, loaded once in a worker process for all the batches that it is sent."""
    return Task(model, terminology).load()


def _annotate(model: "Model", task: Task, output: Output, notes: list[Document]) -> bytes:
    documents = model.pipe(notes, threshold=task.threshold, link=task.link)
    return output.encode(list(documents), model.concept_name)


def _work(task: Task, output: Output, notes: list[Document]) -> bytes:
    return _annotate(worker_model(task.model, task.terminology), task, output, notes)


def _start_worker() -> None:
    # NumPy and LightGBM are not loaded yet, and would each start a thread for every core.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
