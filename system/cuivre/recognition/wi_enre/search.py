"""Bidirectional search: forward selection and backward elimination, until they meet."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

Subset = tuple[str, ...]


class Step(NamedTuple):
    """A subset that one of the two searches reached."""

    direction: Literal["forward", "backward"]
    subset: Subset
    score: float


class Search:
    """One label's search. The caller scores the `candidates`, then calls `advance`, until none.

    Both directions move only groups that neither has moved yet, so the forward search never adds
    what the backward one removed, nor the reverse.
    """

    def __init__(self, groups: Sequence[str]) -> None:
        self.steps: list[Step] = []
        self._groups = groups
        self._added: set[str] = set()
        self._removed: set[str] = set()

    @property
    def best(self) -> Step:
        """The best subset on the way; a tie goes to the earliest, and the full set came first."""
        return max(self.steps, key=lambda step: step.score)

    def candidates(self) -> list[Subset]:
        """The subsets that the next step chooses among."""
        return list(self._moves()) if self.steps else [tuple(self._groups)]

    def advance(self, scores: Mapping[Subset, float]) -> None:
        chosen = max(self.candidates(), key=scores.__getitem__)
        is_forward = self._is_forward()
        if self.steps:
            (self._added if is_forward else self._removed).add(self._moves()[chosen])
        self.steps.append(Step("forward" if is_forward else "backward", chosen, scores[chosen]))

    def _is_forward(self) -> bool:
        return len(self.steps) % 2 == 1

    def _moves(self) -> dict[Subset, str]:
        """The subsets within reach, each with the group that is added or removed to reach it."""
        kept = set(self._groups) - self._removed
        start = self._added if self._is_forward() else kept
        return {
            tuple(other for other in self._groups if other in start ^ {group}): group
            for group in self._groups
            if group in kept - self._added
        }
