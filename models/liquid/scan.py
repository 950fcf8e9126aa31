"""The recurrence h' = exp(log_decay) h + write ⊗ drive, read out as read · h'.

drive [batch, time, head, channel]    log_decay [batch, time, head]
write, read [batch, time, slot]       h [batch, head, slot, channel]

Each channel of each head has a row of slots and is read out on its own.
"""

import torch
from torch import Tensor
from torch.nn import functional

CHUNK = 32


def step(
    drive: Tensor, log_decay: Tensor, write: Tensor, read: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    """One token: time has length 1."""
    kept = state * log_decay[:, 0, :, None, None].exp()
    state = torch.addcmul(kept, write[..., None], drive.transpose(1, 2))
    return (read[:, None] @ state).transpose(1, 2), state


def scan(
    drive: Tensor, log_decay: Tensor, write: Tensor, read: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    """Any number of tokens. All chunks are worked at once; only their end states are passed along in turn."""
    time = drive.shape[1]
    drive, log_decay, write, read = map(_chunked, (drive, log_decay, write, read))
    drive = drive.transpose(2, 3)  # [batch, chunk, head, time, channel]
    faded = log_decay.float().transpose(2, 3).cumsum(-1)  # Since the chunk began.

    # Differences of logarithms are never positive where they count, so nothing overflows.
    surviving = (faded[..., :, None] - faded[..., None, :]).clamp(max=0).exp().to(drive.dtype)
    within = ((read @ write.mT).tril()[:, :, None] * surviving) @ drive

    written = write.mT[:, :, None] @ (drive * surviving[..., -1, :, None])
    entering = []
    for decay, gain in zip(faded[..., -1, None, None].exp().unbind(1), written.unbind(1), strict=True):
        entering.append(state)
        state = state * decay + gain
    before = (read[:, :, None] @ torch.stack(entering, 1)) * faded[..., None].exp()
    return (within + before).transpose(2, 3).flatten(1, 2)[:, :time], state


def _chunked(values: Tensor) -> Tensor:
    """Padding with zeros neither writes nor decays."""
    padding = (0, 0) * (values.dim() - 2) + (0, -values.shape[1] % CHUNK)
    return functional.pad(values, padding).unflatten(1, (-1, CHUNK))
