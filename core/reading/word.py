"""Word documents, as they read with tracked changes accepted."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import docx
from docx.document import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsmap, qn
from lxml import etree
from lxml.etree import _Element as Element

from core.reading.archives import check_archive
from core.reading.limits import ROW_CHARACTERS, at_most
from core.reading.numbering import Numbering, setting
from core.reading.pages import Page
from core.reading.parts import Item, parts_of, prose
from core.reading.tables import Row, table_items, with_captions

DEEPEST_STYLE = 20  # Styles can be based on each other in a ring.
PARAGRAPH, TABLE, TEXT, TEXT_BOX = map(qn, ("w:p", "w:tbl", "w:t", "w:txbxContent"))
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_NOTES = {qn("w:footnoteReference"): "footnotes", qn("w:endnoteReference"): "endnotes"}
_WRAPPERS = tuple(map(qn, ("w:sdt", "w:sdtContent", "w:customXml", "w:ins")))
_RUNS = etree.XPath("w:r[w:t]", namespaces=nsmap)


def read(path: Path) -> Iterator[Page]:
    check_archive(path)
    return parts_of(with_captions(_Reader(docx.Document(str(path))).items()))


def _children(parent: Element, *tags: str) -> Iterator[Element]:
    """Content controls may wrap any paragraph, row or cell."""
    for child in parent:
        if child.tag in _WRAPPERS:
            yield from _children(child, *tags)
        elif child.tag in tags:
            yield child


class _Reader:
    def __init__(self, document: Document) -> None:
        self._body = document.element.body
        self._styles = {style.get(qn("w:styleId")): style for style in document.styles.element}
        self._parts: dict[str, list[Element]] = {}
        for relation in document.part.rels.values():
            kind = relation.reltype.rpartition("/")[2]
            if (
                kind in ("footnotes", "endnotes", "numbering", "header", "footer")
                and not relation.is_external
            ):
                self._parts.setdefault(kind, []).append(parse_xml(relation.target_part.blob))
        self._numbering = Numbering(self._parts.get("numbering", []))
        self._notes = {
            (kind, note.get(qn("w:id"))): note
            for kind in _NOTES.values()
            for part in self._parts.get(kind, [])
            for note in part
        }
        self._lineage = cache(self._style_lineage)

    def items(self) -> Iterator[Item]:
        etree.strip_elements(self._body, _FALLBACK, qn("w:del"), qn("w:moveFrom"))
        yield from self._margins("header")
        yield from self._blocks(self._body)
        yield from self._margins("footer")

    def _margins(self, kind: str) -> Iterator[Item]:
        texts = (item.text for part in self._parts.get(kind, []) for item in self._blocks(part))
        return (Item("margin", text) for text in dict.fromkeys(texts))

    def _blocks(self, parent: Element) -> Iterator[Item]:
        for element in _children(parent, PARAGRAPH, TABLE):
            if element.tag == PARAGRAPH:
                yield from self._paragraph(element)
            elif (
                len(rows := list(_children(element, qn("w:tr")))) > 1
                and len(element.findall("w:tblGrid/*", nsmap)) != 1
            ):
                yield from table_items(self._rows(rows))
            else:  # A frame around ordinary text.
                for cell in (cell for row in rows for cell in _children(row, qn("w:tc"))):
                    yield from self._blocks(cell)

    def _paragraph(self, paragraph: Element) -> Iterator[Item]:
        texts, asides = [], []
        walk = etree.iterwalk(
            paragraph, events=("start",), tag=(TEXT, TEXT_BOX, qn("m:t"), *_CHARACTERS, *_NOTES)
        )
        for _, element in walk:
            if element.tag == TEXT_BOX:
                walk.skip_subtree()
                asides.append(element)
            elif element.tag in _NOTES:
                asides.append(self._notes.pop((_NOTES[element.tag], element.get(qn("w:id"))), None))
            else:
                texts.append(_CHARACTERS.get(element.tag) or element.text or "")
        if text := "".join(texts).strip():
            lineage = [paragraph, *self._lineage(setting([paragraph], "w:pPr/w:pStyle"))]
            level = _heading_level(lineage, text)
            yield from prose(f"{self._numbering.next_label(lineage)} {text}", level)
        for aside in asides:
            if aside is not None:
                yield from self._blocks(aside)

    def _style_lineage(self, name: str) -> list[Element]:
        lineage: list[Element] = []
        while (style := self._styles.get(name)) is not None and len(lineage) < DEEPEST_STYLE:
            lineage.append(style)
            name = setting([style], "w:basedOn")
        return lineage

    def _rows(self, rows: list[Element]) -> Iterator[Row]:
        above: list[str] = []
        for row in rows:
            cells = [""] * min(int(setting([row], "w:trPr/w:gridBefore") or 0), 64)
            for cell in _children(row, qn("w:tc")):
                merge = cell.find("w:tcPr/w:vMerge", nsmap)
                if merge is not None and merge.get(qn("w:val")) != "restart" and len(cells) < len(above):
                    cells.append(above[len(cells)])
                else:
                    items = at_most(self._blocks(cell), ROW_CHARACTERS, "in one row")
                    cells.append(" ".join(item.text.replace(" | ", ", ") for item in items))
                cells += [""] * (min(int(setting([cell], "w:tcPr/w:gridSpan") or 1), 64) - 1)
            above = cells
            yield Row(cells, is_heading=row.find("w:trPr/w:tblHeader", nsmap) is not None)


def _heading_level(lineage: list[Element], text: str) -> int:
    if len(text) > 200:
        return 0
    name = setting(lineage[1:], "w:name").lower()
    if numbered := re.fullmatch(r"heading (\d)", name):
        return int(numbered[1]) + 1
    if name == "title":
        return 1
    if (outline := setting(lineage, "w:pPr/w:outlineLvl")) and int(outline) < 9:
        return int(outline) + 2
    # Many writers only make their headings bold.
    runs = _RUNS(lineage[0]) if len(text) < 90 and text[-1] not in ".:," else []
    bold = (run.find("w:rPr/w:b", nsmap) for run in runs)
    return (
        11
        if runs and all(mark is not None and mark.get(qn("w:val")) not in ("0", "false") for mark in bold)
        else 0
    )
