"""Finds rows of figures, and gives every row its table's caption, units and column headings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from core.reading.layout.figures import (
    STATEMENT_TITLE,
    amounts,
    closing_figures,
    is_only_periods,
    period_count,
)
from core.reading.layout.hyphens import join_lines
from core.reading.layout.lines import Line
from core.reading.layout.pieces import Piece
from core.reading.parts import row_context
from core.reading.tables import CAPTION, UNITS, caption_of

HEAD_LINES = 24  # Narrow headings come as one short line after another.
HEAD_HEIGHT = 16  # In type sizes above the first row.
LOOK_AHEAD_LINES = 60

_APPLIES_TO_ALL = re.compile(r"\(unaudited\)|[a-z ]+ ended", re.I)
_DANGLING = re.compile(r"(?:[,&/–-]|\b(?:and|or|of|to|for|from|in|on|by|with|the|at|per|before|net of))$")
_UNITS_IN_BRACKETS = re.compile(r"\([^()]{0,200}(?:thousands|millions|billions)[^()]{0,200}\)", re.I)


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
            or (
                counts[index] == 1
                and aligned
                and any(sure[other] and _is_as_wide(line, lines[other]) for other in company)
            )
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
    _release_headings(found)
    return found


def _is_as_wide(line: Line, row: Line) -> bool:
    return line.whole.left < (row.whole.left + row.whole.right) / 2 or not any(map(str.isalpha, line.text))


def _release_headings(lines: list[Line]) -> None:
    """Stacked headings over figures look like a small table of words, but are none."""
    for start in (index for index, line in enumerate(lines) if line.opens):
        run = list(
            takewhile(
                lambda line: line.kind != "row" or (line.cells and amounts(line.text) < 2),
                lines[start : start + 7],
            )
        )
        cells = [line for line in run if line.cells]
        figures_follow = len(run) < 7 and start + len(run) < len(lines) and not any(map(_is_prose, run))
        if (
            figures_follow
            and len(cells) < 5
            and not any(amounts(line.text) and not line.whole.bold for line in cells)
        ):
            for line in cells:
                line.kind, line.opens = "text", False


def _is_spread(line: Line) -> bool:
    whole = line.whole
    return whole.right - whole.left > 0.62 * whole.size * len(
        line.text
    ) + whole.size or "...." in line.text.replace(" ", "")


def _could_be_row(line: Line, count: int) -> bool:
    return count > 2 or _is_spread(line) or line.text.count(" ") < 12


def _label_wraps(upper: Line, row: Line) -> bool:
    above, below = upper.whole, row.whole
    drop = (below.baseline - above.baseline) / below.size
    if (
        upper.kind != "text"
        or upper.text.endswith((":", "."))
        or not -1.5 < drop < (2.4 if row.text[0].islower() else 1.7)
    ):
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
    """Set each row's context and mark the column headings; return the table open at the page's end."""
    content = [line for line in lines if line.kind != "margin"]
    table, title, start = carried, "", 0
    context = row_context(table.captions, table.headings)
    for index, line in enumerate(content):
        if line.kind != "row":
            continue
        between, rest = content[start:index], content[index : index + LOOK_AHEAD_LINES]
        if between or not start or line.opens:
            ended = _ends_table(between, line) or not (start or _goes_on(table, line, between))
            head = _head(between, line, inside=not ended)
            if line.opens and _heads_words(line, rest[1:2], table, not start):
                head = [*(part for part in head[-1:] if is_only_periods(part.text)), line]
            elif line.opens and not amounts(line.text):
                head = [part for part in head[-4:] if part.whole.bold or _is_spread(part)]
            if head or ended:
                above = between[: between.index(head[0])] if head and head[0] is not line else between
                new_title = _title(above)
                title = new_title or title
                previous = OpenTable() if ended or new_title else table
                table = _table(head, above, title, previous, rest)
                context = row_context(table.captions, table.headings)
            for part in head:
                part.kind, part.continues = "columns", part is not head[0]
        start = index + 1
        if line.kind == "row":
            line.context = context if context.strip() else ""
    return table if start and sum(map(_is_prose, content[start:])) < 3 else OpenTable()


def _width(row: Line) -> int:
    return row.cells or amounts(row.text)


def _ends_table(between: list[Line], row: Line) -> bool:
    """Long labels can read like prose, but they neither close a sentence nor reach across the figures."""
    reach = row.whole.right - 0.1 * (row.whole.right - row.whole.left)
    return len(between) > 12 or any(
        CAPTION.match(line.text) or (_is_prose(line) and (line.whole.right > reach or line.text[-1] == "."))
        for line in between
    )


def _goes_on(table: OpenTable, row: Line, between: list[Line]) -> bool:
    """Whether a page's first row belongs to the table that the page before left open."""
    titled = any(line.kind == "heading" and STATEMENT_TITLE.fullmatch(line.text) for line in between)
    alike = table.of_words == (amounts(row.text) < 2) and abs(_width(row) - table.width) <= 1
    return bool(table.width) and len(between) < 5 and alike and not titled


