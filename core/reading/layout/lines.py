"""A line of a page while its role is being decided."""

from dataclasses import dataclass

from core.reading.layout.pieces import Piece
from core.reading.parts import Kind


@dataclass(slots=True, eq=False)
class Line:
    text: str
    whole: Piece  # Its extent and type.
    pieces: list[Piece]
    kind: Kind
    continues: bool = False  # It belongs to the block of the line before.
    cells: int = 0  # For a row found by its cells' places: how many it has.
    opens: bool = False  # The first such row of its table.
    context: str = ""
