"""A feed-forward layer as a mesh: find the hidden state's element, then apply its linear map.

At node k, y = offset[k] + slope[k] * x + S x + U diag(gain[k]) V x + W act(N x), with each term optional.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.networks.config import Config
from models.networks.layers import Place, activation


def nearest(closeness: Tensor, neighbours: int) -> Tensor:
    """Interpolation weights over all nodes; only the nearest few are not zero."""
    best, nodes = closeness.topk(neighbours)
    return torch.zeros_like(closeness).scatter(-1, nodes, best.softmax(-1).to(closeness.dtype))


class Mesh(nn.Module):
    first: Tensor
    by_token: Tensor | None

    def __init__(self, config: Config, layer: int) -> None:
        super().__init__()
        self.element = element = config.meshes[layer]
        self.activate, arity = activation(config)
        width = config.width
        # On one token a call costs as much as a small product, so all that reads x is one matrix:
        # the nodes, S, V and N. So is all that a node holds: its offset, slope and gain.
        self.reading_widths = (element.nodes, width * element.shared, element.rank, arity * element.neurons)
        self.local_widths = (width, width * element.diagonal, element.rank)
        self.reading = nn.Linear(width, sum(self.reading_widths))
        self.local = nn.Parameter(torch.zeros(element.nodes, sum(self.local_widths)))
        features = element.rank + element.neurons
        self.writing = nn.Linear(features, width, bias=False) if features else None  # U and W.
        # Attention parks on the first token, whose state is a hundred times larger than any other.
        # That token is always the same, so its output is kept exact.
        self.register_buffer("first", torch.zeros(width))
        # The first layer mostly spells out what a token means, so there each token is a node too.
        table = None if layer else torch.zeros(config.vocabulary_size, width, dtype=torch.bfloat16)
        self.register_buffer("by_token", table)
        self.softness = 0.0  # In distillation, the share of each token that is spread over all nodes.

    def forward(self, hidden: Tensor, place: Place) -> Tensor:
        outputs = self.approximate(hidden)
        if self.by_token is not None:
            outputs = outputs + functional.embedding(place.tokens, self.by_token)
        if not place.start:
            outputs = torch.cat([self.first.expand(len(outputs), 1, -1), outputs[:, 1:]], 1)
        return outputs

    def approximate(self, hidden: Tensor) -> Tensor:
        element = self.element
        closeness, shared, basis, neurons = self.reading(hidden).split_with_sizes(self.reading_widths, -1)
        outputs, slope, gain = self._locate(closeness).split_with_sizes(self.local_widths, -1)
        if element.diagonal:
            outputs = torch.addcmul(outputs, slope, hidden)
        if element.shared:
            outputs = outputs + shared
        if self.writing:
            features = self.activate(neurons)
            outputs = outputs + self.writing(
                torch.cat([gain * basis, features], -1) if element.rank else features
            )
        return outputs

    def _locate(self, closeness: Tensor) -> Tensor:
        neighbours = self.element.neighbours
        if self.training:
            spread = closeness.softmax(-1).to(closeness.dtype)
            return nearest(closeness, neighbours).lerp(spread, self.softness) @ self.local
        if neighbours == 1:
            return functional.embedding(closeness.argmax(-1), self.local)
        best, nodes = closeness.topk(neighbours)
        return (best.softmax(-1)[..., None, :] @ functional.embedding(nodes, self.local))[..., 0, :]
