"""Annotate batches here, or in processes that each load the model once."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Future,
    ProcessPoolExecutor,
    as_completed,
    wait,
)
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from threadpoolctl import threadpool_limits

from cuivre.document import Document
from cuivre.errors import CuivreError
from cuivre.warehouse.outputs import Output

if TYPE_CHECKING:
    from cuivre.model import Model

_BATCHES_AHEAD = 2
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
    notes: list[Document]


def annotate_here(
    batches: Iterable[Batch], task: Task, output: Output, jobs: int
) -> Iterator[tuple[int, bytes]]:
    """Each batch's number and result."""
    model = task.load(jobs)
    with threadpool_limits(jobs):
        yield from (_annotate(model, task, output, batch) for batch in batches)


def annotate_in_workers(
    batches: Iterable[Batch], task: Task, output: Output, workers: int
) -> Iterator[tuple[int, bytes]]:
    """Each batch's number and result as it is finished, so that a long note holds up no other."""
    running: set[Future[tuple[int, bytes]]] = set()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        for batch in batches:
            running.add(pool.submit(_work, task, output, batch))
            if len(running) >= workers * _BATCHES_AHEAD:
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                yield from map(Future.result, finished)
        yield from map(Future.result, as_completed(running))
    except BrokenExecutor as error:
        message = "a worker was killed, perhaps for lack of memory; run again with fewer --jobs"
        raise CuivreError(message) from error
    finally:
        pool.shutdown(cancel_futures=True)


@lru_cache(maxsize=2)
def worker_model(model: Path, terminology: Path | None) -> "Model":
    """The model, loaded once in a worker process for all the batches that it is sent."""
    return Task(model, terminology).load()


def _annotate(model: "Model", task: Task, output: Output, batch: Batch) -> tuple[int, bytes]:
    found = model.pipe(batch.notes, threshold=task.threshold, link=task.link)
    documents = (replace(a, mentions=b.mentions) for a, b in zip(batch.notes, found, strict=True))
    return batch.number, output.encode(documents, model.concept_name)


def _work(task: Task, output: Output, batch: Batch) -> tuple[int, bytes]:
    return _annotate(worker_model(task.model, task.terminology), task, output, batch)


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
