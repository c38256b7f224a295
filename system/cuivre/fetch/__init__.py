"""Get public corpora and terminologies, once, into the user's cache."""

from cuivre.fetch.downloads import Fetcher, corpus

__all__ = ["Fetcher", "corpus"]
