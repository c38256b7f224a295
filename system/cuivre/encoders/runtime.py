"""Run an exported network on the CPU."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray

T = TypeVar("T")

_PIECES_PER_BATCH = 512


class Runtime:
    """Each batch has one thread and no padding, so `jobs` and batching change no result."""

    def __init__(self, graph: bytes | Path, jobs: int) -> None:
        self._graph = graph
        self._jobs = jobs

    def __reduce__(self) -> tuple[type[Self], tuple[bytes | Path, int]]:
        return type(self), (self._graph, self._jobs)

    def save(self, path: Path) -> None:
        graph = self._graph
        path.write_bytes(graph.read_bytes() if isinstance(graph, Path) else graph)

    def map(
        self,
        items: Sequence[T],
        size: Callable[[T], int],
        inputs: Callable[[list[T]], Mapping[str, NDArray[Any]]],
    ) -> Iterator[tuple[T, NDArray[np.float32]]]:
        """Each item with its row of the output, in batches of items of one `size`."""
        session = self._session

        def run(batch: list[T]) -> Iterator[tuple[T, NDArray[np.float32]]]:
            return zip(batch, session.run(None, inputs(batch))[0], strict=True)

        with ThreadPoolExecutor(self._jobs) as pool:
            for results in pool.map(run, _even_batches(items, size)):
                yield from results

    @cached_property
    def _session(self) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Without this, 8-bit products can overflow on x86 processors that lack VNNI.
        options.add_session_config_entry("session.x64quantprecision", "1")
        return onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])


def _even_batches(items: Sequence[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    by_size = defaultdict(list)
    for item in items:
        by_size[size(item)].append(item)
    for pieces, alike in sorted(by_size.items(), reverse=True):
        count = max(_PIECES_PER_BATCH // pieces, 1)
        for first in range(0, len(alike), count):
            yield alike[first : first + count]
