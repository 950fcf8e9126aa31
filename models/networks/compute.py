"""Where torch computes, and at what precision."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import torch

from models.cores import physical_cores

TYPICAL_PROMPT_TOKENS = 128


def best_device() -> torch.device:
    torch.set_num_threads(physical_cores())
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def precision(device: torch.device) -> torch.dtype:
    """Without the instructions for it, bfloat16 is emulated and far slower than float32."""
    if device.type != "cpu":
        return torch.bfloat16
    features = torch.cpu.get_capabilities()
    return torch.bfloat16 if features.get("avx512_bf16") or features.get("amx_bf16") else torch.float32


def mixed_precision(device: torch.device) -> AbstractContextManager:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision(device) == torch.bfloat16)


@contextmanager
def quick_products(device: torch.device) -> Iterator[None]:
    """Float32 products round their inputs to bfloat16, but sum in full, which least squares needs."""
    products: Any = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    usual = products.fp32_precision
    products.fp32_precision = "bf16" if precision(device) == torch.bfloat16 else usual
    try:
        yield
    finally:
        products.fp32_precision = usual


def pack_weights(model: torch.nn.Module) -> None:
    """oneDNN otherwise rearranges every weight matrix for its kernels on every call."""
    for layer in model.modules():
        if type(layer) is torch.nn.Linear and layer.weight.is_cpu and torch.backends.mkldnn.is_available():
            weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), TYPICAL_PROMPT_TOKENS)
            layer.forward = partial(_packed_linear, weight, layer.bias)  # type: ignore[method-assign]


def _packed_linear(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")
