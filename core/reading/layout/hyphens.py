"""Joins wrapped lines, mending the words that were split between them."""

import re
from collections.abc import Iterable, Sequence

from core.reading.layout.pieces import SOFT_HYPHEN
from core.text.patterns import LETTERS

_HEAD = re.compile(f"{LETTERS.pattern}(?=-$)")


def join_lines(lines: Iterable[str], separator: str, nearby: Sequence[str]) -> str:
    """`nearby` is the lower-cased text of this page and its neighbours, which shows how words are spelled."""
    text = ""
    for line in lines:
        head, tail = _HEAD.search(text[-40:]) if text.endswith("-") else None, LETTERS.match(line)
        if not text or text.endswith(SOFT_HYPHEN):
            text += line
        elif head and tail and tail[0] not in ("and", "or", "und", "oder"):
            text = (text if _is_compound(head[0], tail[0], nearby) else text[:-1]) + line
        else:
            text += separator + line
    return text.replace(SOFT_HYPHEN, "")


def _is_compound(head: str, tail: str, nearby: Sequence[str]) -> bool:
    if tail[0].isupper() != head[-1].isupper() or len(head) == 1:
        return True
    head, tail = head.lower(), tail.lower()
    for text in nearby:
        if f"{head}-{tail}" in text:
            return True
        if head + tail in text:
            return False

    def is_word(part: str) -> bool:
        return len(part) > 2 and any(f" {part} " in text or f"-{part} " in text for text in nearby)

    leads = len(head) > 2 and any(re.search(rf" {head}-[a-z]", text) for text in nearby)
    return (is_word(head) or leads) and is_word(tail) and len(head) + len(tail) > 7
