"""PowerPoint slides with their tables, chart data and speaker's notes."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pptx
from lxml import etree
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from core.reading.archives import check_archive
from core.reading.display import displayed
from core.reading.limits import PAGE_CHARACTERS, at_most, check_pages
from core.reading.pages import Page
from core.reading.parts import Item, page_of, prose
from core.reading.tables import Row, table_items, with_captions

_TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE)
_MARGINS = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.DATE)


def read(path: Path) -> Iterator[Page]:
    check_archive(path)
    slides = pptx.Presentation(str(path)).slides
    total = len(slides)
    check_pages(total)
    for number, slide in enumerate(slides, 1):
        items = list(at_most(_items(slide), PAGE_CHARACTERS, "on one slide"))
        section = tuple(item.text.strip() for item in items[:1] if item.level)
        yield page_of(items, number=number, label=f"slide {number}", section=section, total=total)


def _items(slide: Any) -> Iterator[Item]:
    yield from with_captions(_shapes(slide.shapes))
    for relation in slide.part.rels.values():
        if relation.reltype.endswith("/diagramData"):  # SmartArt keeps its words in a part of its own.
            yield from _paragraphs(parse_xml(relation.target_part.blob))
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        yield from (Item("text", item.text, label="notes") for item in prose(notes.text))


def _role(shape: Any) -> PP_PLACEHOLDER | None:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _shapes(shapes: Iterable[Any]) -> Iterator[Item]:
    for shape in sorted(shapes, key=lambda shape: _role(shape) not in _TITLES):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield from table_items(_table_rows(shape.table))
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart.element)
        elif shape.has_text_frame and _role(shape) in _TITLES:
            yield from prose(shape.text_frame.text, level=1)
        elif shape.has_text_frame:
            for item in _paragraphs(shape.element):
                yield Item("margin", item.text) if _role(shape) in _MARGINS else item


def _paragraphs(element: etree._Element) -> Iterator[Item]:
    for paragraph in element.iter(qn("a:p")):
        yield from prose(paragraph.text)


def _table_rows(table: Any) -> Iterator[Row]:
    above: list[str] = []
    for row in table._tbl.tr_lst:  # `table.rows` lists them all again for each one.
        cells = [
            above[column] if cell.vMerge and column < len(above) else "" if cell.is_spanned else cell.text
            for column, cell in enumerate(row.tc_lst)
        ]
        above = cells
        yield Row(cells)


def _chart(chart: etree._Element) -> Iterator[Item]:
    """Read from the XML, since the library's own classes cover only some kinds of chart."""

    def values(series: etree._Element, *tags: str) -> dict[int, str]:
        holder = next(series.iterchildren(*map(qn, tags)), None)
        if holder is None:
            return {}
        pattern = holder.findtext(f".//{qn('c:formatCode')}")
        points = {
            int(point.get("idx")): point.findtext(qn("c:v"), "")
            for point in reversed(list(holder.iter(qn("c:pt"))))
        }
        return {
            index: displayed(float(text), pattern) if pattern and text[-1:].isdigit() else text
            for index, text in sorted(points.items())
        }

    title = " ".join(
        item.text.strip() for found in chart.iterfind(f"*/{qn('c:title')}") for item in _paragraphs(found)
    )
    all_series = list(chart.iter(qn("c:ser")))
    if all_series:
        names = ["", *(" ".join(values(series, "c:tx").values()) for series in all_series)]
        columns = [
            values(all_series[0], "c:cat", "c:xVal"),
            *(values(series, "c:val", "c:yVal") for series in all_series),
        ]
        rows = (Row([column.get(index, "") for column in columns]) for index in sorted(set(chain(*columns))))
        yield from table_items(chain([Row(names, is_heading=True)], rows), title)
