"""The Liquid layer: dh/dt = -(A + f(x)) h + B x and y = C h + D x.

Over a step of length Δ with the input held, the exact solution is
h' = exp(-Δλ) h + (1 - exp(-Δλ)) / λ · B x, where λ = A + f(x).
The token sets Δ, f, B and C. A head's channels share λ, which lets the scan run on matrix products.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.liquid import scan
from models.networks.config import Config
from models.networks.layers import Memory, Place

SLOTS = 32
TAPS = 4  # The featurizer sees this many tokens.
SLOWEST, FASTEST = 0.05, 4.0  # The heads' first values of A.
FIRST_STEP = 0.1
FIRST_DECAY = 0.02


def discretise(rate: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
    """The logarithm of what is kept of the state, and the weight of the input."""
    log_decay = -rate * step
    return log_decay, -torch.expm1(log_decay) / rate


class Operator(nn.Module):
    """The weights that a depth group shares."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        inner = config.heads * config.head_width
        self.signal_widths = (inner, SLOTS, SLOTS)  # x, B and C.
        self.feature_widths = (sum(self.signal_widths), inner, 2 * config.heads)  # Then a gate, Δ and f.
        self.featurizer = nn.Linear(config.width, sum(self.feature_widths), bias=False)
        self.out = nn.Linear(inner, config.width, bias=False)


class LiquidMixer(nn.Module):
    """One layer's use of its group's operator, with its own modulation."""

    def __init__(self, config: Config, operator: Operator) -> None:
        super().__init__()
        self.operator = operator
        self.scale = nn.Parameter(torch.ones(config.width))
        self.taps = nn.Parameter(torch.empty(TAPS, sum(operator.signal_widths)).uniform_(-0.5, 0.5))
        first = torch.tensor([FIRST_STEP, FIRST_DECAY]).expm1().log()  # The inverse of softplus.
        self.timing = nn.Parameter(first.repeat_interleave(config.heads))
        self.log_rate = nn.Parameter(torch.linspace(math.log(SLOWEST), math.log(FASTEST), config.heads))
        self.skip = nn.Parameter(torch.ones(config.heads, config.head_width))
        self.norm = nn.RMSNorm(config.heads * config.head_width, config.epsilon)

    def forward(self, hidden: Tensor, memory: Memory | None, place: Place) -> Tensor:
        operator, memory = self.operator, {} if memory is None else memory
        signals, gate, timing = operator.featurizer(hidden * self.scale).split(operator.feature_widths, -1)
        inputs, write, read = functional.silu(self._blend(signals, memory)).split(operator.signal_widths, -1)
        inputs = inputs.unflatten(-1, self.skip.shape)
        step, decay = functional.softplus(timing.float() + self.timing).chunk(2, -1)
        log_decay, weight = discretise(self.log_rate.exp() + decay, step)

        if "state" not in memory:
            memory["state"] = hidden.new_zeros(len(hidden), len(self.skip), SLOTS, self.skip.shape[1])
        advance = scan.step if hidden.shape[1] == 1 else scan.scan
        drive = inputs * weight[..., None].to(inputs.dtype)
        outputs, memory["state"] = advance(drive, log_decay, write, read, memory["state"])
        outputs = (outputs + self.skip * inputs).flatten(2)
        return operator.out(self.norm(outputs * functional.silu(gate)))

    def _blend(self, signals: Tensor, memory: Memory) -> Tensor:
        """A short causal convolution, channel by channel."""
        batch, time, width = signals.shape
        joined = torch.cat([memory.get("last", signals.new_zeros(batch, TAPS - 1, width)), signals], 1)
        memory["last"] = joined[:, time:].clone()
        first, *rest = (
            joined[:, shift : shift + time] * tap for shift, tap in enumerate(self.taps.to(joined.dtype))
        )
        return sum(rest, first)
