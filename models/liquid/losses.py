"""A training run's losses, and their plot."""

from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

PLOT = "loss.png"


@dataclass
class Losses:
    training: list[float] = field(default_factory=list)  # One a step.
    held_out: list[tuple[int, float]] = field(default_factory=list)  # With the step.

    def plot(self, folder: Path) -> None:
        figure = Figure((6, 3.4), layout="constrained")
        axes = figure.subplots()
        axes.plot(range(1, len(self.training) + 1), self.training, linewidth=0.6, label="Training text")
        axes.plot(*zip(*self.held_out, strict=True), marker="o", markersize=4, label="Held-out text")
        axes.set(xlabel="Step", ylabel="Loss, nats a token")
        axes.legend(frameon=False)
        figure.savefig(folder / PLOT, dpi=110)
