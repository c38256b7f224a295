"""Turn texts into a batch, and say what the pack, terminology and vectors know of its words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cuivre.recognition.fast.batch import Batch
from cuivre.recognition.fast.hashing import Table
from cuivre.recognition.fast.lexicon import Lexicon, Reading
from cuivre.recognition.fast.words import Speller
from cuivre.text.tokens import Tokens


@dataclass(frozen=True, eq=False)
class Reader:
    speller: Speller
    lexicon: Lexicon
    vectors: Table

    def __call__(self, texts: Sequence[Tokens]) -> tuple[Batch, Reading]:
        batch = Batch(texts, self.speller)
        return batch, self.lexicon.read(batch, self.vectors[batch.words.key].astype(np.float32))
