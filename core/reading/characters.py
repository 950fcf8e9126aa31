"""Keeps invisible and presentational characters out of the text."""

import re
import unicodedata

_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ud800-\udfff\ufeff\ufffe\uffff]"
)
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
BULLETS = "•◦▪▫■□●○‣⁃∙·➢►▶❖✓✔◆♦\uf000-\uf8ff"  # Symbol fonts put their bullets in the private use area.
LIST_MARKER = re.compile(
    rf"[{BULLETS}]|(?:[-–—*+]|\(?(?:\d{{1,2}}|[a-z]|[ivx]{{2,4}})[.)]|\[\d{{1,3}}\])(?:\s|$)"
)


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def one_line(text: str) -> str:
    """Visible text with single spaces, whole accented letters and ligatures spelled out."""
    text = " ".join(text.split())
    if text.isascii() and text.isprintable():
        return text
    text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    return unicodedata.normalize("NFC", " ".join(visible(text).split()))
