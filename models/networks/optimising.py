"""AdamW with clipping, a warm-up and a linear fall. The step alone sets the rate, so a run can resume."""

from typing import Any

import torch
from torch import Tensor

from models.errors import ModelError

WARMING_SHARE = 0.05


class Optimiser:
    def __init__(self, groups: list[dict[str, Any]], steps: int) -> None:
        """Each group has its `params` and peak `lr`, and may have a `weight_decay`."""
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)
        self._peaks = [group["lr"] for group in groups]
        self._weights = [weight for group in groups for weight in group["params"]]
        self._steps = steps

    def descend(self, loss: Tensor, step: int) -> None:
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self._weights, 1.0).isfinite():
            raise ModelError(f"Training diverged at step {step:,}; try other text or a smaller model.")
        share = min((step + 1) / (WARMING_SHARE * self._steps + 1), 1 - step / self._steps)
        for group, peak in zip(self._adam.param_groups, self._peaks, strict=True):
            group["lr"] = peak * share
        self._adam.step()
        self._adam.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        moments = self._adam.state_dict()["state"]
        return {f"adam.{index}.{name}": kept for index, own in moments.items() for name, kept in own.items()}

    def resume(self, tensors: dict[str, Tensor]) -> None:
        whole = self._adam.state_dict()
        for key, tensor in tensors.items():
            if key.startswith("adam."):
                _, index, name = key.split(".")
                whole["state"].setdefault(int(index), {})[name] = tensor
        self._adam.load_state_dict(whole)