def _heads_words(line: Line, following: list[Line], table: OpenTable, first_on_page: bool) -> bool:
    if amounts(line.text) or len(line.text) > 40 * line.cells or line.text.endswith("."):
        return False
    set_off = line.whole.bold and not any(other.whole.bold for other in following)
    carries_on = (
        first_on_page and table.of_words and line.cells == table.width and line.text != table.headings
    )
    return (
        set_off
        or period_count(line.text) > 1
        or not (carries_on or any(map(str.isdigit, line.pieces[0].text)))
    )


def _is_prose(line: Line) -> bool:
    words = line.text.split()
    if line.kind == "row" or line.cells or len(words) < 7 or _UNITS_IN_BRACKETS.fullmatch(line.text):
        return False
    closed = line.text[-1] in ".:"
    is_sentence = closed or (len(words) > 12 and not _is_spread(line) and not closing_figures(line.text))
    return is_sentence and sum(word.islower() for word in words) > 0.5 * len(words)


def _head(between: list[Line], row: Line, inside: bool) -> list[Line]:
    """The lines above a row that head its columns, without sub-headings such as "Current assets:"."""
    head: list[Line] = []
    for distance, line in enumerate(reversed(between[-HEAD_LINES:])):
        is_far = abs(row.whole.baseline - line.whole.baseline) > HEAD_HEIGHT * row.whole.size
        if CAPTION.match(line.text) or amounts(line.text) > 1 or (is_far and head):
            break
        if _heads_columns(line, row, head, inside, adjacent=distance < 2):
            head.append(line)
        elif head or distance > 5 or (_is_prose(line) and _place(line, row)[1] > 0.8):
            break
    head.reverse()
    if inside and len(head) < 3 and not any(_is_spread(line) or is_only_periods(line.text) for line in head):
        return []
    return head


def _place(line: Line, row: Line) -> tuple[float, float]:
    """Where a line begins and ends, as shares of a row's width."""
    span = max(row.whole.right - row.whole.left, 1)
    return (line.whole.left - row.whole.left) / span, (line.whole.right - row.whole.left) / span


def _heads_columns(line: Line, row: Line, below: list[Line], inside: bool, adjacent: bool) -> bool:
    text = line.text
    left, right = _place(line, row)
    dated = period_count(text) > 1 or bool(UNITS.search(text)) or is_only_periods(text)
    if _is_prose(line) or text[-1] in ":;" or (STATEMENT_TITLE.fullmatch(text) and not dated):
        return False
    if line.cells or (right > 0.8 and (_is_spread(line) or (adjacent and not line.continues))):
        return True
    centred = left > 0.05 and abs(left + right - 1) < 0.08
    if left > 0.25 and not centred:
        return bool(below) or dated or right > 0.62 or (amounts(row.text) > 3 and not text.isupper())
    if dated:
        return bool(below) or not inside or right > 0.8
    beside = any(abs(line.whole.baseline - other.whole.baseline) < line.whole.size for other in below)
    return beside or (bool(below) and text.lower() == "(unaudited)")


