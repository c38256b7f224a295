"""Show on standard error how far a long job has come."""

import logging
import sys
from collections.abc import Iterable, Iterator
from datetime import timedelta
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 30


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar on a terminal, or an occasional line in a log.

    It is silent unless the `cuivre` logger shows INFO, as the command line makes it do.
    """
    if not _log.isEnabledFor(logging.INFO):
        yield from items
    elif sys.stderr.isatty():
        from rich import console, progress

        stderr = console.Console(stderr=True)
        yield from progress.track(items, description, total, console=stderr, transient=True)
    else:
        began = shown = monotonic()
        for done, item in enumerate(items, 1):
            yield item
            if monotonic() - shown >= _SECONDS_BETWEEN_LINES:
                shown = monotonic()
                if total:
                    left = timedelta(seconds=round((shown - began) / done * (total - done)))
                    _log.info("%s: %d of %d, %s left", description, done, total, left)
                else:
                    _log.info("%s: %d done", description, done)
