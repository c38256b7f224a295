"""Train, store and apply the accurate system."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from cuivre.document import Mention
from cuivre.errors import needs_extra
from cuivre.folds import assign_folds
from cuivre.recognition.accurate.blend import Blend
from cuivre.recognition.accurate.scorer import Scorer
from cuivre.recognition.accurate.settings import AccurateSettings
from cuivre.recognition.fast import Fast
from cuivre.recognition.protocol import Example, Resources
from cuivre.recognition.spans import ScoredSpans
from cuivre.settings import Settings
from cuivre.text.tokens import Tokens

_FOLDS = 5  # one is held out
_LARGE = 0.05  # a group with this share of the words is large


@dataclass(frozen=True, eq=False)
class Accurate:
    settings_type: ClassVar[type[Settings]] = AccurateSettings

    fast: Fast
    scorer: Scorer
    blend: Blend
    facts: dict[str, Any]

    @classmethod
    def train(
        cls, examples: Sequence[Example], settings: AccurateSettings, resources: Resources
    ) -> Self:
        with needs_extra("neural", "training the accurate system"):
            from cuivre.recognition.accurate.tuning import Tuning

        fast_settings: Any = _fast_settings(settings.fast, resources)
        tuning = Tuning(examples, settings, resources.seed)
        fast, out_of_fold = Fast.train_with_held_out(examples, fast_settings, resources)
        out_of_fold.sort(key=lambda pair: (pair[0].group, pair[0].tokens.text))
        groups = _held_out_groups([example for example, _ in out_of_fold], resources.seed)
        kept = [example for example, _ in out_of_fold if example.group not in groups]
        held = [example for example, _ in out_of_fold if example.group in groups]
        ranked = [spans for example, spans in out_of_fold if example.group in groups]
        neural = tuning.run(kept, held)

        blend = Blend.learn(held, neural, ranked, fast.labels, tuning.windower.widest)
        blended = map(blend.apply, [example.tokens for example in held], neural, ranked)
        f1 = {
            name: round(fast.decoder.best_threshold(list(zip(held, scores, strict=True)))[1], 4)
            for name, scores in {"network": neural, "fast": ranked, "blend": blended}.items()
        }
        facts = {
            # F1 is greatest when calibrated probabilities are cut at half of it (Lipton et al.).
            "threshold": round(max(f1["blend"], fast.describe()["held_out_f1"], 0.2) / 2, 2),
            "held_out_mentions": sum(len(example.mentions) for example in held),
            "held_out_f1": f1,
            "fast_settings": fast_settings.model_dump(mode="json"),
        }
        scorer = Scorer.of(tuning.windower, tuning.export(), resources.jobs)
        if not settings.checkpoint:
            tuning.checkpoint.unlink(missing_ok=True)
        return cls(fast, scorer, blend, facts)

    @classmethod
    def load(cls, folder: Path, settings: AccurateSettings, resources: Resources) -> Self:
        stored = json.loads((folder / "accurate.json").read_bytes())
        fast_settings: Any = _fast_settings(stored["facts"]["fast_settings"], resources)
        return cls(
            Fast.load(folder / "fast", fast_settings, resources),
            Scorer.load(folder, resources.jobs),
            Blend(**stored["blend"]),
            stored["facts"],
        )

    def save(self, folder: Path) -> None:
        (folder / "fast").mkdir()
        self.fast.save(folder / "fast")
        self.scorer.save(folder)
        stored = {"blend": vars(self.blend), "facts": self.facts}
        (folder / "accurate.json").write_bytes(json.dumps(stored, indent=2).encode())

    def describe(self) -> Mapping[str, Any]:
        return self.facts

    def recognise(
        self, texts: Sequence[Tokens], threshold: float | None = None
    ) -> list[list[Mention]]:
        threshold = self.facts["threshold"] if threshold is None else threshold
        return [
            self.fast.decoder.decode(tokens, spans, threshold)
            for tokens, spans in zip(texts, self.score(texts), strict=True)
        ]

    def score(self, texts: Sequence[Tokens]) -> list[ScoredSpans]:
        return list(map(self.blend.apply, texts, self.scorer(texts), self.fast.score(texts)))


def _fast_settings(own: Mapping[str, Any], resources: Resources) -> Settings:
    return Fast.settings_type.parse({**resources.pack.table("fast.toml"), **own})


def _held_out_groups(examples: Sequence[Example], seed: int) -> set[str]:
    """A fold of the large groups and a fold of the small ones, so that both kinds are there."""
    sizes: Counter[str] = Counter()
    for example in examples:
        sizes[example.group] += len(example.tokens)
    least = _LARGE * sizes.total()
    held: set[str] = set()
    for is_large in (True, False):
        groups = [group for group, size in sizes.items() if (size >= least) == is_large]
        if len(groups) > 1:
            numbers = assign_folds(groups, [sizes[group] for group in groups], _FOLDS, seed)
            folds = [[g for g, n in zip(groups, numbers, strict=True) if n == k] for k in {*numbers}]
            held.update(min(folds, key=lambda fold: sum(sizes[group] for group in fold)))
    return held
