"""The error that Cuivre raises when the user can put things right."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from os import PathLike


class CuivreError(Exception):
    """Bad input, or a missing extra, model or service. Prints as `path:line: message`."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        super().__init__(message, path, line)
        self.message = message
        self.path = path
        self.line = line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and offer the nearest one or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(name, choices, n=1):
        return f'unknown {kind} "{name}"; did you mean "{nearest[0]}"?'
    return f'unknown {kind} "{name}"; choose from {", ".join(choices)}'


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into the command that installs the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise CuivreError(
            f"{purpose} needs {error.name}, which is not installed; "
            f'run pip install ".[{extra}]" in a clone of Cuivre'
        ) from error
