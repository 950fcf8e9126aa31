"""HTML as headings, paragraphs and table rows. Web pages, e-books and e-mail share it."""

import re
from pathlib import Path

from lxml import etree, html

from core.errors import Unreadable
from core.reading.characters import visible
from core.reading.decoding import open_text
from core.reading.limits import MARKUP_BYTES, check_size

WIDEST_SPAN = 100
_UNSEEN = frozenset(["head", "script", "style", "noscript", "template", "svg", "iframe", "object", "select", "button", "textarea"])
_BLOCKS = frozenset(
    ["address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "nav", "ol", "p", "section", "summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"]
)
_HEADING = re.compile(r"h[1-6]")
_HIDDEN = re.compile(r"display\s*:\s*none", re.I)


def parse_file(path: Path) -> html.HtmlElement:
    check_size(path.stat().st_size, MARKUP_BYTES)
    with open_text(path) as file:
        return parse(file.read())


def parse(source: str) -> html.HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        return html.document_fromstring(visible(source).encode(), parser)
    except etree.ParserError:
        raise Unreadable("It holds no text; check that it is the page you meant.") from None
