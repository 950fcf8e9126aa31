"""Sentences and table rows: the pieces that evidence is picked in and citations point at."""

import re
from dataclasses import dataclass
from functools import cached_property

from core.library import ids
from core.library.documents import Document
from core.library.texts import StoredPassage
from core.reading.pages import Page
from core.records import Citation
from core.text.sentences import sentence_spans, squeeze
from core.text.terms import terms

LIST_MARK = re.compile(
    r"(?:[-*+–] |[•·▪●◦■□➢✓\ue000-\uf8ff]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)] |Step \d)\s*"
)


@dataclass(frozen=True)
class Line:
    source: Citation
    heading: str
    context: str  # A row's caption, units and column headings.
    is_row: bool
    language: str
    passage: int
    block: int  # Where its paragraph starts.

    @cached_property
    def text(self) -> str:
        return squeeze(self.source.quote)

    @cached_property
    def stems(self) -> str:
        return f" {' '.join(terms(self.text, self.language))} "

    @property
    def is_item(self) -> bool:
        return self.is_row or bool(LIST_MARK.match(self.text))

    @property
    def place(self) -> tuple[int, int]:
        return self.source.page_id, self.source.start


def lines_of(document: Document, page: Page, passage: StoredPassage) -> list[Line]:
    found = []
    for block in page.blocks:
        start, end = max(block.start, passage.start), min(block.end, passage.end)
        if start >= end or block.kind == "margin":
            continue
        label = ", ".join(filter(None, (page.label, block.label)))
        for first, last in sentence_spans(page.text, start, end) if block.kind == "text" else [(start, end)]:
            quote, page_id = page.text[first:last], ids.page_of(passage.id)
            source = Citation(document.name, page.number, quote, label, document.hash, page_id, first, last)
            is_row = block.kind == "row"
            found.append(
                Line(
                    source, passage.heading, block.context, is_row, passage.language, passage.id, block.start
                )
            )
    return found


def render(lines: list[Line]) -> str:
    """Lines in the given order, each under its heading and column headings, which are said once."""
    text, said = "", set()
    for previous, line in zip([None, *lines], lines, strict=False):
        above = [part for part in (line.heading, *line.context.splitlines()) if part and part not in said]
        said.update(above, [line.text])
        runs_on = (
            previous
            and not above
            and (previous.source.page_id, previous.block) == (line.source.page_id, line.block)
        )
        text += (" " if runs_on else "\n") + "\n".join([*above, line.text])
    return text.strip()
