"""What a user may choose in training and converting, and how both report. Nothing here imports torch."""

from dataclasses import dataclass
from typing import Literal

CHECKPOINT = "checkpoint.safetensors"
HEAD_WIDTH = 32
# Neurons are counted as a share of the layer's, and a rank as a share of its width.
ELEMENTS: dict[str, dict[str, float]] = {
    "diagonal": {"diagonal": True},
    "shared": {"shared": True},
    "low-rank": {"shared": True, "rank": 1 / 6},
    "interpolated": {"shared": True, "neighbours": 4},
    "neurons": {"shared": True, "neurons": 1 / 8},
    "best": {"diagonal": True, "neurons": 1 / 8},
}


@dataclass(frozen=True)
class Recipe:
    layers: tuple[int, ...] | None = None  # None is all of them.
    element: str = "best"
    nodes: int = 256
    error_budget: float = float("inf")  # A layer stays dense if its mesh misses more of its variance.
    vocabulary: Literal["mesh", "dense"] = "mesh"
    attention: Literal["mesh", "dense"] = "dense"
    fit_tokens: int = 32_768
    distil_tokens: int = 640_000


@dataclass(frozen=True)
class Course:
    arch: Literal["liquid", "transformer"] = "liquid"
    width: int = 192
    depth: int = 4
    depth_group: int = 2
    vocabulary_size: int = 4096
    steps: int = 0  # None given: a few passes over the text.
    seed: int = 0


@dataclass(frozen=True)
class Working:
    stage: str
    done: int
    total: int
