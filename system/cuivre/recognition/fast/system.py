"""Train, store and apply the fast system."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cuivre.arrays import Bools, load_arrays, save_arrays
from cuivre.boosting import Trees
from cuivre.document import Mention
from cuivre.recognition.decoding import Decoder
from cuivre.recognition.fast.batch import SECTION, Batch, sections
from cuivre.recognition.fast.hashing import Table
from cuivre.recognition.fast.lexicon import Lexicon
from cuivre.recognition.fast.memory import Memory
from cuivre.recognition.fast.proposer import Proposer
from cuivre.recognition.fast.reader import Reader
from cuivre.recognition.fast.tagger import Tagger
from cuivre.recognition.fast.token_features import P
from cuivre.recognition.fast.words import Speller
from cuivre.recognition.out_of_fold import out_of_fold, split
from cuivre.recognition.protocol import Example, Resources
from cuivre.recognition.spans import ScoredSpans
from cuivre.settings import Settings
from cuivre.text.tokens import Tokens


class FastSettings(Settings):
    folds: int = Field(default=5, ge=2)
    epochs: int = Field(default=8, ge=1)
    rounds: int = Field(default=200, ge=1)
    endings: dict[str, str] = Field(default_factory=dict)
    spellings: dict[str, str] = Field(default_factory=dict)


class Proposals(NamedTuple):
    batch: Batch
    spans: ScoredSpans
    rows: NDArray[np.float32]
    right: Bools


@dataclass(frozen=True, eq=False)
class Fast:
    settings_type: ClassVar[type[Settings]] = FastSettings

    reader: Reader
    proposer: Proposer
    trees: Trees
    decoder: Decoder
    facts: dict[str, Any]

    @classmethod
    def train(cls, examples: Sequence[Example], settings: Any, resources: Resources) -> Self:
        return cls.train_with_held_out(examples, settings, resources)[0]

    @classmethod
    def train_with_held_out(
        cls, examples: Sequence[Example], settings: FastSettings, resources: Resources
    ) -> tuple[Self, list[tuple[Example, ScoredSpans]]]:
        labels = sorted({mention.label for example in examples for mention in example.mentions})
        decoder = Decoder.learn(examples, labels)
        speller = Speller(resources.pack, settings.endings, settings.spellings)
        lexicon = Lexicon.build(resources.terminology, resources.pack.language, speller)
        reader = Reader(speller, lexicon, Table(np.zeros(0, np.uint64), np.zeros((1, 0))))
        folds = split(examples, settings.folds, resources.seed)
        learn = partial(learn_and_propose, reader, decoder, settings, resources.seed)
        proposer, *proposals = out_of_fold([[], *folds], learn, resources.jobs)

        def fit(parts):
            rows = np.concatenate([part.rows for part in parts])
            right = np.concatenate([part.right for part in parts])
            return Trees.fit(rows, right, rounds=settings.rounds, seed=resources.seed, jobs=resources.jobs, **TREES)

        held_out = []
        for fold, part in zip(folds, proposals, strict=True):
            probability = fit([other for other in proposals if other is not part]).predict(part.rows)
            held_out += zip(fold, _by_text(part.batch.offsets, replace(part.spans, probability=probability)), strict=True)
        threshold, f1 = decoder.best_threshold(held_out)
        facts = {"threshold": threshold, "held_out_f1": f1}
        return cls(reader, proposer, fit(proposals), decoder, facts), held_out

    @property
    def labels(self) -> tuple[str, ...]:
        return self.decoder.labels

    def describe(self) -> Mapping[str, Any]:
        return self.facts

    def matches(self, tokens: Tokens) -> list[ScoredSpans]:
        """The terminology's native, cognate and translated names in a text, under its own labels."""
        return self.reader([tokens])[1].matches

    def recognise(
        self, texts: Sequence[Tokens], threshold: float | None = None
    ) -> list[list[Mention]]:
        threshold = self.facts["threshold"] if threshold is None else threshold
        offsets, spans = self._scored(texts)
        spans = spans[spans.probability >= threshold]
        found = _by_text(offsets, spans[self.decoder.consistent(spans)])
        return list(map(self.decoder.mentions, texts, found))

    def score(self, texts: Sequence[Tokens]) -> list[ScoredSpans]:
        return _by_text(*self._scored(texts))

    def _scored(self, texts: Sequence[Tokens]):
        scored, offset = [], 0
        for parts in _batches(texts):
            batch, reading = self.reader(parts)
            evidence = self.proposer.propose(batch, reading)
            if len(evidence.spans):
                probability = self.trees.predict(evidence.rows())
                scored.append(replace(evidence.spans, probability=probability).shifted(offset))
            offset += len(batch)
        return np.cumsum([0, *map(len, texts)]), ScoredSpans.joined(scored)

    def save(self, folder: Path) -> None:
        self.trees.save(folder / "trees.npz")
        tables = {**vars(self.reader.lexicon), **vars(self.proposer.memory), "vectors": self.reader.vectors, "weights": self.proposer.tagger.weights}
        arrays = {f"{name}.{part}": array for name, table in tables.items() for part, array in (("keys", table.keys), ("values", table.values))}
        arrays |= {f"lexicon.stems.{k}": v for k, v in vars(self.reader.lexicon.stems).items() if k[0] != "_"}
        save_arrays(folder / "arrays.npz", transitions=self.proposer.tagger.transitions, kinship=self.proposer.kinship, **arrays)
        (folder / "facts.json").write_text(json.dumps([self.facts, vars(self.decoder)]))

    @classmethod
    def load(cls, folder: Path, settings: FastSettings, resources: Resources) -> Self:
        arrays = load_arrays(folder / "arrays.npz")
        facts, decoder = json.loads((folder / "facts.json").read_text())
        def t(name):
            return Table(arrays[f"{name}.keys"], arrays[f"{name}.values"])
        lexicon = Lexicon(*map(t, ("names", "lexicon.stems", "affixes", "translations")))
        reader = Reader(Speller(resources.pack, settings.endings, settings.spellings), lexicon, t("vectors"))
        memory = Memory(*map(t, Memory.__dataclass_fields__))
        proposer = Proposer(Tagger(t("weights"), arrays["transitions"]), memory, arrays["kinship"])
        return cls(reader, proposer, Trees.load(folder / "trees.npz"), Decoder(tuple(decoder["labels"]), tuple(decoder["allowed"])), facts)


