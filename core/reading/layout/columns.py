"""Restores the reading order of columns that were drawn line by line, or right before left."""

from bisect import bisect
from itertools import pairwise

from core.reading.layout.figures import ends_in_figures
from core.reading.layout.pieces import Piece

COLUMN_LINES = 5


def in_reading_order(pieces: list[Piece]) -> list[Piece]:
    """Most files already draw their text in order, and then theirs is kept."""
    prose = [piece for piece in pieces if _is_prose(piece)]
    gutter = _gutter(prose)
    if gutter is None:
        return pieces
    # Lines across the gutter cut the page into bands, each with its own columns.
    cuts = sorted(piece.baseline for piece in pieces if piece.left < gutter < piece.right or piece.margin)

    def place(piece: Piece) -> tuple[int, int]:
        if piece.left < gutter < piece.right or piece.margin:
            return bisect(cuts, piece.baseline - 0.3 * piece.size), 2
        return bisect(cuts, piece.baseline), int(piece.left >= gutter)

    places = [place(piece) for piece in prose]
    if not any(first[0] == then[0] and (first[1], then[1]) == (1, 0) for first, then in pairwise(places)):
        return pieces
    groups: dict[tuple[int, int], list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(place(piece), []).append(piece)
    return [
        piece
        for key in sorted(groups)
        for piece in (in_reading_order(groups[key]) if key[1] == 1 else groups[key])
    ]


def _is_prose(piece: Piece) -> bool:
    return piece.text.count(" ") >= 3 and not piece.margin and not ends_in_figures(piece.text)


def _gutter(prose: list[Piece]) -> float | None:
    """The leftmost line that has a column of running text on either side."""
    starts = sorted(piece.left for piece in prose)
    tried = -1e9
    for start, later in zip(starts[COLUMN_LINES:], starts[2 * COLUMN_LINES - 1 :], strict=False):
        if later - start > 4 or start - tried < 4 or start - starts[0] < 80:
            continue
        tried = start
        left = [piece for piece in prose if piece.right < start - 2]
        right = [piece for piece in prose if start - 2 <= piece.left < start + 3 * piece.size]
        if _is_running_text(left, right) and _is_running_text(right, left):
            return start - 2
    return None


def _is_running_text(column: list[Piece], beside: list[Piece]) -> bool:
    """Unlike a table's cells, a column's lines fill its width and follow closely, breaking mid-sentence."""
    if len(column) < COLUMN_LINES or len(beside) < COLUMN_LINES:
        return False
    top, bottom = min(piece.baseline for piece in beside), max(piece.baseline for piece in beside)
    lines = sorted(
        (piece for piece in column if top - 5 < piece.baseline < bottom + 5), key=lambda piece: piece.baseline
    )
    if len(lines) < COLUMN_LINES:
        return False
    width = sorted(piece.right - piece.left for piece in lines)[-2]
    flowing = sum(
        upper.right - upper.left > 0.75 * width and lower.baseline - upper.baseline < 1.7 * upper.size
        for upper, lower in pairwise(lines)
    )
    unfinished = sum(piece.text[0].islower() for piece in lines)
    return flowing >= 0.6 * (len(lines) - 1) and unfinished >= 0.4 * len(lines)
