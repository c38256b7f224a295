"""The network that scores every short span of a window for every label."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cuivre.encoders.pretrained import Pretrained

_WIDTH = 256
_DROPOUT = 0.2


class Network(nn.Module):
    def __init__(self, encoder: Pretrained, labels: int, widest: int) -> None:
        super().__init__()
        self.encoder = encoder.model
        self.head = Head(encoder.width, labels, widest)

    def forward(self, pieces: Tensor, pooling: Tensor, mask: Tensor | None = None) -> Tensor:
        """Probabilities by (window, first word, width - 1, label)."""
        return self.logits(pieces, pooling, mask)[0].sigmoid()

    def logits(self, pieces: Tensor, pooling: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        states = self.encoder(input_ids=pieces, attention_mask=mask).last_hidden_state
        with torch.autocast(pieces.device.type, enabled=False):
            present = pooling.sum(-1, keepdim=True).round()
            spans, roles = self.head(pooling @ states.float(), present)
        return spans, roles


class Head(nn.Module):
    """Two convolutions over words, then each span from its ends, their product and its mean.

    Beside the spans, it says whether each word begins, ends or lies in a mention of each label.
    Training on those roles too gives the encoder a denser signal.
    """

    def __init__(self, features: int, labels: int, widest: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(_DROPOUT)
        self.entry = nn.Sequential(nn.LayerNorm(features), self.dropout, nn.Linear(features, _WIDTH))
        self.convolutions = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in range(2))
        self.parts = nn.Linear(_WIDTH, 5 * _WIDTH)
        self.widths = nn.Parameter(torch.zeros(widest, _WIDTH))
        self.norm = nn.LayerNorm(_WIDTH)
        self.spans = nn.Linear(_WIDTH, labels)
        self.roles = nn.Linear(_WIDTH, 3 * labels)
        nn.init.constant_(self.spans.bias, -5)  # most spans are no mention
        nn.init.constant_(self.roles.bias, -3)

    def forward(self, words: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        words = self.entry(words) * present
        for convolution in self.convolutions:
            padded = functional.pad(self.dropout(words), (0, 0, 1, 1))
            around = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], -1)
            words = (words + functional.gelu(convolution(around))) * present
        words = self.dropout(words)
        first, last, inner, left, right = self.parts(words).split(_WIDTH, -1)
        sizes = torch.arange(1, len(self.widths) + 1, device=words.device)[:, None]
        ends = first[:, :, None] + self._ahead(last) + left[:, :, None] * self._ahead(right)
        spans = ends + self._ahead(inner).cumsum(2) / sizes + self.widths
        return self.spans(functional.gelu(self.norm(spans))), self.roles(words)

    def _ahead(self, words: Tensor) -> Tensor:
        """By (window, word, k), the word that is k further on."""
        shifted = (functional.pad(words, (0, 0, 0, k))[:, k:] for k in range(len(self.widths)))
        return torch.stack(list(shifted), 2)


class Adapter(nn.Module):
    """A frozen linear layer plus a trained change of low rank (LoRA)."""

    def __init__(self, layer: nn.Linear, rank: int, precision: torch.dtype) -> None:
        super().__init__()
        inputs, outputs = layer.in_features, layer.out_features
        self.layer = layer.requires_grad_(False)
        self.frozen = nn.Buffer(layer.weight.to(precision), persistent=False)
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))
        if layer.bias is not None:
            layer.bias.requires_grad_(True)

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2).to(self.frozen.dtype)
        output = functional.linear(rows, self.frozen, self.layer.bias)
        output.addmm_(functional.linear(rows, self.down), self.up.T.to(output.dtype))
        return output.unflatten(0, states.shape[:-1])  # type: ignore[no-any-return,no-untyped-call]

    def merged(self) -> nn.Linear:
        self.layer.weight.data += self.up.detach() @ self.down.detach()
        return self.layer


def adapt(layers: nn.Module, rank: int, precision: torch.dtype) -> None:
    """Make `layers` trainable: their matrices through adapters, and their norms directly."""
    layers.requires_grad_(True)
    for name, layer in list(layers.named_modules()):
        if type(layer) is nn.Linear:
            layers.set_submodule(name, Adapter(layer, rank, precision))


def merge_adapters(network: nn.Module) -> None:
    for name, layer in list(network.named_modules()):
        if isinstance(layer, Adapter):
            network.set_submodule(name, layer.merged())
