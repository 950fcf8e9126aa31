"""Leaves out the numbers along a chart's axes, which read like data but state nothing."""

import math
import re
from itertools import groupby, pairwise

from core.reading.layout.pieces import Piece
from core.reading.tables import YEAR

TICKS = 3
_NUMBER = re.compile(r"[$€£]?([-−]?\d[\d,]*(?:\.\d+)?)%?")


def without_scales(pieces: list[Piece]) -> list[Piece]:
    """An upright scale is drawn from the bottom up in even steps, as no table is.

    A level one could head a table's columns, so it goes only when drawn right next to an upright one.
    """
    kept: list[Piece] = []
    for numeric, group in groupby(
        pieces, key=lambda piece: piece.text[-1] in "0123456789%" and bool(_values(piece))
    ):
        run = list(group)
        ticks = _upright_ticks(run) if numeric else set()
        kept += (piece for piece in run if piece not in ticks and not (ticks and _is_even(_values(piece))))
    return kept


def _values(piece: Piece) -> list[float]:
    values = []
    for word in piece.text.split(" ", 40):
        if not (found := _NUMBER.fullmatch(word)) or YEAR.fullmatch(word):
            return []
        values.append(float(found[1].replace(",", "").replace("−", "-")))
    return values


def _is_even(values: list[float], tolerance: float = 1e-6) -> bool:
    steps = [then - first for first, then in pairwise(values)]
    return len(values) >= TICKS and all(
        step > 0 and math.isclose(step, steps[0], rel_tol=tolerance) for step in steps
    )


def _upright_ticks(run: list[Piece]) -> set[Piece]:
    ticks: set[Piece] = set()
    for start in range(len(run) - TICKS + 1):
        window = run[start : start + TICKS]
        values = [value for piece in window for value in _values(piece)]
        if len(values) == TICKS and _is_even(values) and _is_even([-piece.baseline for piece in window], 0.1):
            ticks.update(window)
    return ticks
