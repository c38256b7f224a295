"""What every format's reader is given: the user's options, and somewhere to report."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NoReturn

from cuivre.document import Mention
from cuivre.errors import CuivreError
from cuivre.formats.alignment import align, misfit
from cuivre.formats.sources import composed

OnProblem = Callable[[CuivreError], None]

_log = logging.getLogger(__name__)


def stop(problem: CuivreError) -> NoReturn:
    raise problem


@dataclass
class Reader:
    format: str | None = None
    encoding: str | None = None
    on_problem: OnProblem = stop
    """Called with each problem; if it returns, reading goes on without the line or file."""
    texts_only: bool = False
    """Whether the annotations that come with the texts are of no interest."""
    id_column: str | None = None
    text_column: str | None = None
    problems: int = 0
    _realigned: dict[str, dict[Path, None]] = field(default_factory=dict)

    def problem(self, message: str, path: Path, line: int | None = None) -> None:
        self.report(CuivreError(message, path, line))

    def report(self, problem: CuivreError) -> None:
        self.problems += 1
        self.on_problem(problem)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Make an error that ends the reading of one file a problem like the others."""
        try:
            yield
        except CuivreError as error:
            self.report(error)

    def place(
        self, text: str, claimed: Sequence[tuple[int | None, Mention]], path: Path
    ) -> tuple[Mention, ...]:
        """Those of a file's (line, mention) pairs that fit the text; the others are problems."""
        if self.texts_only:
            return ()
        placed, cause = align(text, [mention for _, mention in claimed])
        if cause:
            self._realigned.setdefault(cause, {})[path] = None
        for (line, mention), fitted in zip(claimed, placed, strict=True):
            if fitted is None:
                self.problem(misfit(text, mention), path, line)
        return tuple(map(_with_composed_label, filter(None, placed)))

    def report_realigned(self) -> None:
        for cause, paths in self._realigned.items():
            first = next(iter(paths))
            files = first if len(paths) == 1 else f"{len(paths)} files, such as {first}"
            _log.warning("realigned the offsets of %s: they were counted %s", files, cause)


def _with_composed_label(mention: Mention) -> Mention:
    return mention if mention.label.isascii() else replace(mention, label=composed(mention.label))
