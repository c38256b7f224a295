"""Score, compare and inspect annotations, whichever system made them."""

from cuivre_eval.measures import Counts
from cuivre_eval.scoring import Scores, score

__all__ = ["Counts", "Scores", "score"]
