"""Exact search over the vectors that no index holds."""

from collections.abc import Mapping

import numpy as np

from core.library.vectors import Block, Vectors, nearest

KEPT = 250_000  # Vectors, at 1.5 KB each.


class Scan:
    """Reading vectors takes far longer than comparing them, so those of the last search stay in memory."""

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._kept: dict[str, dict[tuple[str, int, int], list[Block]]] = {}

    def nearest(
        self, encoder: str, query: np.ndarray, count: int, applied: Mapping[str, int]
    ) -> dict[int, float]:
        """Each shard is scanned past its `applied` sequence number. Deleted passages may be among these."""
        spans = [
            (self._vectors.mesh_version(), 0, 0),
            *(
                (name, applied.get(name, first - 1) + 1, last)
                for name, (first, last) in self._vectors.shards().items()
            ),
        ]
        before, kept, room = self._kept.pop(encoder, {}), {}, KEPT
        found: dict[int, float] = {}
        for span in spans:
            blocks = []
            for block in before.pop(span, None) or self._vectors.in_sequence(encoder, *span[1:]):
                found |= nearest([block], query, count)
                if (room := room - len(block[0])) >= 0:
                    blocks.append(block)
            if room >= 0:
                kept[span] = blocks
        self._kept[encoder] = kept
        return found

    def forget(self) -> None:
        self._kept = {}
