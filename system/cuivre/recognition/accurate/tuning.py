"""Fine-tune an encoder to score spans, and export it."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random
from time import monotonic

import numpy as np
import torch

from cuivre.encoders.export import quantise, to_onnx
from cuivre.encoders.pretrained import Pretrained
from cuivre.errors import CuivreError
from cuivre.files import cache_folder
from cuivre.progress import track
from cuivre.recognition.accurate.lessons import Lesson, batches, inputs_of, lessons_of, targets_of
from cuivre.recognition.accurate.network import Network, adapt, merge_adapters
from cuivre.recognition.accurate.settings import AccurateSettings
from cuivre.recognition.accurate.trainer import Trainer
from cuivre.recognition.accurate.windows import PIECES_PER_WORD, Windower, by_text
from cuivre.recognition.protocol import Example
from cuivre.recognition.spans import ScoredSpans

_log = logging.getLogger(__name__)

_WIDTHS = 4, 16  # the least and the most words that the widest span may be given
_COVERED = 0.997  # the share of mentions that are no wider
_EARLY = 0.6  # the share of the epochs that do not see the held-out examples
_FEWEST_STEPS = 200  # a small corpus gets more epochs
_SECONDS_BETWEEN_CHECKPOINTS = 60
_TYPICAL_BATCHES = 8


class Tuning:
    """One fine-tuning. The encoder and the device are checked as soon as it is made."""

    def __init__(
        self, examples: Sequence[Example], settings: AccurateSettings, seed: int
    ) -> None:
        self._settings = settings
        self._seed = seed
        self._device = _device(settings.device)
        self._precision = _precision(self._device)
        self._labels = sorted({m.label for example in examples for m in example.mentions})
        with self._repeatably():
            encoder = Pretrained.load(settings.encoder, settings.layers)
            window = min(settings.window, encoder.window)
            gold = ScoredSpans.joined(ScoredSpans.gold(one, self._labels) for one in examples)
            usual = np.quantile([1, *gold.size], _COVERED, method="higher")
            widest = min(int(np.clip(usual, *_WIDTHS)), (window - 4) // PIECES_PER_WORD)
            self.windower = Windower(encoder.tokenizer, window, widest)
            self.network = Network(encoder, len(self._labels), widest)
            adapt(encoder.layers[settings.frozen :], settings.rank, self._precision)
        self.network.to(self._device)

    def run(self, kept: Sequence[Example], held: Sequence[Example]) -> list[ScoredSpans]:
        """Learn from `kept`, then from both; return the scores that `held` had in between."""
        first, later = (lessons_of(part, self._labels, self.windower) for part in (kept, held))
        early, late = self._plan(first, later)
        steps = early + late
        self._typical = steps[-_TYPICAL_BATCHES:]
        trainer = Trainer(self.network, self._settings, len(steps))
        fingerprint = self._fingerprint(first + later, len(first))
        self.checkpoint = self._settings.checkpoint or cache_folder("checkpoints") / fingerprint
        if self.checkpoint.exists():
            trainer.resume(self.checkpoint, fingerprint)
            _log.info("resuming at step %d of %d from %s", trainer.done, len(steps), self.checkpoint)
        saved = -np.inf
        with self._repeatably():
            self.network.train()
            remaining = steps[trainer.done :]
            for batch in track(remaining, f"fine-tuning on {self._device}", len(remaining)):
                torch.manual_seed(self._seed << 32 | self._seed + trainer.done)
                targets = targets_of(batch, len(self._labels), self.windower.widest, self._device)
                trainer.step(*self._logits(batch), targets)
                if trainer.done == len(early):
                    trainer.keep_early()
                if monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS or trainer.done == len(steps):
                    trainer.save(self.checkpoint, fingerprint)
                    saved = monotonic()
            self.network.eval()
            trainer.use(trainer.early)
            scores = self._score(later, len(held))
        trainer.use(trainer.average)
        merge_adapters(self.network.cpu())
        return scores

    def export(self) -> bytes:
        """The tuned network in ONNX. Its weights are integers afterwards, if the settings ask."""
        typical = [inputs_of(batch, self.windower, torch.device("cpu")) for batch in self._typical]
        with self._repeatably():
            if self._settings.quantise:
                quantise(self.network.encoder, lambda: [self.network(*one) for one in typical])
            pieces, pooling, _ = typical[0]
            return to_onnx(self.network, {"pieces": pieces, "pooling": pooling})

    def _plan(
        self, kept: list[Lesson], held: list[Lesson]
    ) -> tuple[list[list[Lesson]], list[list[Lesson]]]:
        """The batches before the held-out lessons are first seen, and those from then on."""
        random, size = Random(self._seed), self._settings.batch
        epochs = max(self._settings.epochs, -(-_FEWEST_STEPS // len(batches(kept, size, random))))
        early = int(_EARLY * epochs)
        return (
            [batch for _ in range(early) for batch in batches(kept, size, random)],
            [batch for _ in range(early, epochs) for batch in batches(kept + held, size, random)],
        )

    def _logits(self, batch: Sequence[Lesson]) -> tuple[torch.Tensor, torch.Tensor]:
        halved = self._precision == torch.bfloat16
        with torch.autocast(self._device.type, torch.bfloat16, enabled=halved):
            return self.network.logits(*inputs_of(batch, self.windower, self._device))

    @torch.no_grad()
    def _score(self, lessons: Sequence[Lesson], texts: int) -> list[ScoredSpans]:
        scored = (
            (lesson.window, row)
            for batch in batches(lessons, self._settings.batch, Random(0))
            for lesson, row in zip(batch, self._logits(batch)[0].sigmoid().cpu().numpy(), strict=True)
        )
        return by_text(scored, texts)

    def _fingerprint(self, lessons: Sequence[Lesson], kept: int) -> str:
        """What a checkpoint must share with this training to be resumed."""
        beside = {"checkpoint", "device", "fast", "quantise", "threads"}
        facts = self._settings.model_dump_json(exclude=beside), self._seed, self._labels, kept
        digest = hashlib.sha256(repr(facts).encode())
        for window, gold in lessons:
            digest.update(repr(window.pieces).encode() + gold.identity().tobytes())
        return digest.hexdigest()

    @contextmanager
    def _repeatably(self) -> Iterator[None]:
        """Set torch's seed and threads, and give the caller's back afterwards."""
        threads = torch.get_num_threads()
        torch.set_num_threads(self._settings.threads)
        try:
            with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
                torch.manual_seed(self._seed)
                yield
        finally:
            torch.set_num_threads(threads)


def _device(name: str) -> torch.device:
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    device = torch.device(("cuda" if gpus else "cpu") if name == "auto" else name)
    if device.type == "cuda" and (device.index or 0) >= gpus:
        raise CuivreError(
            f"there is no device {name}: torch {torch.__version__} finds {gpus} GPU(s); "
            "use --device cpu, or install a CUDA build of torch"
        )
    return device


def _precision(device: torch.device) -> torch.dtype:
    """Sixteen bits where the processor multiplies them itself; emulated, they are slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32
