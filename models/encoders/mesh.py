"""A lookup that stands in for the encoder: a token table and a piecewise-linear correction.

Shapes: n sampled texts, v distinct tokens among them, d dimensions, k mesh nodes.
"""

from collections.abc import Sequence

import numpy as np

RIDGE = 0.3
DENSE_WEIGHT = 0.5
TEXTS_PER_NODE = 24
ELEMENT_NODES = 3


def normalise(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


class Mesh:
    """Fitted to the exact vectors (n, d) of a sample, given as token ids. `words` is the encoder's table."""

    def __init__(self, sample: Sequence[Sequence[int]], exact: np.ndarray, words: np.ndarray) -> None:
        seen, frequency = np.unique(np.concatenate([np.unique(ids) for ids in sample]), return_counts=True)
        self._rarity = np.full(len(words), np.log(len(sample) + 1), np.float32)
        self._rarity[seen] = np.log((len(sample) + 1) / frequency)
        counts = np.zeros((len(sample), len(seen)), np.float32)
        for row, ids in zip(counts, sample, strict=True):
            tokens, weights = self._weigh(ids)
            row[np.searchsorted(seen, tokens)] = weights

        # Ridge regression in its dual form, on the counts and on the encoder's own word vectors, which
        # carry the fit over to tokens that the sample lacks. Both halves fold into one table.
        dense = counts @ words[seen].astype(np.float32)
        scale = DENSE_WEIGHT / np.square(dense).sum(axis=1).mean()
        self._mean = exact.mean(axis=0)
        kernel = counts @ counts.T + scale * dense @ dense.T + RIDGE * np.eye(len(sample), dtype=np.float32)
        inverse = np.linalg.inv(kernel)
        dual = inverse @ (exact - self._mean)
        self._table = words.astype(np.float32) @ (scale * dense.T @ dual)
        self._table[seen] += counts.T @ dual

        # The correction is fitted to leave-one-out errors, which are what unseen texts will have.
        errors = dual / np.diag(inverse)[:, None]
        rough = normalise(exact - errors)
        self._nodes = _place_nodes(rough, max(len(sample) // TEXTS_PER_NODE, ELEMENT_NODES + 1))
        shares = self._shares(rough)
        self._offsets = np.linalg.solve(shares.T @ shares + np.eye(len(self._nodes)), shares.T @ errors)

    def embed(self, texts: Sequence[Sequence[int]]) -> np.ndarray:
        rough = self._mean + np.array(
            [weights @ self._table[ids] for ids, weights in map(self._weigh, texts)]
        )
        return normalise(rough + self._shares(normalise(rough)) @ self._offsets)

    def _weigh(self, ids: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        # The encoder heeds the start of a text most.
        tokens, places = np.unique(ids, return_inverse=True)
        counts = np.bincount(places, 1 + 4 * np.exp(-np.arange(len(ids)) / 16))
        return tokens, normalise((np.sqrt(counts) * self._rarity[tokens]).astype(np.float32))

    def _shares(self, points: np.ndarray) -> np.ndarray:
        """Hat functions (n, k): each point is a blend of the nodes of its element."""
        nearness = points @ self._nodes.T
        rim = np.partition(nearness, -ELEMENT_NODES - 1, axis=1)[:, -ELEMENT_NODES - 1, None]
        hats = np.maximum(nearness - rim, 0)
        return hats / np.maximum(hats.sum(axis=1, keepdims=True), 1e-9)


def _place_nodes(points: np.ndarray, count: int) -> np.ndarray:
    """Spherical k-means."""
    nodes = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    for _ in range(6):
        members = np.eye(count, dtype=np.float32)[(points @ nodes.T).argmax(axis=1)]
        nodes = normalise(members.T @ points + 1e-3 * nodes)
    return nodes
