"""Finds the table cell that holds a named item for a year."""

import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from core.answering.cells import Cell, cells_of
from core.search.glossary import holds, phrase
from core.search.ranking import Hit

# Words that a row's label may add without meaning something else.
_NEUTRAL = set(
    phrase(
        "total net consolidated loss income cash used provided expense plant equipment and other merchandise "
        "trade less attributable shareholders stockholders common inc corporation company intangible"
    ).split()
)
_PRIMARY = re.compile(r"statements? of|balance sheets?|income statements?", re.IGNORECASE)
_MOVEMENTS = re.compile(r"cash flows?", re.IGNORECASE)
_STOCKS = re.compile(r"inventor|receivable|payable", re.IGNORECASE)
CLEAR_LEAD = 0.5


@dataclass(frozen=True)
class Lookup:
    cell: Cell | None
    rivals: tuple[Cell, ...] = ()  # Equally good cells that disagree, when there is no answer.


def cells_in(hits: list[Hit]) -> list[Cell]:
    found = []
    for hit in hits:
        around = " ".join(line.text for line in hit.lines[:6])
        currency = " ".join(line.text for line in hit.lines if line.is_row and "$" in line.text)[:200]
        found += [cell for line in hit.lines for cell in cells_of(line, f"{around} {currency}")]
    return found


def look_up(cells: list[Cell], names: list[str], year: int, owner: set[str]) -> Lookup:
    """`names` are phrases for the item, and `owner` the terms of the company's name, which labels may add."""
    merit: dict[Cell, float] = {}
    for cell in cells:
        label = phrase(re.sub(r"\(.*?\)|,? net of .*|,? less .*", " ", cell.label))
        matched = [name for name in names if holds(label, name)]
        if cell.year != year or not matched:
            continue
        extra = set(label.split()) - set(max(matched, key=len).split()) - owner
        where = f"{cell.line.heading} {cell.line.context}"
        # In a cash flow statement, "Inventories" is their change and not their amount.
        if extra - _NEUTRAL or (_STOCKS.search(cell.label) and _MOVEMENTS.search(where)):
            continue
        merit[cell] = (
            2 * bool(_PRIMARY.search(where)) + ("total" in extra) - 0.6 * len(extra - {"total", "net"})
        )
    by_value: dict[Decimal, list[Cell]] = defaultdict(list)
    for cell in sorted(merit, key=lambda cell: -merit[cell]):
        by_value[abs(cell.value)].append(cell)
    best = [group[0] for group in by_value.values()]
    close = [cell for cell in best if merit[best[0]] - merit[cell] < CLEAR_LEAD]
    return Lookup(close[0]) if len(close) == 1 else Lookup(None, tuple(close))
