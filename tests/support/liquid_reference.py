"""The Liquid recurrence as a plain loop, which the scan and the step must equal."""

import torch


def loop(drive, log_decay, write, read, state):
    outputs = []
    for time in range(drive.shape[1]):
        kept = log_decay[:, time].exp()[:, :, None, None] * state
        state = kept + write[:, time, None, :, None] * drive[:, time, :, None, :]
        outputs.append((read[:, time, None, :, None] * state).sum(2))
    return torch.stack(outputs, 1), state


def inputs(batch, time, heads, channels, slots, decay=1.0):
    torch.manual_seed(time)
    return (
        torch.randn(batch, time, heads, channels),
        -decay * torch.rand(batch, time, heads),
        torch.randn(batch, time, slots),
        torch.randn(batch, time, slots),
        torch.randn(batch, heads, slots, channels),
    )
