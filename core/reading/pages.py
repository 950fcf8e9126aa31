"""What reading a file gives, whatever its format."""

from dataclasses import dataclass
from typing import Literal

# Left, top, right and bottom, as shares of the page as displayed, from its top left corner.
Rectangle = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Block:
    """A span of a page's text. Blocks are in order and cover all but white space.

    `text` is a paragraph or list item, `row` one row of a table, `columns` a table's caption, units or
    column headings where they stand, and `margin` a running header, footer or page number.
    """

    kind: Literal["text", "heading", "row", "columns", "margin"]
    start: int
    end: int
    context: str = ""  # For a row: its table's caption, units and column headings, one line each.
    label: str = ""  # A finer place than the page's, such as "row 12".


@dataclass(frozen=True, slots=True)
class Page:
    """A page or slide, or a bounded part of a format without pages.

    Pages with a number are joined by form feeds to give the document's text; the others are joined as they
    are, so they carry their own closing line breaks.
    """

    text: str
    blocks: tuple[Block, ...]
    number: int | None = None  # The 1-based position in the file.
    label: str = ""  # What people call it: "p. iv", "slide 3", "sheet Sales", a section's heading.
    section: tuple[str, ...] = ()  # The headings in force where the page begins, outermost first.
    total: int | None = None  # How many pages the file has, where that is known.
    needs_ocr: bool = False  # It has no usable text layer; `recognise` reads it.
    problem: str = ""  # Why this page alone could not be read.
    boxes: tuple[tuple[int, int, Rectangle], ...] = ()  # Where spans of recognised text stand.
