"""Mesh attention: a token sees the first token, a window, and earlier tokens on the nodes nearest its query.

Each key belongs to a node, which remembers only its latest few, so the state is bounded.
"""

import torch
from torch import Tensor
from torch.nn import functional

from models.fem import nodes
from models.networks.config import Config
from models.networks.layers import Attention, Memory

SLACK = 32  # Forgotten tokens are cleared out in batches of this many.
NEVER = torch.iinfo(torch.int64).max
COARSEST = 4  # A head that hardly looks beyond its window has this many times fewer nodes.
FITTING_KEYS = 8192


class MeshAttention(Attention):
    nodes: Tensor  # [key head, node, channel]
    unused: Tensor  # The nodes that a coarser head does without.

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        assert config.attention_mesh
        self.mesh = mesh = config.attention_mesh
        self.capacity = 1 + mesh.window + mesh.nodes * mesh.slots
        self.register_buffer("nodes", torch.zeros(config.key_heads, mesh.nodes, config.head_width))
        self.register_buffer("unused", torch.zeros(config.key_heads, 1, mesh.nodes, dtype=torch.bool))

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, memory: Memory | None, start: int
    ) -> Tensor:
        now = torch.arange(start, start + keys.shape[2], device=keys.device)
        owners = nodes.closeness(keys, self.nodes).masked_fill(self.unused, -torch.inf).argmax(-1)
        held = {"keys": keys, "values": values, "owners": owners, "places": now.expand_as(owners)}
        if memory:
            held = {name: torch.cat([memory[name], new], 2) for name, new in held.items()}
        owners, places = held["owners"], held["places"]
        displaced = self._displaced(owners, places)

        # Queries that share keys are laid out as [batch, key head, sharer, time, key].
        affinity = queries.unflatten(1, (len(self.nodes), -1)) @ self.nodes[:, None].mT
        affinity = affinity.masked_fill(self.unused[:, None], -torch.inf)
        is_near = affinity >= affinity.topk(self.mesh.neighbours).values[..., -1:]
        on_near_node = is_near.gather(-1, owners[:, :, None, None].expand(*is_near.shape[:-1], -1))
        then, until, at = places[:, :, None, None], displaced[:, :, None, None], now[:, None]
        visible = (then <= at) & (
            (then > at - self.mesh.window) | (then == 0) | (on_near_node & (at < until))
        )
        if memory is not None:
            memory.update(self._forget(held, displaced, start + len(now)))
        return functional.scaled_dot_product_attention(
            queries, held["keys"], held["values"], visible.flatten(1, 2), enable_gqa=True
        )

    def _displaced(self, owners: Tensor, places: Tensor) -> Tensor:
        """For each key, the place of the token that pushes it off its node."""
        slots = self.mesh.slots
        by_node, order = owners.sort(stable=True)
        later_node = functional.pad(by_node, (0, slots), value=-1)[..., slots:]
        later_place = functional.pad(places.gather(-1, order), (0, slots))[..., slots:]
        return torch.empty_like(order).scatter(
            -1, order, later_place.masked_fill(later_node != by_node, NEVER)
        )

    def _forget(self, held: Memory, displaced: Tensor, end: int) -> Memory:
        places = held["places"]
        if places.shape[2] <= self.capacity + SLACK:
            return held
        # A key that was displaced latest goes last, so what stays of a node is always its latest keys.
        worth = displaced.masked_fill((places == 0) | (places > end - self.mesh.window), NEVER)
        kept = worth.topk(self.capacity).indices.sort().values
        return {
            name: tensor.take_along_dim(kept[..., None] if tensor.dim() == 4 else kept, 2)
            for name, tensor in held.items()
        }

    @torch.no_grad()
    def fit(self, samples: list[tuple[Tensor, Tensor]]) -> None:
        """Place each head's nodes among its keys; the more it looks beyond the window, the finer its mesh."""
        queries, keys = max(samples, key=lambda sample: sample[0].shape[2])
        scores = queries.unflatten(1, (len(self.nodes), -1)) @ keys[:, :, None].mT / keys.shape[-1] ** 0.5
        is_past = torch.ones(scores.shape[-2:], dtype=torch.bool, device=keys.device).tril()
        shares = scores.float().masked_fill(~is_past, -torch.inf).softmax(-1)
        reach = shares.tril(-self.mesh.window)[..., 1:].sum(-1).mean((0, 2, 3))
        points = torch.cat([keys[:, :, 1:].transpose(0, 1).flatten(1, 2) for _, keys in samples], 1).float()
        for head, share in enumerate((reach / reach.max().clamp(min=1e-6)).tolist()):
            count = max(round(self.mesh.nodes * share), self.mesh.nodes // COARSEST, self.mesh.neighbours)
            self.nodes[head, :count], _ = nodes.place(points[head, :FITTING_KEYS], count)
            self.unused[head, :, count:] = True
