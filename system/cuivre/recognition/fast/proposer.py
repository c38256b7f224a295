"""Propose spans generously, each with the evidence on which the ranker will judge it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cuivre.arrays import Floats
from cuivre.recognition.fast.batch import Batch
from cuivre.recognition.fast.evidence import Evidence
from cuivre.recognition.fast.hashing import combine
from cuivre.recognition.fast.lexicon import Reading
from cuivre.recognition.fast.memory import Memory
from cuivre.recognition.fast.tagger import Tagger, layer_tags
from cuivre.recognition.fast.token_features import P, TokenFeatures
from cuivre.recognition.spans import ScoredSpans


@dataclass(frozen=True, eq=False)
class Proposer:
    tagger: Tagger
    memory: Memory
    kinship: Floats
    """By (terminology label, our label): how often a match of one is a mention of the other."""

    @classmethod
    def train(cls, batch, reading, gold, group, labels, layers, epochs, seed) -> Self:
        P['_group'] = group
        tags = layer_tags(gold, batch, labels, layers)
        tagger = Tagger.train(batch, TokenFeatures(batch, reading), tags, labels, epochs, seed)
        matches = ScoredSpans.joined(reading.matches).distinct()
        matches = matches[np.unique(combine(batch.string(matches), matches.label), return_index=True)[1]]
        kinship = np.zeros((reading.whole.shape[1] * bool(len(matches)), labels))
        for label in range(labels):
            right = replace(matches, label=np.full(len(matches), label)).probability_in(gold)
            kinship[:, label] = np.bincount(matches.label, right, len(kinship))
        kinship /= kinship.sum(axis=1, keepdims=True) + 1
        return cls(tagger, Memory.learn(batch, gold, group, labels), kinship)

    def propose(self, batch: Batch, reading: Reading) -> Evidence:
        tagging = self.tagger.tag(batch, TokenFeatures(batch, reading))
        tagged = ScoredSpans.joined(tagging.spans)
        likely = tagged[tagged.probability >= P.get("likely", .2)].distinct()
        matches = ScoredSpans.joined(reading.matches)
        if len(self.kinship):
            matches = replace(matches, label=self.kinship.argmax(axis=1)[matches.label])
        sources = [
            tagged[tagged.probability >= P.get("floor", 0.015)],
            self.memory.recall(batch),
            matches[: len(matches) * bool(len(self.kinship))],
            _repeats(batch, likely),
            _abbreviations(batch, likely),
        ]
        if len(tagging.spans) > 1:
            sources.append(_parts(batch, likely))
            if P.get("gaps", 1):
                sources.append(_coordinated(batch, likely))
        spans = ScoredSpans.joined(sources).distinct()
        return Evidence(spans, batch, tagging, self.memory, reading, self.kinship)


def _repeats(batch: Batch, likely: ScoredSpans) -> ScoredSpans:
    """The other occurrences, in its document, of each likely span."""
    name = combine(combine(batch.string(likely), likely.label), batch.document[likely.first])
    likely = likely[np.unique(name, return_index=True)[1]]
    pattern, first = batch.occurrences(likely)
    return likely[pattern].shifted(first - likely.first[pattern])


def _abbreviations(batch: Batch, likely: ScoredSpans) -> ScoredSpans:
    """Short and long forms, under the label of a likely span that ends where either does."""
    short, long = batch.abbreviations
    label = np.full(len(batch) + 1, -1)
    order = likely.probability.argsort(kind="stable")
    label[likely.stop[order]] = likely.label[order]
    found = ScoredSpans.joined(
        [replace(short, label=label[long.stop]), replace(long, label=label[short.stop]), replace(long, label=label[long.stop])]
    )
    return found[found.label >= 0]


def _parts(batch: Batch, likely: ScoredSpans) -> ScoredSpans:
    """What comes before and after each inner edge of a likely span."""
    span, rank, token = likely.tokens()
    span, cut = span[rank > 0], token[rank > 0]
    heads = replace(likely[span], stop=cut)
    tails = replace(likely[span], first=cut)
    parts = ScoredSpans.joined([heads, tails])
    content = batch.words.is_content[batch.word]
    return parts[content[parts.first] & content[parts.stop - 1]]


def _coordinated(batch: Batch, likely: ScoredSpans) -> ScoredSpans:
    """A span's first word with the word after a comma or conjunction: "a b, c" gives "a c"."""
    words, last = batch.words, likely.stop - 1
    listed = words.is_separator[batch.neighbour(1)[last]] & words.is_content[batch.neighbour(2)[last]]
    spans = likely[listed & (likely.size > 1)]
    return replace(spans, gap_first=spans.first + 1, gap_stop=spans.stop + 1, stop=spans.stop + 2)
