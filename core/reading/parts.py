"""Assembles what a reader finds into pages, or into bounded parts where the format has no pages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from core.reading.characters import one_line
from core.reading.pages import Block, Page

PART_CHARACTERS = 4000
CONTEXT_CHARACTERS = 250
HEADINGS_CHARACTERS = 1000
LABEL_CHARACTERS = 80
Kind = Literal["text", "heading", "row", "columns", "margin"]
_BREAKS = [re.compile(rf"(?s).*{end}") for end in (r"[.!?][\"”)]?\s+", r"[\n。]", r"\s")]


@dataclass(frozen=True, slots=True)
class Item:
    """A block with its own text, including the white space that follows it."""

    kind: Kind
    text: str
    context: str = ""
    label: str = ""
    level: int = 0  # A heading's depth, 1 being outermost.
    preformatted: bool = False


def prose(text: str, level: int = 0) -> Iterator[Item]:
    """A paragraph, or with a level a heading; nothing if it is blank."""
    lines = [line for line in map(one_line, text.splitlines()) if line]
    if lines and level:
        yield Item("heading", " ".join(lines) + "\n\n", level=level)
    elif lines:
        yield Item("text", "\n".join(lines) + "\n\n")


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0] + "…"


def row_context(captions: Iterable[str], headings: str) -> str:
    """Captions and units, then the column headings, which stay whole because cells are matched to them."""
    headings = shortened(headings, HEADINGS_CHARACTERS)
    lines = list(dict.fromkeys(filter(None, captions)))[-3:]
    room = max(CONTEXT_CHARACTERS - len(headings), 120)
    fitted = {}
    for done, line in enumerate(sorted(lines, key=len)):
        fitted[line] = shortened(line, room // (len(lines) - done))
        room -= len(fitted[line]) + 1
    return "\n".join([*(fitted[line] for line in lines), headings])


def page_of(items: Iterable[Item], **details: Any) -> Page:
    texts, blocks, offset = [], [], 0
    for item in items:
        if end := len(item.text.rstrip()):
            start = len(item.text) - len(item.text.lstrip())
            blocks.append(Block(item.kind, offset + start, offset + end, item.context, item.label))
        texts.append(item.text)
        offset += len(item.text)
    return Page("".join(texts), tuple(blocks), **details)


def parts_of(items: Iterable[Item], label: str = "") -> Iterator[Page]:
    """Parts that begin at each heading, labelled with `label` or else with their section's heading."""
    headings: list[tuple[int, str]] = []
    part: list[Item] = []
    size, has_body = 0, False

    def finished() -> Page:
        section = tuple(title for _, title in headings)
        return page_of(part, label=label or (section[-1] if section else ""), section=section)

    for item in _bounded(items):
        if size + len(item.text) > PART_CHARACTERS or (item.level and has_body):
            yield finished()
            part, size, has_body = [], 0, False
        if item.level:
            title = shortened(item.text.strip().split("\n")[0].strip("#* \t"), LABEL_CHARACTERS)
            headings = [*(outer for outer in headings if outer[0] < item.level), (item.level, title)]
        elif not item.text.isspace():
            has_body = True
        part.append(item)
        size += len(item.text)
    if part:
        yield finished()


def break_before(text: str, start: int, limit: int) -> int:
    """Where to end a piece of at most `limit` characters: after a sentence, else a line, else a word."""
    for pattern in _BREAKS:
        if found := pattern.match(text, start + limit // 2, start + limit):
            return found.end()
    return start + limit


def _bounded(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        start = 0
        while len(item.text) - start > PART_CHARACTERS:
            end = break_before(item.text, start, PART_CHARACTERS)
            yield replace(item, text=item.text[start:end])
            start = end
        yield replace(item, text=item.text[start:]) if start else item
