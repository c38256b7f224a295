"""Score, compare and inspect annotations, whichever system made them."""
