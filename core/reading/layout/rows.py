"""Finds rows of figures, and gives every row its table's caption, units and column headings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.reading.characters import LIST_MARKER
from core.reading.layout.figures import amounts, closing_figures, names_periods, period_count
from core.reading.layout.hyphens import join_lines
from core.reading.layout.lines import Line
from core.reading.parts import row_context
from core.reading.tables import CAPTION, UNITS, caption_of

HEAD_LINES = 24  # Narrow headings come as one short line after another.
_DANGLING = re.compile(r"(?:[,&/–-]|\b(?:and|or|of|to|for|from|in|on|by|with|the|at|per|before|net of))$")
_UNITS_IN_BRACKETS = re.compile(r"\([^()]*(?:thousands|millions|billions)[^()]*\)", re.I)


@dataclass(frozen=True, slots=True)
class OpenTable:
    """The table in force."""

    captions: tuple[str, ...] = ()
    headings: str = ""
    width: int = 0
    of_words: bool = False


def find_rows(lines: list[Line], nearby: Sequence[str]) -> list[Line]:
    """Mark the lines that end in figures as rows, joining to each the lines that its label wraps over."""
    counts = [amounts(line.text) if line.kind != "margin" else 0 for line in lines]
    sure = [count > 1 and _could_be_row(line, count) for line, count in zip(lines, counts, strict=True)]
    single = [count == 1 and _is_spread(line) for line, count in zip(lines, counts, strict=True)]
    found: list[Line] = []
    for index, line in enumerate(lines):
        around = range(max(index - 3, 0), min(index + 4, len(lines)))
        company = [other for other in around if other != index and (sure[other] or single[other])]
        aligned = any(abs(lines[other].whole.right - line.whole.right) < line.whole.size for other in company)
        if (
            (sure[index] and (company or _is_spread(line)))
            or (single[index] and (aligned or any(sure[other] for other in company)))
            or (counts[index] == 1 and aligned and any(sure[other] for other in company))
        ):
            line.kind = "row"
            for _ in range(4):
                if not found or not _label_wraps(found[-1], line):
                    break
                upper = found.pop()
                line.text = join_lines([upper.text, line.text], " ", nearby)
                line.whole.left = min(line.whole.left, upper.whole.left)
                line.whole.baseline = upper.whole.baseline
        found.append(line)
    return found


def _is_spread(line: Line) -> bool:
    whole = line.whole
    return whole.right - whole.left > 0.62 * whole.size * len(
        line.text
    ) + whole.size or "...." in line.text.replace(" ", "")


def _could_be_row(line: Line, count: int) -> bool:
    return (count > 2 or _is_spread(line) or line.text.count(" ") < 12) and any(
        map(str.isdigit, line.text + "0" * (count > 2))
    )


def _label_wraps(upper: Line, row: Line) -> bool:
    above, below = upper.whole, row.whole
    drop = (below.baseline - above.baseline) / below.size
    if upper.kind != "text" or upper.text.endswith((":", ".")) or not -1.5 < drop < 1.7:
        return False
    if period_count(upper.text) > 1 and not amounts(upper.text) and closing_figures(upper.text):
        return False
    if not any(map(str.isalpha, row.text.replace("N/A", ""))):
        return above.right < below.left + below.size
    if above.right > below.right - 3 * below.size or above.left > below.left + 3 * below.size:
        return False
    if row.text[0].islower() or _DANGLING.search(upper.text) or upper.text.count("(") > upper.text.count(")"):
        return True
    hangs = 0.2 * below.size < below.left - above.left < 3 * below.size
    return (
        hangs
        and drop < 1.35
        and above.bold == below.bold
        and above.right - above.left > 0.42 * (below.right - above.left)
    )


def add_context(lines: list[Line], carried: OpenTable) -> OpenTable:
    """Set each row's context and mark the column headings; return the table that is open at the page's end."""
    content = [line for line in lines if line.kind != "margin"]
    table, title, start = carried, "", 0
    context = row_context(table.captions, table.headings)
    for index, line in enumerate(content):
        if line.kind != "row":
            continue
        between = content[start:index]
        width = line.cells or amounts(line.text)
        if between or not start or line.opens:
            first_on_page = not start
            heads_itself = line.opens and _heads_words(
                line, content[index + 1 : index + 2], table, first_on_page
            )
            head = (
                [line] if heads_itself else _head(between, line, inside=bool(start) or bool(table.headings))
            )
            above = between[: between.index(head[0])] if head and not heads_itself else between
            title = _title(above) or title
            if head:
                for part in head:
                    part.kind, part.continues = "columns", False
                repeated = not any(map(_is_prose, above)) and not (first_on_page and title)
                table = _table(head, above, title, table if repeated else OpenTable(), content[index:], width)
            elif any(map(_is_prose, between)) or (first_on_page and not _goes_on(table, line, between)):
                table = _table([], between, title, OpenTable(), content[index:], width)
            context = row_context(table.captions, table.headings)
        start = index + 1
        if line.kind == "row":
            line.context = context if context.strip() else ""
    return table if start and sum(map(_is_prose, content[start:])) < 3 else OpenTable()


def _goes_on(table: OpenTable, row: Line, between: list[Line]) -> bool:
    width = row.cells or amounts(row.text)
    return len(between) < 4 and table.of_words == (amounts(row.text) < 2) and abs(width - table.width) <= 1


def _heads_words(line: Line, following: list[Line], table: OpenTable, first_on_page: bool) -> bool:
    if amounts(line.text) or len(line.text) > 40 * line.cells or line.text.endswith("."):
        return False
    set_off = line.whole.bold and not any(other.whole.bold for other in following)
    carries_on = (
        first_on_page and table.of_words and line.cells == table.width and line.text != table.headings
    )
    return (
        set_off or names_periods(line.text) or not (carries_on or any(map(str.isdigit, line.pieces[0].text)))
    )


def _is_prose(line: Line) -> bool:
    words = line.text.split()
    if line.kind != "text" or len(words) < 9 or (period_count(line.text) > 1 and line.text[-1] not in ".:"):
        return False
    return (
        sum(word.islower() for word in words) > 0.55 * len(words)
        and (line.text[-1] in ".:" or len(words) > 13)
        and not _UNITS_IN_BRACKETS.fullmatch(line.text)
    )


def _head(between: list[Line], row: Line, inside: bool) -> list[Line]:
    """The lines just above a row that head its columns, leaving out sub-headings such as "Current assets:"."""
    span = row.whole.right - row.whole.left
    head: list[Line] = []
    for skipped, line in enumerate(reversed(between[-HEAD_LINES:])):
        whole = line.whole
        if CAPTION.match(line.text) or (line.continues and line.text[-1] in ".:") or _is_prose(line):
            break
        centred = abs(whole.left - row.whole.left - (row.whole.right - whole.right)) < 0.06 * span
        over_figures = whole.right > row.whole.left + 0.62 * span or whole.left > row.whole.left + 0.3 * span
        is_title = (
            line.kind == "heading"
            and centred
            and whole.left > row.whole.left + 0.1 * span
            and not names_periods(line.text)
        )
        is_title = is_title or (
            line.kind == "heading" and re.search(r"(?i)statements? of|balance sheets?", line.text) is not None
        )
        if is_title or (LIST_MARKER.match(line.text) and line.text.count(" ") > 5):
            break
        if (over_figures and line.text[-1] != ":") or UNITS.search(line.text) or period_count(line.text) > 1:
            head.append(line)
        elif head and not (
            names_periods(line.text) or abs(whole.baseline - head[-1].whole.baseline) < whole.size
        ):
            break
        elif head:
            head.append(line)
        elif skipped > 3:
            break
    head.reverse()
    if inside and not any(names_periods(line.text) or _is_spread(line) for line in head) and len(head) < 3:
        return []
    return head


def _title(above: list[Line]) -> str:
    """The last run of headings."""
    headings: list[str] = []
    for line in reversed(above):
        if line.kind == "heading":
            headings.insert(0, line.text)
        elif headings:
            break
    return " ".join(headings[-3:])


def _table(
    head: list[Line], above: list[Line], title: str, previous: OpenTable, rest: list[Line], width: int
) -> OpenTable:
    paragraph: list[str] = []
    for line in reversed(above):
        if line.kind == "text":
            paragraph.insert(0, line.text)
        if not line.continues:
            break
    caption = caption_of(" ".join(paragraph)) if paragraph else ""
    if not CAPTION.match(caption):
        below = next((line for line in rest if line.kind != "row" and len(line.text) > 30), None)
        caption = below.text if below and CAPTION.match(below.text) and not caption.endswith(":") else caption
    texts = [line.text for line in head]
    units = [
        found[0]
        for text in (*texts, caption, *(line.text for line in above[-4:]))
        if (found := _UNITS_IN_BRACKETS.search(text))
    ]
    texts = [text for text in (_UNITS_IN_BRACKETS.sub("", text).strip() for text in texts) if text]
    caption = " ".join(_UNITS_IN_BRACKETS.sub("", caption).split())
    # A last line that names every column stands alone; stacked fragments are read together.
    complete = len(texts) > 1 and period_count(texts[-1]) > 1 and len(texts[-1].split()) >= width
    spanning, headings = (" ".join(texts[:-1]), texts[-1]) if complete else ("", " ".join(texts))
    captions = (title, caption, " ".join([*units[:1], spanning]).strip())
    if previous.captions:
        captions = tuple(new or old for new, old in zip(captions, previous.captions, strict=True))
    of_words = amounts(rest[0].text) < 2
    return OpenTable(captions, headings, width, of_words)
