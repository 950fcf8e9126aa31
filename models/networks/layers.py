"""The ordinary parts of a transformer. Hidden states are [batch, time, width]."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.networks.config import Config

Memory = dict[str, Tensor]  # What one part carries from call to call.
CACHE_STEP = 256


@dataclass(frozen=True)
class Place:
    """Which tokens are passing through the network, and where in the text they stand."""

    tokens: Tensor
    start: int
    rotation: tuple[Tensor, Tensor] | None


def norm(config: Config) -> nn.Module:
    return (nn.LayerNorm if config.style == "gpt2" else nn.RMSNorm)(config.width, config.epsilon)


def rotation(config: Config, positions: Tensor) -> tuple[Tensor, Tensor]:
    """Cosines, and sines with the sign that each half of a head needs."""
    exponents = torch.arange(0, config.head_width, 2, device=positions.device) / config.head_width
    angles = positions[:, None] * config.rotary_base**-exponents
    return angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], -1)


def _gelu(inputs: Tensor) -> Tensor:
    return functional.gelu(inputs, approximate="tanh")


def _swiglu(inputs: Tensor) -> Tensor:
    gate, value = inputs.chunk(2, -1)
    return functional.silu(gate) * value


def activation(config: Config) -> tuple[Callable[[Tensor], Tensor], int]:
    """A neuron's function, and how many inputs it takes."""
    return (_gelu, 1) if config.style == "gpt2" else (_swiglu, 2)


class FeedForward(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.activate, self.arity = activation(config)
        self.up = nn.Linear(config.width, self.arity * config.inner_width, config.style == "gpt2")
        self.down = nn.Linear(config.inner_width, config.width, config.style == "gpt2")

    def forward(self, hidden: Tensor, place: Place) -> Tensor:
        return self.down(self.activate(self.up(hidden)))


class Attention(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.split = (config.heads, config.key_heads, config.key_heads)
        self.project = nn.Linear(config.width, sum(self.split) * config.head_width, config.style == "gpt2")
        self.out = nn.Linear(config.heads * config.head_width, config.width, config.style == "gpt2")

    def forward(self, hidden: Tensor, memory: Memory | None, place: Place) -> Tensor:
        attended = self.attend(*self.by_head(hidden, place), memory, place.start)
        return self.out(attended.transpose(1, 2).flatten(2))

    def by_head(self, hidden: Tensor, place: Place) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each [batch, head, time, channel]."""
        heads = self.project(hidden).unflatten(-1, (sum(self.split), -1)).transpose(1, 2)
        queries, keys, values = heads.split_with_sizes(self.split, 1)
        if place.rotation:
            cosines, sines = (part.to(heads.dtype) for part in place.rotation)
            queries, keys = (x * cosines + x.roll(x.shape[-1] // 2, -1) * sines for x in (queries, keys))
        return queries, keys, values

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, memory: Memory | None, start: int
    ) -> Tensor:
        count, visible = queries.shape[2], None
        if memory is not None:
            keys, values = _cached(memory, "keys", keys, start), _cached(memory, "values", values, start)
        if count == 1:  # Two plain products cost less than setting the general kernel up.
            sharing = queries.view(*keys.shape[:2], -1, keys.shape[3]) * keys.shape[3] ** -0.5
            return ((keys @ sharing.mT).mT.softmax(-1) @ values).view_as(queries)
        if start:
            visible = torch.ones(count, start + count, dtype=torch.bool, device=keys.device).tril(start)
        return functional.scaled_dot_product_attention(
            queries, keys, values, visible, is_causal=not start, enable_gqa=True
        )


def _cached(memory: Memory, name: str, new: Tensor, start: int) -> Tensor:
    """Append in place. The cache grows in steps, so that a token does not copy all before it."""
    end = start + new.shape[2]
    cache = memory.get(name, new[:, :, :0])
    if end > cache.shape[2]:
        cache = memory[name] = functional.pad(cache, (0, 0, 0, end + -end % CACHE_STEP - cache.shape[2]))
    cache[:, :, start:end] = new
    return cache[:, :, :end]


class Vocabulary(nn.Module):
    """Tokens in, and logits out."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.output = nn.Linear(config.width, config.vocabulary_size, bias=False)
        self.embedding = self.output.weight if config.tied else nn.Parameter(self.output.weight.clone())

    def embed(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens, self.embedding)

    def forward(self, hidden: Tensor, tokens: Tensor, memory: Memory | None) -> Tensor:
        """Logits after each of the last of `tokens`, as many as `hidden` has."""
        return self.output(hidden)
