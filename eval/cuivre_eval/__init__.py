"""Score, compare and inspect annotations, whichever system made them."""

from importlib import import_module
from typing import TYPE_CHECKING

from cuivre_eval.measures import Counts
from cuivre_eval.scoring import Scores, score

if TYPE_CHECKING:
    from cuivre_eval.reporting import report
    from cuivre_eval.significance import Comparison, compare

__all__ = ["Comparison", "Counts", "Scores", "compare", "report", "score"]

# Imported on first use, so that scoring does not wait for NumPy.
_HOMES = {"Comparison": "significance", "compare": "significance", "report": "reporting"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'cuivre_eval' has no attribute {name!r}")
        return getattr(import_module(f"cuivre_eval.{_HOMES[name]}"), name)
