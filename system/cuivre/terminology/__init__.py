"""Read terminologies into one on-disk index, and look names up in it."""

from cuivre.terminology.index import Name, Terminology

__all__ = ["Name", "Terminology"]