def _title(above: list[Line]) -> str:
    """The last run of headings."""
    headings: list[str] = []
    for line in reversed(above):
        if line.kind == "heading" and not _is_prose(line):
            headings.insert(0, line.text)
        elif headings:
            break
    return " ".join(headings[-3:])


def _caption(above: list[Line], rest: list[Line]) -> str:
    """The paragraph that introduces a table, or the numbered caption under it."""
    paragraph: list[str] = []
    for line in reversed(above):
        if line.kind == "text" or line.text.endswith(":"):
            paragraph.insert(0, line.text)
        if not line.continues:
            break
    caption = caption_of(" ".join(paragraph))
    if CAPTION.match(caption) or caption.endswith(":"):
        return caption
    numbered = [line for line in above[-8:] if CAPTION.match(line.text) and not line.continues]
    below = next((line for line in rest if line.kind != "row" and len(line.text) > 30), None)
    numbered += [below] if below and CAPTION.match(below.text) and not numbered else []
    return numbered[-1].text if numbered else caption


def _headings(head: list[Line], width: int) -> tuple[str, str]:
    """What spans several columns, and the columns' own headings from left to right."""
    texts = [text for line in head if (text := _without_units(line.text))]
    if len(texts) < 2:
        return "", "".join(texts)
    if period_count(texts[-1]) > 1 and len(texts[-1].split()) >= width:
        return " ".join(texts[:-1]), texts[-1]
    pieces = [piece for line in head for piece in line.pieces if _without_units(piece.text)]

    def spans(piece: Piece) -> bool:
        under = [other for other in pieces if other.baseline > piece.baseline + 1 and other.overlaps(piece)]
        return bool(under) and max(other.left for other in under) > min(other.right for other in under)

    spanning = [piece for piece in pieces if spans(piece) or _APPLIES_TO_ALL.fullmatch(piece.text)]
    columns: list[list[Piece]] = []
    for piece in sorted((piece for piece in pieces if piece not in spanning), key=lambda piece: piece.left):
        if columns and any(map(piece.overlaps, columns[-1])):
            columns[-1].append(piece)
        else:
            columns.append([piece])
    ordered = [piece for column in columns for piece in sorted(column, key=pieces.index)]
    upper, lower = (" ".join(_without_units(piece.text) for piece in group) for group in (spanning, ordered))
    return upper, lower


def _without_units(text: str) -> str:
    """Units in the middle of a line of headings belong to one column, and stay."""
    found = _UNITS_IN_BRACKETS.match(text)
    return text[found.end() :].strip() if found else text


def _table(
    head: list[Line], above: list[Line], title: str, previous: OpenTable, rest: list[Line]
) -> OpenTable:
    caption = _caption(above, rest)
    stated = [_UNITS_IN_BRACKETS.match(line.text) for line in head]
    stated += map(_UNITS_IN_BRACKETS.search, [caption, *(line.text for line in above[-4:])])
    units = next((found[0] for found in stated if found), "")
    spanning, headings = _headings(head, _width(rest[0]))
    caption = " ".join(caption.replace(units, "").split()).rstrip(" :")
    captions: tuple[str, ...] = (title, "" if caption in title else caption, f"{units} {spanning}".strip())
    if previous.captions and not caption:
        kept_units = _UNITS_IN_BRACKETS.match(previous.captions[2])
        captions = (
            title or previous.captions[0],
            previous.captions[1],
            f"{units or (kept_units[0] if kept_units else '')} {spanning}".strip(),
        )
    return OpenTable(captions, headings, _width(rest[0]), of_words=amounts(rest[0].text) < 2)
