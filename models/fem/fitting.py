"""Fits one mesh to one feed-forward layer, in closed form. Inputs and targets have a row for each token."""

import torch
from torch import Tensor
from torch.nn import functional

from models.fem import nodes
from models.fem.elements import Mesh, nearest
from models.networks.layers import FeedForward

RIDGE = 1e-3
PRIOR_TOKENS = 24  # A node's own terms are drawn towards zero as if by this many tokens.
CHOOSING_TOKENS = 8192
SKETCH_WIDTH = 192
# The median lead of the nearest node over the next, in logits. It sets how far interpolation reaches.
LEAD = 0.7
POWER_ROUNDS = 4


def regress(features: Tensor, targets: Tensor, damping: Tensor | float) -> Tensor:
    gram = (features.T @ features).cpu().double()
    gram.diagonal().add_(damping)
    return torch.linalg.solve(gram, (features.T @ targets).cpu().double()).float().to(features.device)


def standardise(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The values at zero mean and unit spread, then their mean and spread."""
    mean = values.mean(0)
    spread = (values - mean).square().mean(0).sqrt() + 1e-4
    return (values - mean) / spread, mean, spread


@torch.no_grad()
def fit(mesh: Mesh, dense: FeedForward, inputs: Tensor, targets: Tensor) -> None:
    element, width = mesh.element, inputs.shape[1]
    points, mean, spread = standardise(inputs)
    _, baseline, _ = standardise(targets)
    targets = targets - baseline
    locating, mapping, spanning, firing = mesh.reading.weight.split(mesh.reading_widths)
    biases = mesh.reading.bias.zero_().split(mesh.reading_widths)
    offsets, slopes, gains = mesh.local.split(mesh.local_widths, 1)

    linear = points[:, : width * element.shared]
    if element.neurons:
        rows = _choose_neurons(dense, inputs[:CHOOSING_TOKENS], linear[:CHOOSING_TOKENS], element.neurons)
        firing.copy_(dense.up.weight[rows])
        if dense.up.bias is not None:
            biases[3].copy_(dense.up.bias[rows])
    fired, fired_mean, fired_spread = standardise(mesh.activate(functional.linear(inputs, firing, biases[3])))
    everywhere = torch.cat([linear, fired], 1)

    # Nodes go where the terms that hold everywhere leave the most error.
    ridge = RIDGE * len(inputs)
    placed = nodes.refine(
        points, _sketch(targets - everywhere @ regress(everywhere, targets, ridge)), element.nodes
    )
    closeness = nodes.closeness(points, placed)
    top = closeness.topk(min(2, element.nodes)).values
    sharpness = LEAD / (top[:, 0] - top[:, -1]).median().clamp(min=1e-3)
    weights = nearest(closeness * sharpness, element.neighbours)
    locating.copy_(sharpness * placed / spread)
    biases[0].copy_(-sharpness * placed.square().sum(1) / 2 - locating @ mean)

    features = torch.cat([everywhere, weights], 1)
    damping = torch.full([features.shape[1]], ridge)
    damping[-element.nodes :] = PRIOR_TOKENS / 4
    solved = regress(features, targets, damping)
    misses = targets - features @ solved
    shared, written, offset = solved.split([linear.shape[1], element.neurons, element.nodes])
    offsets.copy_(offset + baseline - (fired_mean / fired_spread) @ written)
    if element.shared:
        mapping.copy_(shared.T / spread)
        biases[1].copy_(-mapping @ mean)

    sizes = weights.sum(0)[:, None]
    centres = weights.T @ points / sizes.clamp(min=1)
    around = points - weights @ centres
    if element.diagonal:
        slope = weights.T @ (around * misses) / (weights.T @ around.square() + PRIOR_TOKENS)
        misses -= (weights @ slope) * around
        slopes.copy_(slope / spread)
        offsets -= slope * (centres + mean / spread)
    directions = inputs.new_zeros(0, width)
    if element.rank:
        basis, gain, directions = _low_rank(around, misses, weights, element.rank)
        spanning.copy_(basis / spread)
        biases[2].copy_(-spanning @ mean)
        gains.copy_(gain)
        offsets -= (gain * (centres @ basis.T)) @ directions
    if mesh.writing:
        mesh.writing.weight.copy_(torch.cat([directions, written / fired_spread[:, None]]).T)


def _sketch(rows: Tensor) -> Tensor:
    """Narrower rows of about the same lengths, up to one factor."""
    return rows @ torch.randn(rows.shape[1], SKETCH_WIDTH, device=rows.device)


def _choose_neurons(dense: FeedForward, inputs: Tensor, linear: Tensor, count: int) -> Tensor:
    """Rows of the layer's input weights. Each neuron in turn explains most of what is left."""
    fired, _, spread = standardise(dense.activate(dense.up(inputs)))
    fired -= linear @ regress(linear, fired, RIDGE * len(inputs))
    gram = fired.T @ fired / len(inputs)
    outputs = (dense.down.weight * spread).T
    overlap = gram @ _sketch(outputs)  # Of each neuron with the output not yet explained.
    left, taken = gram.diagonal().clone(), gram.new_zeros(count, len(gram))
    chosen: list[int] = []
    for turn in range(count):
        merits = overlap.norm(dim=1).square() / (left.clamp(min=0) + RIDGE)
        merits[chosen] = -1
        best = int(merits.argmax())
        length = (left[best].clamp(min=0) + RIDGE).sqrt()
        taken[turn] = (gram[best] - taken[:turn, best] @ taken[:turn]) / length
        overlap.addmm_(taken[turn, :, None], overlap[best, None] / length, alpha=-1)
        left -= taken[turn].square()
        chosen.append(best)
    return torch.cat([torch.tensor(chosen) + part * len(gram) for part in range(dense.arity)])


def _low_rank(around: Tensor, misses: Tensor, weights: Tensor, rank: int) -> tuple[Tensor, Tensor, Tensor]:
    """V, the nodes' gains and U. V spans where points vary most within their elements."""
    variances, axes = torch.linalg.eigh((around.T @ around / len(around)).cpu())
    basis = (axes / (variances.clamp(min=0) + RIDGE).sqrt())[:, -rank:].T.to(around.device)
    along = around @ basis.T
    room = weights.T @ along.square() + PRIOR_TOKENS
    gain = torch.randn_like(room)
    for _ in range(POWER_ROUNDS):
        directions = functional.normalize(((weights @ gain) * along).T @ misses)
        gain = weights.T @ (along * (misses @ directions.T)) / room
    return basis, gain, directions
