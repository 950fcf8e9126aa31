"""HTML as headings, paragraphs and table rows. Web pages, e-books and e-mail share it."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree, html

from core.errors import Unreadable
from core.reading import limits
from core.reading.characters import visible
from core.reading.decoding import open_text
from core.reading.parts import Item, prose
from core.reading.tables import Row, table_items

WIDEST_SPAN = 100
LONGEST_NUMBER = 20
LONGEST_CELL = 1500  # A table with more in one cell lays out a page.
_UNSEEN = re.compile("head|script|style|noscript|template|svg|iframe|object|select|textarea|annotation")
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|"
    "footer|form|h[1-6r]|header|legend|li|main|nav|[ou]l|p|pre|section|summary|table|t[dhr]"
)
_HEADING = re.compile("h([1-6])")
_HIDDEN = re.compile(r"display\s*:\s*none", re.I)
_SPACE = re.compile(r"\s+")
_ROWS = etree.XPath("tr | */tr")
_SIGN_AFTER = ("%", ")", ")%")


def parse_file(path: Path) -> html.HtmlElement:
    limits.check_size(path.stat().st_size, limits.MARKUP_BYTES)
    with open_text(path) as file:
        return parse(file.read())


def parse(source: str) -> html.HtmlElement:
    # XHTML may close any element at once, which an HTML parser would take as opening it.
    content = re.sub(r"<(title|script|style|textarea|iframe)\b[^<>]*/>", "", visible(source)).encode()
    limits.check_size(len(content), limits.MARKUP_BYTES)
    limits.check_count(limits.nodes_in(content), limits.MARKUP_NODES, limits.NODES)
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(content, parser)
    if parser.error_log.filter_types([etree.ErrorTypes.ERR_RESOURCE_LIMIT]):
        # The parser stops there, and would give the page without its rest.
        raise Unreadable("Its elements are nested too deeply; save it from your browser as a PDF.")
    return parser.makeelement("html") if root is None else root


def items_of(root: html.HtmlElement, tables: bool = True) -> Iterator[Item]:
    run: list[str] = []
    marker, level = "", 0
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        if _BLOCK.fullmatch(tag) and not (level and not _HEADING.fullmatch(tag)):
            if text := "".join(run).strip():
                yield from prose(marker + text.rstrip("¶#" if level else ""), level)
                marker = ""
            run.clear()
        heading = _HEADING.fullmatch(tag)
        if event == "end":
            level, marker = 0 if heading else level, "" if tag == "li" else marker
            run.append(_SPACE.sub(" ", element.tail or "") if element is not root else "")
        elif _is_unseen(element) and not (level and tag == "button"):
            walk.skip_subtree()
        elif tag == "pre":
            walk.skip_subtree()
            yield from _preformatted(element)
        elif tag == "table" and tables and _holds_data(element):
            walk.skip_subtree()
            caption = " ".join(_cell_text(found) for found in element.iterchildren("caption"))
            yield from table_items(_rows(element), caption)
        elif tag == "br":
            if "".join(run[-3:]).replace(" ", "").endswith("\n") and not level:
                yield from prose(marker + "".join(run))
                run, marker = [], ""
            run.append("\n")
        else:
            level = int(heading[1]) if heading else level
            marker = _list_marker(element) if tag == "li" else marker
            run.append(_SPACE.sub(" ", element.text or ""))
    yield from prose("".join(run))


def _is_unseen(element: html.HtmlElement) -> bool:
    if element.tag == "button":
        return element.get("aria-expanded") is None  # One that unfolds an answer holds its question.
    hidden = element.tag not in ("html", "body") and _HIDDEN.search(element.get("style", ""))
    return bool(hidden or _UNSEEN.fullmatch(element.tag))


def _list_marker(item: html.HtmlElement) -> str:
    parent, before = item.getparent(), next(item.itersiblings("li", preceding=True), None)
    if parent is None or parent.tag != "ol":
        return "• "
    last = "" if before is None else before.get("value", "")
    number = item.get("value") or (str(int(last) + 1) if last.isdecimal() else parent.get("start", "1"))
    number = visible(number)[:LONGEST_NUMBER]
    item.set("value", number)
    return f"{number}. "


def _preformatted(element: html.HtmlElement) -> Iterator[Item]:
    for line_break in element.iter("br"):
        line_break.text = "\n"
    text = visible("\n".join(element.text_content().splitlines())).strip("\n")
    if text.strip():
        yield Item("text", text + "\n\n", preformatted=True)


def _holds_data(table: html.HtmlElement) -> bool:
    if (
        table.get("role") == "presentation"
        or next(table.iterdescendants("table", "h1", "h2"), None) is not None
    ):
        return False
    rows = _ROWS(table)
    if sum(len(row) > 1 for row in rows) < 2:
        return False
    return all(len(cell.text_content()) < LONGEST_CELL for row in rows[:50] for cell in row)


def _cell_text(cell: html.HtmlElement) -> str:
    return (
        " ".join(item.text.strip() for item in items_of(cell, tables=False)) if len(cell) else cell.text or ""
    )


def _span(cell: html.HtmlElement, name: str) -> int:
    value = cell.get(name, "").strip()
    return min(max(int(value[:4]), 1), WIDEST_SPAN) if value.isdecimal() else 1


def _rows(table: html.HtmlElement) -> Iterator[Row]:
    """A cell that spans rows is repeated in each; one that spans columns stands in the first."""
    spanning: dict[int, tuple[str, int]] = {}
    for row in _ROWS(table):
        own = list(row.iterchildren("td", "th"))
        placed = {column: text for column, (text, _) in spanning.items()}
        spanning = {column: (text, left - 1) for column, (text, left) in spanning.items() if left > 1}
        column = 0
        for cell in own:
            while column in placed:
                column += 1
            limits.check_count(column, limits.COLUMNS, "columns")
            text, height = _cell_text(cell), _span(cell, "rowspan")
            for _ in range(_span(cell, "colspan")):
                placed[column] = text
                if height > 1:
                    spanning[column] = (text, height - 1)
                text, column = "", column + 1
        cells = [placed.get(index, "") for index in range(max(placed, default=-1) + 1)]
        _attach_signs(cells)
        is_heading = row.getparent().tag == "thead" or all(
            cell.tag == "th" or not cell.text_content().strip() for cell in own
        )
        yield Row(cells, is_heading=is_heading)


def _attach_signs(cells: list[str]) -> None:
    """Financial tables give "$" and ")" cells of their own, under the heading of the figure's column."""
    for index in range(len(cells) - 1):
        cell, following = cells[index].strip(), cells[index + 1].strip()
        if (cell in ("$", "€", "£") and following) or (
            following in _SIGN_AFTER and cell.rstrip(")")[-1:].isdigit()
        ):
            cells[index], cells[index + 1] = cell + following, ""
