"""Finds running headers, footers and page numbers: lines at a page's edge, set apart, that recur."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from core.reading.layout.figures import amounts, period_count
from core.reading.layout.pieces import Piece, body_size, joined, top_down
from core.reading.tables import UNITS

ZONE = 0.14  # Share of the page's height at either end.
EDGE_LINES = 3
_NUMBER = r"(?:[A-Z]{1,2}-)?\d{1,4}|[ivx]{1,6}"
_PAGE_NUMBER = re.compile(
    rf"(?:Page |p\. ?|Seite )?[-–—(\[]? ?({_NUMBER}) ?[-–—)\]]?(?: ?(?:of|/|von) ?\d+)?", re.I
)
_COUNTER = re.compile(r"(?i)\bpage \d+(?: of \d+)?|\b\d+ ?(?:of|/) ?\d+$|^\d{1,3}\b|\b\d{1,3}$")


@dataclass(frozen=True, slots=True)
class Edge:
    """One of the outermost lines. A page's edges run from the top inward, then from the bottom inward."""

    pieces: list[Piece]
    text: str
    key: str  # The text without its page number.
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
                    _COUNTER.sub("", whole.text).strip(" |-–—").casefold(),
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
    for at_top in (True, False):
        run: list[Edge] = []
        for edge in (edge for edge in own if edge.at_top == at_top):
            number = _PAGE_NUMBER.fullmatch(edge.text)
            if number and not period_count(edge.text) and (edge.in_zone or (not at_top and not run)):
                printed = number[1] if edge.set_apart or not run else printed
                run.append(edge)
                if edge.set_apart or len(run) == 1:
                    _flag(run)
            elif _recurs(edge, before, after):
                run.append(edge)
                if edge.set_apart:
                    _flag(run)
            else:
                break
    return printed


def _flag(run: list[Edge]) -> None:
    for edge in run:
        for piece in edge.pieces:
            piece.margin = True


def _recurs(edge: Edge, before: list[list[Edge]], after: list[list[Edge]]) -> bool:
    def count(pages: list[list[Edge]]) -> int:
        return sum(
            any(
                other.key == edge.key
                and other.at_top == edge.at_top
                and abs(other.depth - edge.depth) < reach
                for other in page
            )
            for page in pages
        )

    # Pages printed from a browser put their footer wherever the text ends.
    numbered = edge.key != edge.text.casefold()
    reach = float("inf") if numbered and not edge.at_top else 12
    if not (edge.in_zone or reach > 12) or len(edge.text) > 200 or amounts(edge.text) > 1:
        return False
    if edge.at_top and (UNITS.search(edge.text) or period_count(edge.text) > 1):
        return False
    earlier = count(before)
    if edge.at_top and not earlier and (edge.stands_out or not before):
        return False  # Where it first appears, it is the title.
    needed = 3 if edge.stands_out and edge.at_top else min(2, max(len(before) + len(after), 1))
    return earlier + count(after) >= needed
