"""Trains a converted network to give the logits that it gave when it was dense."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from models.fem.elements import Mesh
from models.networks.compute import mixed_precision
from models.networks.decoder import Decoder
from models.networks.optimising import Optimiser

# Logits are compared on the text's commonest tokens, the batch's own, and a sample that stands for the rest.
COMMON_TOKENS = 2048
SAMPLED_TOKENS = 2048
RELATIVE_RATE = 0.005  # Of a tensor's own size: the layers' scales differ a hundredfold.
FIRST_SOFTNESS = 0.3
SOFT_SHARE = 0.5  # Of the steps. The rest train the mesh as it will be run.


def distil(network: Decoder, batches: list[Tensor], taught: list[Tensor], steps: int) -> Iterator[int]:
    """`taught` has the dense network's final hidden states for each batch. Yields the steps done."""
    meshes = [part for part in network.modules() if isinstance(part, Mesh)]
    norms = [norm for block in network.blocks for norm in (block.mixer_norm, block.feed_forward_norm)]
    learning = [weight for part in (*meshes, *norms, network.final_norm) for weight in part.parameters()]
    groups = [
        {"params": [weight.requires_grad_()], "lr": RELATIVE_RATE * float(weight.detach().abs().mean())}
        for weight in learning
    ]
    optimiser = Optimiser(groups, steps)
    head = network.vocabulary.output.weight
    counts = torch.cat([batch.flatten() for batch in batches]).bincount(minlength=len(head))
    common = counts.argsort(descending=True)[:COMMON_TOKENS]
    order = torch.cat([torch.randperm(len(batches)) for _ in range(0, steps, len(batches))])[:steps]
    for step, index in enumerate(order.tolist()):
        yield step
        for mesh in meshes:
            mesh.train().softness = FIRST_SOFTNESS * max(0, 1 - step / (SOFT_SHARE * steps))
        tokens, log_weights = _compared(torch.cat([common, batches[index].flatten()]), len(head))
        with mixed_precision(head.device):
            wanted = functional.linear(taught[index].float(), head[tokens], log_weights).flatten(0, 1)
            given = functional.linear(network.read(batches[index]), head[tokens], log_weights).flatten(0, 1)
            loss = functional.cross_entropy(given, wanted.softmax(-1, dtype=torch.float))
        optimiser.descend(loss, step)
    network.eval().requires_grad_(False)


def _compared(certain: Tensor, vocabulary_size: int) -> tuple[Tensor, Tensor]:
    """Tokens, and the logarithm of how many each stands for."""
    is_other = torch.ones(vocabulary_size, dtype=torch.bool, device=certain.device).index_fill(
        0, certain, False
    )
    certain, others = (~is_other).nonzero()[:, 0], is_other.nonzero()[:, 0]
    # Kernels are compiled for each shape, so the total is rounded.
    sampled = others[torch.randperm(len(others))[: SAMPLED_TOKENS - len(certain) % 512]]
    stands_for = torch.ones(len(certain) + len(sampled), device=certain.device)
    stands_for[len(certain) :] = len(others) / max(1, len(sampled))
    return torch.cat([certain, sampled]), stands_for.log()
