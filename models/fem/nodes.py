"""Places a mesh's nodes among points, which are the rows of a matrix."""

import torch
from torch import Tensor

ROUNDS = 6


def closeness(points: Tensor, nodes: Tensor) -> Tensor:
    """Larger for a nearer node: minus half the squared distance, less a term that all nodes share."""
    return points @ nodes.mT - nodes.square().sum(-1)[..., None, :] / 2


def sums(values: Tensor, owners: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, *values.shape[1:]).index_add_(0, owners, values)


def settle(points: Tensor, nodes: Tensor, rounds: int = ROUNDS) -> tuple[Tensor, Tensor]:
    """Lloyd's algorithm: the nodes, and each point's. A node without points stays where it is."""
    for _ in range(rounds):
        owners = closeness(points, nodes).argmax(-1)
        sizes = owners.bincount(minlength=len(nodes))[:, None]
        nodes = torch.where(sizes > 0, sums(points, owners, len(nodes)) / sizes.clamp(min=1), nodes)
    return nodes, closeness(points, nodes).argmax(-1)


def place(points: Tensor, count: int) -> tuple[Tensor, Tensor]:
    return settle(points, points[torch.linspace(0, len(points) - 1, count).long()])


def refine(points: Tensor, targets: Tensor, count: int) -> Tensor:
    """Adaptive refinement: start coarse, and keep splitting the elements whose targets differ most."""
    nodes, owners = place(points, max(1, count // 4))
    while len(nodes) < count:
        sizes = owners.bincount(minlength=len(nodes)).clamp(min=1)[:, None]
        misses = (targets - (sums(targets, owners, len(nodes)) / sizes)[owners]).square().sum(-1)
        worst = sums(misses, owners, len(nodes)).topk(min(count - len(nodes), len(nodes) // 2 + 1)).indices
        # The element is cut across the line from its node towards its error.
        towards = sums((points - nodes[owners]) * misses[:, None], owners, len(nodes))[worst]
        nudge = torch.nn.functional.normalize(towards) / 2
        halves = torch.cat([nodes.index_add(0, worst, -nudge), nodes[worst] + nudge])
        nodes, owners = settle(points, halves, rounds=2)
    return nodes
