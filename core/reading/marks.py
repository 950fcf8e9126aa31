"""Where a span of a page's text stands on the page."""

from collections.abc import Sequence
from pathlib import Path

from core.reading.pages import Rectangle
from core.reading.rectangles import by_line


def rectangles(
    path: Path, number: int, page_text: str, start: int, end: int, boxes: Sequence[tuple[int, int, Rectangle]]
) -> list[Rectangle]:
    """One rectangle per line of `page_text[start:end]`; none for formats that have no picture of a page."""
    if boxes:
        return by_line(
            [
                _share(box, first, last, start, end)
                for first, last, box in boxes
                if first < end and start < last
            ]
        )
    if path.suffix.lower() != ".pdf":
        return []
    from core.reading.pdf.locate import line_boxes

    return line_boxes(path, number, page_text, start, end)


def _share(box: Rectangle, first: int, last: int, start: int, end: int) -> Rectangle:
    left, top, right, bottom = box
    step = (right - left) / (last - first)
    return left + step * max(start - first, 0), top, right - step * max(last - end, 0), bottom