TREES = dict(learning_rate=0.06, num_leaves=16, min_data_in_leaf=20, feature_fraction=0.3, max_bin=63, lambda_l2=5)


def learn_and_propose(reader, decoder, settings, seed, training, held):
    def read(examples):
        parts = [part for example in examples for _, part in sections(example.tokens)]
        batch, reading = reader(parts)
        offsets = np.cumsum([0, *(len(example.tokens) for example in examples)])
        gold = ScoredSpans.joined(ScoredSpans.gold(example, decoder.labels).shifted(offsets[i]) for i, example in enumerate(examples))
        return batch, reading, gold

    group = np.unique([example.group for example in training], return_inverse=True)[1]
    group = np.repeat(group, [len(example.tokens) for example in training])
    layers = 1 + any(name.startswith("nest") for name in decoder.allowed)
    proposer = Proposer.train(*read(training), group, len(decoder.labels), layers, settings.epochs, seed)
    if not held:
        return proposer
    batch, reading, gold = read(held)
    evidence = proposer.propose(batch, reading)
    return Proposals(batch, evidence.spans, evidence.rows(), evidence.spans.probability_in(gold) > 0)


def _batches(texts: Sequence[Tokens]) -> Iterator[list[Tokens]]:
    parts: list[Tokens] = []
    size = 0
    for text in texts:
        for _, part in sections(text):
            parts.append(part)
            size += len(part)
            if size >= SECTION // 2:
                yield parts
                parts, size = [], 0
    if size:
        yield parts


def _by_text(offsets, spans: ScoredSpans) -> list[ScoredSpans]:
    edges = spans.first.searchsorted(offsets).tolist()
    spans = spans.shifted(-np.repeat(offsets[:-1], np.diff(edges)))
    return [spans[start:stop] for start, stop in pairwise(edges)]
