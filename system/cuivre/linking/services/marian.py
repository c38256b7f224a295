"""Translate on this machine with a Marian model."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from cuivre.errors import CuivreError, needs_extra

_MAX_PIECES = 128


class Marian:
    name = "Marian"
    batch_size = 32
    is_remote = False

    def __init__(self, source: str, model: str | None) -> None:
        self._model = model or f"Helsinki-NLP/opus-mt-{source}-en"

    @cached_property
    def identity(self) -> tuple[str, ...]:
        """A folder's includes its files' dates, since it may be trained again in place."""
        folder = Path(self._model)
        files = sorted(folder.resolve().iterdir()) if folder.is_dir() else []
        return (self._model, *(f"{file} {file.stat().st_mtime_ns}" for file in files))

    def ask(self, texts: Sequence[str]) -> list[str]:
        tokenizer, network = self._loaded
        pieces = tokenizer(
            list(texts), padding=True, truncation=True, max_length=_MAX_PIECES, return_tensors="pt"
        )
        # Trained on sentences, the model may repeat a lone term without end.
        longest = 2 * pieces["input_ids"].shape[1] + 8
        output = network.generate(**pieces, do_sample=False, max_length=longest)
        return list(tokenizer.batch_decode(output, skip_special_tokens=True))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        with needs_extra("marian", "the Marian translator"):
            import sentencepiece  # noqa: F401  # transformers imports without these two, then fails
            import torch  # noqa: F401
            from transformers import MarianMTModel, MarianTokenizer

        try:
            tokenizer = MarianTokenizer.from_pretrained(self._model)
            return tokenizer, MarianMTModel.from_pretrained(self._model).eval()
        except Exception as error:  # the hub, SentencePiece and safetensors each have their own
            reason = str(error).partition("\n")[0]
            raise CuivreError(
                f'cannot load the Marian model "{self._model}" ({reason}); give a Hugging Face '
                "name or a folder as the linker's translator_model"
            ) from error
