"""Digest a terminology into hash tables that say which labels a phrase or word has there.

A name is reduced to the sum of its stems' hashes, which ignores word order and stop words. A phrase
is looked up as it stands, which also finds English cognates, and translated word by word.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from cuivre.arrays import Floats, Ints
from cuivre.recognition.fast.batch import Batch
from cuivre.recognition.fast.hashing import Hashes, Table, sums
from cuivre.recognition.fast.words import Speller, Words
from cuivre.recognition.spans import ScoredSpans
from cuivre.text.keys import lookup_key

if TYPE_CHECKING:
    from cuivre.terminology import Terminology

MOST_LABELS = 16
NATIVE, FOREIGN = range(2)
_LONGEST_PHRASE = 8
_CHUNK = 200_000


class Reading(NamedTuple):
    """What a batch's words and phrases are, outside the training data."""

    matches: list[ScoredSpans]
    """Native names, English cognates, and translations; labelled as in the terminology."""
    whole: Floats
    """By (word, label): whether the word, or a translation of it, is a name."""
    share: Floats
    """By (word, label): the share of the label among the names that hold the word."""
    affix: Floats
    """By (word, label): the same for words that begin or end alike."""
    traits: Floats
    """By word: how many names hold it, and whether it has a translation."""
    translation: Hashes
    vectors: Floats

    @property
    def word_evidence(self) -> Floats:
        return np.hstack([self.whole, self.share, self.affix, self.traits])


@dataclass(frozen=True, eq=False)
class Lexicon:
    names: Table
    """By signature: a bit for each label, among native names and among English ones."""
    stems: Table
    """By stem: the weight of the names of each label that hold it."""
    affixes: Table
    translations: Table
    """By stem: the two English stems that names use most."""

    @classmethod
    def build(cls, terminology: "Terminology | None", language: str, speller: Speller) -> Self:
        labels = _commonest_labels(terminology)
        names = (
            name
            for name in (terminology.names() if terminology else ())
            if name.label in labels and name.language in (language, "en", "")
        )
        signatures, bits, words_seen = [], [], {}
        stem_rows = []
        while chunk := list(islice(names, _CHUNK)):
            words, word, sizes = _split((name.text for name in chunk), speller)
            label = np.array([labels[name.label] for name in chunk])
            foreign = np.array([name.language not in (language, "") for name in chunk])
            signatures.append(sums(words.meaning[word], sizes))
            bits.append(1 << (label + MOST_LABELS * foreign))
            name = np.repeat(np.arange(len(chunk)), sizes)
            content = words.is_content[word]
            weight = 1 / np.maximum(np.bincount(name, content), 1) ** 2
            cell = (word * len(labels) + label[name])[content]
            counts = np.bincount(cell, weight[name][content], len(words) * len(labels))
            stem_rows.append((words.stem, words.prefix(5), words.suffix(4), counts.reshape(-1, len(labels))))
        width = max(len(labels), 1)
        none = np.zeros(0, np.uint64)
        stem, prefix, suffix, counts = map(np.concatenate, zip((none, none, none, np.zeros((0, width))), *stem_rows, strict=True))
        stems = _added(stem, counts)
        shares = _shares(counts, counts.sum(axis=0), 1e-9)
        affixes = _added(np.concatenate([prefix, suffix]), np.vstack([shares, shares]))
        signature = np.concatenate([none, *signatures])
        bit = np.concatenate([np.zeros(0, np.int64), *bits])
        table = _ored(signature, bit)

        pairs = list(terminology.word_pairs(language)) if terminology else []
        sides = []
        for side in (0, 1):
            words, word, sizes = _split((pair[side] for pair in pairs), speller)
            name = np.repeat(np.arange(len(pairs)), sizes)
            sides.append((sums(words.meaning[word], sizes), np.bincount(name, words.is_content[word], len(pairs))))
        (source, source_size), (target, target_size) = sides
        through = (table[target][:, 0] >> MOST_LABELS << MOST_LABELS) 
        table = _ored(np.concatenate([signature, source[through > 0]]), np.concatenate([bit, through[through > 0]]))
        single = (source_size == 1) & (target_size == 1)
        return cls(table, stems, affixes, _best_two(source[single], target[single], stems))

    @property
    def labels(self) -> int:
        return int(self.stems.values.shape[1])

    def read(self, batch: Batch, vectors: Floats) -> Reading:
        words = batch.words
        translations = self.translations[words.stem] * words.is_content[:, None]
        own = self.stems[words.meaning]
        translated = self.stems[translations[:, 0]]
        counts = own + translated
        bits = self.names[words.meaning][:, 0] * words.is_content
        whole = self._unpack(bits | bits >> MOST_LABELS)
        totals = self._totals
        affix = _shares(self.affixes[words.prefix(5)], None, 2) + _shares(self.affixes[words.suffix(4)], None, 2)
        affix *= words.is_content[:, None] & (affix > 0.1)
        traits = np.column_stack([np.log1p(counts.sum(axis=1)) / 4, own.any(axis=1), translations[:, 0] > 0])
        share = _shares(counts, totals, 0.0005)
        share *= share > 0.05

        as_written = words.meaning * own.any(axis=1)
        native, foreign = self._matches(batch, words.meaning[batch.word])
        best = np.where(translated.any(axis=1), translations[:, 0], as_written)
        other = np.where(as_written > 0, as_written, best)
        through = [self._matches(batch, hashes[batch.word])[FOREIGN] for hashes in (best, other) ] if len(self.translations.keys) else []
        matches = [native, foreign, ScoredSpans.joined(through).distinct()]
        return Reading(matches, whole, share, affix / 2, traits, translations[:, 0], vectors)

    @property
    def _totals(self) -> Floats:
        return self.stems.values.sum(axis=0)

    def _matches(self, batch: Batch, hashes: Hashes) -> list[ScoredSpans]:
        phrases = batch.phrases(hashes * bool(len(self.names.keys)), _LONGEST_PHRASE)
        first, stop, signature = map(np.concatenate, zip(*phrases, strict=True))
        bits = self.names[signature][:, 0]
        first, stop, bits = first[bits > 0], stop[bits > 0], bits[bits > 0]
        found = (np.nonzero(self._unpack(bits >> MOST_LABELS * kind)) for kind in (NATIVE, FOREIGN))
        return [ScoredSpans.continuous(first[row], stop[row], label) for row, label in found]

    def _unpack(self, bits: Ints) -> Floats:
        return (bits[:, None] >> np.arange(self.labels) & 1).astype(np.float32)


