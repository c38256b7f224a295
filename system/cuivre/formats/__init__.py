"""Read and write annotated corpora, one module a format."""

from cuivre.formats.reading import read, read_run
from cuivre.formats.writing import write

__all__ = ["read", "read_run", "write"]
