"""Finds running headers, footers and page numbers: lines at a page's edge, set apart, that recur."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from core.reading.layout.figures import STATEMENT_TITLE, amounts, is_only_periods, period_count
from core.reading.layout.pieces import Piece, body_size, joined, top_down
from core.reading.tables import UNITS

ZONE = 0.14  # Share of the page's height at either end.
EDGE_LINES = 3
_NUMBER = r"(?:[A-Z]{1,2}-)?\d{1,4}|[ivx]{1,6}"
_PAGE_NUMBER = re.compile(
    rf"(?:Page |p\. ?|Seite )?[-–—(\[]? ?({_NUMBER}) ?[-–—)\]]?(?: ?(?:of|/|von) ?\d+)?", re.I
)
_DIGITS = re.compile(r"(\d+)")


@dataclass(frozen=True, slots=True)
class Edge:
    """One of the outermost lines. A page's edges run from the top inward, then from the bottom inward."""

    pieces: list[Piece]
    text: str
    parts: list[str]  # The text, cut so that every second part is a number.
    at_top: bool
    depth: float
    in_zone: bool
    set_apart: bool
    stands_out: bool  # In larger or bolder type, as a title would be.


def edges(pieces: list[Piece], page_box: tuple[float, float, float, float]) -> list[Edge]:
    if not pieces:
        return []
    turns = Counter(piece.turns for piece in pieces).most_common(1)[0][0]
    left, bottom, right, top = page_box
    upper, lower = ((-top, -bottom), (left, right), (bottom, top), (-right, -left))[turns]
    lines = top_down(piece for piece in pieces if piece.turns == turns)
    body, found = body_size(pieces), []
    for at_top, inward in ((True, lines), (False, lines[::-1])):
        for line, inner in pairwise(inward[: EDGE_LINES + 1]):
            whole = joined(line)
            depth = whole.baseline - upper if at_top else lower - whole.baseline
            found.append(
                Edge(
                    line,
                    whole.text,
                    _DIGITS.split(whole.text.casefold()[:200]),
                    at_top,
                    depth,
                    in_zone=depth < ZONE * (lower - upper),
                    set_apart=abs(inner[0].baseline - whole.baseline) > 1.7 * max(min(whole.size, body), 6),
                    stands_out=whole.bold or whole.size > 1.1 * body,
                )
            )
    return found


def mark(own: list[Edge], before: list[list[Edge]], after: list[list[Edge]]) -> str:
    """Flag the page's margin pieces, given the neighbouring pages' edges; return its printed number."""
    printed = ""
    neighbours = [*enumerate(before, -len(before)), *enumerate(after, 1)]
    for at_top in (True, False):
        run: list[Edge] = []
        for edge in (edge for edge in own if edge.at_top == at_top):
            number = _PAGE_NUMBER.fullmatch(edge.text)
            if number and not period_count(edge.text) and (edge.in_zone or (not at_top and not run)):
                printed = number[1] if edge.set_apart or not run else printed
                run.append(edge)
                if edge.set_apart or len(run) == 1:
                    _flag(run)
            elif (counter := _counter(edge, neighbours)) or _recurs(edge, before, after):
                run.append(edge)
                if edge.set_apart:
                    _flag(run)
                    printed = printed or counter
            else:
                break
    return printed


def _flag(run: list[Edge]) -> None:
    for edge in run:
        for piece in edge.pieces:
            piece.margin = True


def _counter(edge: Edge, neighbours: list[tuple[int, list[Edge]]]) -> str:
    """The number in a line that counts along with the pages, if there is one."""
    parts = edge.parts
    if len(parts) < 3 or len(edge.text) > 120 or amounts(edge.text) > 2:
        return ""
    if edge.at_top and (edge.stands_out or not edge.in_zone):
        return ""
    for index in range(1, len(parts), 2):
        # A footer that names the section changes its words, but keeps the number at an end.
        at_end = not edge.at_top and edge.in_zone and index in _ends(parts)
        agreeing = 0
        for distance, page in neighbours:
            number = str(int(parts[index]) + distance)
            expected = [*parts[:index], number, *parts[index + 1 :]]
            agreeing += any(
                other.parts == expected
                or (
                    at_end
                    and _same_place(edge, other, 2)
                    and number in (other.parts[end] for end in _ends(other.parts))
                )
                for other in page
            )
        if agreeing >= _needed(len(neighbours)):
            return parts[index]
    return ""


def _ends(parts: list[str]) -> list[int]:
    return [
        index for index, outer in ((1, parts[0]), (len(parts) - 2, parts[-1])) if not outer and len(parts) > 2
    ]


def _same_place(edge: Edge, other: Edge, tolerance: float) -> bool:
    return edge.at_top == other.at_top and abs(edge.depth - other.depth) < tolerance


def _needed(neighbours: int) -> int:
    return 2 if neighbours > 1 else 1


def _recurs(edge: Edge, before: list[list[Edge]], after: list[list[Edge]]) -> bool:
    def count(pages: list[list[Edge]]) -> int:
        return sum(
            any(other.text == edge.text and _same_place(edge, other, 12) for other in page) for page in pages
        )

    if not edge.in_zone or len(edge.text) > 200 or amounts(edge.text) > 1:
        return False
    heads_table = UNITS.search(edge.text) or STATEMENT_TITLE.fullmatch(edge.text) or len(edge.pieces) > 3
    if edge.at_top and (heads_table or period_count(edge.text) > 2 or is_only_periods(edge.text)):
        return False
    earlier = count(before)
    if not before or (edge.at_top and edge.stands_out and not earlier):
        return False  # Where it first appears it is a title or a notice, to be found once.
    return earlier + count(after) >= (
        3 if edge.stands_out and edge.at_top else _needed(len(before) + len(after))
    )