def _commonest_labels(terminology: "Terminology | None") -> dict[str, int]:
    counts = Counter(name.label for name in terminology.names()) if terminology else Counter()
    return {label: i for i, label in enumerate(sorted(l for l, _ in counts.most_common(MOST_LABELS)))}


def _split(names: Iterable[str], speller: Speller) -> tuple[Words, Ints, Ints]:
    """The names' distinct words, the word of each token, and each name's number of tokens."""
    keys = [lookup_key(name).replace(" '", "'").split() for name in names]
    tokens = list(chain.from_iterable(keys))
    number = {word: i for i, word in enumerate(dict.fromkeys(["", *tokens]))}
    word = np.fromiter(map(number.__getitem__, tokens), np.int64, len(tokens))
    return Words(list(number), speller), word, np.fromiter(map(len, keys), np.int64, len(keys))


def _added(keys: Hashes, rows: Floats) -> Table:
    row, column = np.nonzero(rows)
    return Table.tally(keys[row], column, rows.shape[1], rows[row, column])


def _ored(keys: Hashes, bits: Ints) -> Table:
    distinct, row = np.unique(keys, return_inverse=True)
    values = np.zeros(len(distinct) + 1, np.uint32)
    np.bitwise_or.at(values, row, bits.astype(np.uint32))
    return Table(distinct, values[:, None])


def _shares(counts: Floats, totals: Floats | None, doubt: float) -> Floats:
    """Each label's share of a row, once large labels are scaled down towards the small ones."""
    if totals is not None:
        counts = counts / np.sqrt(np.maximum(totals, 1))
    return counts / (counts.sum(axis=1, keepdims=True) + doubt)


def _best_two(source: Hashes, target: Hashes, stems: Table) -> Table:
    order = np.lexsort((target, -stems[target].sum(axis=1), source))
    keys, first = np.unique(source[order], return_index=True)
    return Table(keys, np.append(target[order][first], np.uint64(0))[:, None])
