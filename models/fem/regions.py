"""Divides a vocabulary into regions, and learns to estimate their probabilities."""

from collections.abc import Generator

import torch
from torch import Tensor
from torch.nn import functional

from models.fem import nodes
from models.fem.fitting import RIDGE, regress, standardise
from models.fem.vocabulary import MeshVocabulary, recent_tokens
from models.networks.compute import mixed_precision, quick_products
from models.networks.decoder import Decoder
from models.networks.plans import Working

PRIOR_BATCHES = 12
FLATTENING = 0.7  # What is rare in the fitting text may be common in another.
LEAST_CHANCE = 1e-20


@torch.no_grad()
def fit_vocabulary(network: Decoder, batches: list[Tensor]) -> Generator[Working, None, MeshVocabulary]:
    dense, fitted = network.vocabulary, MeshVocabulary(network.config).to(network.device)
    fitted.load_state_dict(dense.state_dict(), strict=False)
    mesh, weights = fitted.mesh, dense.output.weight
    hidden: list[Tensor] = []
    for batch in batches:
        yield Working("Meshing the vocabulary", len(hidden), 2 * len(batches))
        with mixed_precision(network.device):
            hidden.append(network.read(batch).float())
    points, mean, spread = standardise(torch.cat([each.flatten(0, 1) for each in hidden]))

    def predicted(index: int) -> tuple[Tensor, Tensor]:
        """The probabilities of tokens not just read, and the log-sum-exp of all logits."""
        with mixed_precision(network.device):
            logits = dense.output(hidden[index])
        chances = logits.softmax(-1, dtype=torch.float)
        best, token = chances.max(-1, keepdim=True)
        chances.scatter_(-1, recent_tokens(batches[index], mesh.recent), 0)
        return chances.flatten(0, 1), (logits.gather(-1, token) - best.log()).flatten(0, 1)

    means = [predicted(index)[0].mean(0) for index in range(min(PRIOR_BATCHES, len(batches)))]
    prior = torch.stack(means).mean(0) + LEAST_CHANCE
    common, rare = prior.argsort(descending=True).tensor_split([mesh.common])
    region_of, count = fitted.region_of, mesh.regions + mesh.common
    region_of[common] = torch.arange(mesh.regions, count, device=network.device)
    with quick_products(network.device):
        region_of[rare] = _divide(weights[rare] * spread, points, mesh.regions)
    prior **= FLATTENING
    fitted.log_share.copy_((prior / nodes.sums(prior, region_of, count)[region_of]).log())

    wanted = []
    for index in range(len(batches)):
        yield Working("Meshing the vocabulary", len(batches) + index, 2 * len(batches))
        chances, total = predicted(index)
        masses = chances.new_zeros(len(chances), count).scatter_add_(1, region_of.expand_as(chances), chances)
        wanted.append((masses[:, : mesh.regions] + LEAST_CHANCE).log() + total)
    targets = torch.cat(wanted)
    slopes = regress(points, targets - targets.mean(0), RIDGE * len(points) / 100).T / spread
    fitted.estimate.weight.copy_(torch.cat([slopes, weights[common]]))
    fitted.estimate.bias.copy_(functional.pad(targets.mean(0) - slopes @ mean, (0, mesh.common)))
    return fitted


def _divide(weights: Tensor, points: Tensor, count: int) -> Tensor:
    """Tokens share a region if their logits rise and fall together, not if their embeddings look alike."""
    variances, axes = torch.linalg.eigh((points.T @ points / len(points)).cpu().double())
    responses = (weights - weights.mean(0)) @ (axes * variances.clamp(min=0).sqrt()).float().to(points.device)
    return nodes.place(functional.normalize(responses), count)[1]
