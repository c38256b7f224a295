"""The networks that score every short span of a window for every label."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from cuivre.encoders.pretrained import Pretrained

_WIDTH = 256
_DROPOUT = 0.2
_DEPTHS = 0.1, 0.6, 1.0  # the head reads the layers at these shares of the encoder's height
_HINT_GAIN = 3.0  # hints are sparse, and would be slow to count for as much as the states


class Ensemble(nn.Module):
    """Networks that are trained apart. Their mean is steadier than any one of them."""

    def __init__(self, networks: Sequence["Network"]) -> None:
        super().__init__()
        self.networks = tuple(networks)
        self._parts = nn.ModuleList(networks)

    def forward(
        self,
        pieces: Tensor,
        pooling: Tensor,
        word_hints: Tensor,
        span_hints: Tensor,
        mask: Tensor | None = None,
    ) -> Tensor:
        """Probabilities by (window, first word, width - 1, label)."""
        inputs = pieces, pooling, word_hints, span_hints, mask
        return torch.stack([network(*inputs)[0] for network in self.networks]).sigmoid().mean(0)


class Network(nn.Module):
    def __init__(
        self, encoder: Pretrained, hints: tuple[int, int], labels: int, widest: int
    ) -> None:
        """`hints` is how many of them there are for a word, and for a span."""
        super().__init__()
        self.encoder = encoder.model
        self.head = Head(encoder.width, hints, labels, widest)
        self._read = [max(round(depth * len(encoder.layers)), 1) for depth in _DEPTHS]

    def forward(
        self,
        pieces: Tensor,
        pooling: Tensor,
        word_hints: Tensor,
        span_hints: Tensor,
        mask: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """The logits of the spans, and those of the words' roles."""
        output = self.encoder(input_ids=pieces, attention_mask=mask, output_hidden_states=True)
        with torch.autocast(pieces.device.type, enabled=False):
            states = [pooling @ output.hidden_states[layer].float() for layer in self._read]
            present = pooling.sum(-1, keepdim=True).round()
            spans, roles = self.head(states, word_hints, span_hints, present)
        return spans, roles


class Head(nn.Module):
    """Two convolutions over words, then each span from its ends, their product and its mean.

    Beside the spans, it says whether each word begins, ends or lies in a mention of each label.
    Training on those roles too gives the encoder a denser signal.
    """

    def __init__(self, features: int, hints: tuple[int, int], labels: int, widest: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(_DROPOUT)
        self.norms = nn.ModuleList(nn.LayerNorm(features) for _ in _DEPTHS)
        self.entry = nn.Linear(len(_DEPTHS) * features, _WIDTH)
        self.word_hints, self.span_hints = (nn.Linear(n, _WIDTH, bias=False) for n in hints)
        self.convolutions = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(2))
        self.parts = nn.Linear(_WIDTH, 5 * _WIDTH)
        self.widths = nn.Parameter(torch.zeros(widest, _WIDTH))
        self.norm = nn.LayerNorm(_WIDTH)
        self.spans = nn.Linear(_WIDTH, labels)
        self.roles = nn.Linear(_WIDTH, 3 * labels)
        nn.init.constant_(self.spans.bias, -5)  # most spans are no mention
        nn.init.constant_(self.roles.bias, -3)

    def forward(
        self, states: list[Tensor], word_hints: Tensor, span_hints: Tensor, present: Tensor
    ) -> tuple[Tensor, Tensor]:
        words = torch.cat([norm(one) for norm, one in zip(self.norms, states, strict=True)], -1)
        hinted = self.word_hints(self.dropout(word_hints) * _HINT_GAIN)
        words = (self.entry(self.dropout(words)) + hinted) * present
        for convolution in self.convolutions:
            padded = functional.pad(self.dropout(words), (0, 0, 1, 1))
            around = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], -1)
            words = (words + functional.gelu(convolution(around))) * present
        words = self.dropout(words)
        first, last, inner, left, right = self.parts(words).split(_WIDTH, -1)
        sizes = torch.arange(1, len(self.widths) + 1, device=words.device)[:, None]
        ends = first[:, :, None] + self._ahead(last) + left[:, :, None] * self._ahead(right)
        spans = ends + self._ahead(inner).cumsum(2) / sizes + self.widths
        spans = spans + self.span_hints(span_hints * _HINT_GAIN)
        return self.spans(functional.gelu(self.norm(spans))), self.roles(words)

    def _ahead(self, words: Tensor) -> Tensor:
        """By (window, word, k), the word that is k further on."""
        shifted = [functional.pad(words, (0, 0, 0, k))[:, k:] for k in range(len(self.widths))]
        return torch.stack(shifted, 2)
