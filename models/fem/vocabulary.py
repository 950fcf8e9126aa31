"""An output head that scores only the vocabulary's likeliest regions token by token.

Any other token gets its usual share of its region's estimated probability, so that every token has one.
"""

from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.networks.config import Config
from models.networks.layers import Memory, Vocabulary


def recent_tokens(tokens: Tensor, count: int) -> Tensor:
    """For each place, the last `count` tokens up to it. The first token fills in where there are fewer."""
    return torch.cat([tokens[:, :1].expand(-1, count - 1), tokens], 1).unfold(1, count, 1)


class MeshVocabulary(Vocabulary):
    region_of: Tensor  # By token.
    log_share: Tensor  # By token: of its region's probability.

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        assert config.vocabulary_mesh
        self.mesh = config.vocabulary_mesh
        self.estimate = nn.Linear(config.width, self.mesh.regions + self.mesh.common)  # Of log-sum-exp.
        self.register_buffer("region_of", torch.zeros(config.vocabulary_size, dtype=torch.long))
        self.register_buffer("log_share", torch.zeros(config.vocabulary_size))

    @cached_property
    def _members(self) -> tuple[Tensor, ...]:
        return self.region_of.argsort().split(self.region_of.bincount(minlength=self.mesh.regions).tolist())

    def forward(self, hidden: Tensor, tokens: Tensor, memory: Memory | None) -> Tensor:
        mesh = self.mesh
        if memory:
            tokens = torch.cat([memory["recent"], tokens], 1)
        if memory is not None:
            memory["recent"] = tokens[:, -mesh.recent :].clone()
        estimates = self.estimate(hidden)
        regions = estimates[..., : mesh.regions].topk(mesh.scored, sorted=False).indices
        if hidden.shape[:2] == (1, 1):
            members = [self._members[region] for region in regions.flatten().tolist()]
            scored = torch.cat([*members, tokens[0, -mesh.recent :].unique()])
            logits = estimates.flatten().index_select(0, self.region_of).add_(self.log_share)
            exact = functional.embedding(scored, self.output.weight) @ hidden.flatten()
            return logits.index_copy_(0, scored, exact)[None, None]
        # For many places at once one full product is quicker. What it should not have scored is dropped.
        is_scored = torch.zeros_like(estimates, dtype=torch.bool).scatter(-1, regions, True)[
            ..., self.region_of
        ]
        is_scored.scatter_(-1, recent_tokens(tokens, mesh.recent)[:, -hidden.shape[1] :], True)
        return torch.where(is_scored, self.output(hidden), estimates[..., self.region_of] + self.log_share)
