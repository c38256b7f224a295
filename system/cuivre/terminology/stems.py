"""Reduce words to stems that plurals, spelling variants and Greek or Latin cognates share."""

import re
from functools import lru_cache

from cuivre.text.keys import lookup_key

STEM_BYTES = 24
"""Stems are told apart by this many bytes of UTF-8, so that they fit in fixed-width arrays."""

_SPELLINGS = (
    ("ph", "f"),
    ("th", "t"),
    ("rh", "r"),
    ("ch", "c"),
    ("k", "c"),
    ("y", "i"),
    ("ae", "e"),
    ("oe", "e"),
)
_DOUBLED = re.compile(r"(.)(?=\1)")
_SHORTEST_CHANGED = 4


def words_of(text: str) -> list[str]:
    """The folded words of a name or mention, without its punctuation."""
    return [word for word in lookup_key(text).split() if word.isalnum() or word == "+"]


def stems_of(text: str) -> tuple[bytes, ...]:
    return tuple(map(stem, words_of(text)))


@lru_cache(maxsize=1 << 15)
def stem(word: str) -> bytes:
    """The stem of a folded word: "haemorrhages" gives "hemorag". Codes stay as they are."""
    if len(word) >= _SHORTEST_CHANGED and word.isalpha():
        word = word.removesuffix("s")
        if len(word) > _SHORTEST_CHANGED:
            word = word.removesuffix("e")
            for learned, plain in _SPELLINGS:
                if learned in word:
                    word = word.replace(learned, plain)
            word = _DOUBLED.sub("", word)
    return word.encode(errors="replace")[:STEM_BYTES]
