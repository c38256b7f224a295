"""Lay many texts end to end, so that each step of recognition is one pass over arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from cuivre.arrays import Floats, Ints, ragged
from cuivre.recognition.fast.hashing import Hashes, combine, hash_strings, sums
from cuivre.recognition.fast.words import Speller, Words
from cuivre.recognition.spans import ScoredSpans
from cuivre.text.abbreviations import definitions
from cuivre.text.tokens import Tokens

LONGEST_SENTENCE = 300
SECTION = 20_000
"""The most tokens that count as one document's context; it bounds memory on a long text."""


class Batch:
    """Columns with a row for each token. Word 0 is the empty word beyond a sentence's edge."""

    def __init__(self, texts: Sequence[Tokens], speller: Speller) -> None:
        self.texts = texts
        spellings = list(chain.from_iterable(text.words for text in texts))
        number = {word: i for i, word in enumerate(dict.fromkeys(["", *spellings]))}
        self.words = Words(list(number), speller)
        self.word = np.fromiter(map(number.__getitem__, spellings), np.int64, len(spellings))
        sizes = np.array([len(text) for text in texts])
        self.offsets = np.concatenate([[0], sizes.cumsum()])
        self.document = np.repeat(np.arange(len(texts)), sizes)
        firsts = np.concatenate([text.bounds[:-1] for text in texts])
        firsts += np.repeat(self.offsets[:-1], [len(text.bounds) - 1 for text in texts])
        self.sentence_sizes = np.diff(firsts, append=len(spellings))
        self.sentence, self.before = ragged(self.sentence_sizes)
        self.after = self.sentence_sizes[self.sentence] - self.before - 1
        """How many tokens of its sentence come after each token."""

    def __len__(self) -> int:
        return len(self.word)

    def neighbour(self, distance: int) -> Ints:
        """The word that far to the right of each token, or to its left if negative."""
        room = self.after if distance > 0 else self.before
        return np.where(room >= abs(distance), np.roll(self.word, -distance), 0)

    def string(self, spans: ScoredSpans) -> Hashes:
        """A hash of each span's keys."""
        _, rank, token = spans.tokens()
        return sums(combine(self.words.key[self.word[token]], rank), spans.size)

    def signature(self, spans: ScoredSpans) -> Hashes:
        """A hash of each span's stems that ignores their order, stop words and signs."""
        return sums(self.words.meaning[self.word[spans.tokens()[2]]], spans.size)

    def phrases(self, hashes: Hashes, longest: int) -> Iterator[tuple[Ints, Ints, Hashes]]:
        """The first, stop and sum of every run of words that have a hash, or no content."""
        content = self.words.is_content[self.word]
        usable = ~content | (hashes != 0)
        first = np.flatnonzero(content & usable)
        total = hashes[first]
        for size in range(1, longest + 1):
            whole = content[first + size - 1]
            yield first[whole], first[whole] + size, total[whole]
            going_on = self.after[first] >= size
            going_on[going_on] = usable[first[going_on] + size]
            first = first[going_on]
            total = total[going_on] + hashes[first + size]

    def occurrences(self, patterns: ScoredSpans) -> tuple[Ints, Ints]:
        """Where each span's keys recur in its document: the span, and the first token."""
        kin = self.kin
        order = kin.argsort(kind="stable")
        counts = np.bincount(kin)
        pattern, rank = ragged(counts[kin[patterns.first]])
        first = order[(counts.cumsum() - counts)[kin[patterns.first]][pattern] + rank]
        fits = self.after[first] >= patterns.size[pattern] - 1
        pattern, first = pattern[fits], first[fits]
        found = ScoredSpans.continuous(first, first + patterns.size[pattern], pattern)
        same = self.string(found) == self.string(patterns)[pattern]
        return pattern[same], first[same]

    @cached_property
    def kin(self) -> Ints:
        """A number shared by the tokens of one document that have one key."""
        key = np.unique(self.words.key, return_inverse=True)[1][self.word]
        return np.unique(self.document * len(self.words) + key, return_inverse=True)[1]

    @cached_property
    def repeats(self) -> Ints:
        """How often each token's key occurs in its document."""
        return np.bincount(self.kin)[self.kin]

    @cached_property
    def capitalised(self) -> Floats:
        """The share of a key's occurrences, past a sentence's start, that take a capital; or -1."""
        inside = self.before > 0
        seen = np.bincount(self.kin, inside)
        capitals = np.bincount(self.kin, inside & self.words.is_capitalised[self.word])
        return np.where(seen > 0, capitals / np.maximum(seen, 1), -1)[self.kin]

    @cached_property
    def glued(self) -> Ints:
        """1 where a token touches the one before it."""
        starts = np.concatenate([text.starts for text in self.texts])
        ends = np.concatenate([text.ends for text in self.texts])
        return ((starts == np.roll(ends, 1)) & (self.before > 0)).astype(np.int64)

    @cached_property
    def pos(self) -> Hashes | None:
        if self.texts[0].pos is None:
            return None
        return hash_strings([tag for text in self.texts for tag in text.pos or ()])

    @cached_property
    def abbreviations(self) -> tuple[ScoredSpans, ScoredSpans]:
        """Each use of a short form that its document defines, and the long form that it means."""
        edges = []
        for text, offset in zip(self.texts, self.offsets.tolist(), strict=False):
            if "(" not in text.words:
                continue
            origin = text.starts.item(0)
            for definition in definitions(text.text[origin : text.ends[-1]]):
                for start, end in (definition.short, definition.long):
                    first = text.ends.searchsorted(origin + start, side="right")
                    edges += [offset + first, offset + text.starts.searchsorted(origin + end)]
        table = np.array(edges, np.int64).reshape(-1, 4).T
        short = ScoredSpans.continuous(table[0], table[1], table[0] * 0)
        long = ScoredSpans.continuous(table[2], table[3], table[0] * 0)
        name = combine(self.string(short), self.document[short.first])
        once = np.unique(name, return_index=True)[1]
        short, long = short[once], long[once]
        pattern, first = self.occurrences(short)
        same_case = self.word[first] == self.word[short.first[pattern]]
        pattern, first = pattern[same_case], first[same_case]
        return short[pattern].shifted(first - short.first[pattern]), long[pattern]


def sections(tokens: Tokens) -> Iterator[tuple[int, Tokens]]:
    """Cut a long text into sections of bounded sentences, each with its first token's index."""
    if len(tokens) <= LONGEST_SENTENCE:
        yield 0, tokens
        return
    cuts = [
        cut
        for sentence in np.flatnonzero(np.diff(tokens.bounds) > LONGEST_SENTENCE)
        for cut in _cuts(tokens, *tokens.bounds[sentence : sentence + 2])
    ]
    tokens = replace(tokens, bounds=np.union1d(tokens.bounds, np.array(cuts, np.int64)))
    marks = np.linspace(0, len(tokens), -(-len(tokens) // SECTION) + 1)
    for first, stop in pairwise(tokens.bounds.searchsorted(marks).tolist()):
        yield tokens.bounds.item(first), tokens.part(first, stop)


def _cuts(tokens: Tokens, first: int, stop: int) -> Iterator[int]:
    """Cut an endless sentence after its shortest tokens: signs and stop words, not names."""
    while stop - first > LONGEST_SENTENCE:
        window = slice(first + LONGEST_SENTENCE // 2, first + LONGEST_SENTENCE)
        first = window.start + int((tokens.ends[window] - tokens.starts[window]).argmin()) + 1
        yield first
