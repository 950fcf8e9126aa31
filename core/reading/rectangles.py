"""Merges the boxes of words into those of lines."""

from collections.abc import Sequence

from core.reading.pages import Rectangle


def union(boxes: Sequence[Rectangle]) -> Rectangle:
    x_starts, y_starts, x_ends, y_ends = zip(*boxes, strict=True)
    return min(x_starts), min(y_starts), max(x_ends), max(y_ends)


def by_line(boxes: Sequence[Rectangle], sideways: bool = False) -> list[Rectangle]:
    """Neighbours are on one line if they mostly overlap across the direction of writing."""
    low, high = (0, 2) if sideways else (1, 3)
    lines: list[Rectangle] = []
    for box in boxes:
        if lines:
            last = lines[-1]
            shared = min(last[high], box[high]) - max(last[low], box[low])
            if shared > 0.5 * min(last[high] - last[low], box[high] - box[low]):
                box = union([lines.pop(), box])
        lines.append(box)
    return lines
