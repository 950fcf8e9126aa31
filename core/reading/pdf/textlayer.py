"""A page's text layer as pieces. PDFium is asked about a few characters of each line, never about all."""

import ctypes
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from statistics import median, mode

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from core.reading.characters import one_line
from core.reading.layout.figures import ends_in_figures
from core.reading.layout.pieces import SOFT_HYPHEN, Piece, joined
from core.reading.limits import PAGE_CHARACTERS, check_count

WIDE_GAP = 0.95  # In type sizes. Even justified text keeps its words closer.
WIDE_TYPE = 0.52  # Type sizes per character. Lines that are wider than usual may hold a wide gap.
_LINE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?\ufffe?")
_WORD = re.compile(r"\S+")
_TOKEN = re.compile(r"\w+|[^\s\ufffe]")
_LETTERS = re.compile(r"[^\W\d_]{3}")
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi\b|-medium|BX\w*\d|\.B\b|[-,]Bd|TB$")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


@lru_cache(maxsize=256)
def _is_bold_font(name: bytes) -> bool:
    return bool(_BOLD.search(name))


def _width_per_character(piece: Piece) -> float:
    return (piece.right - piece.left) / piece.size / len(piece.text)


class TextLayer:
    """`text` is as PDFium gives it: U+FFFE stands for a hyphen at a line's end."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._rect, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y, self._flags = ctypes.c_double(), ctypes.c_double(), ctypes.c_int()
        self._font = ctypes.create_string_buffer(128)
        self._load(page)
        # PDFium orders words as they are displayed, which jumbles text that is not displayed upright.
        words = (_LETTERS.search(self.text, len(self.text) * step // 5) for step in range(5))
        directions = [90 * self.turns(word.start()) for word in words if word]
        if directions and (upright := mode(directions)) != (rotation := page.get_rotation()):
            page.set_rotation(upright)
            self._load(page)
            page.set_rotation(rotation)

    def _load(self, page: pdfium.PdfPage) -> None:
        self._text_page = page.get_textpage()
        self._handle = self._text_page.raw
        count = self._text_page.count_chars()
        check_count(count, PAGE_CHARACTERS, "characters on one page")
        buffer = (ctypes.c_ushort * (2 * count + 1))()
        units = max(raw.FPDFText_GetText(self._handle, 0, count, buffer) - 1, 0) if count > 0 else 0
        self.text = bytes(buffer)[: 2 * units].decode("utf-16-le", "surrogatepass")
        if len(self.text) != units:
            # A filler that cleaning drops keeps offsets in step with PDFium's 16-bit units.
            self.text = _ASTRAL.sub("\\g<0>\u2060", self.text)
        self._in_step = units == count

    def box(self, offset: int) -> tuple[float, float, float, float]:
        """Left, bottom, right and top of a character in the page's own space."""
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._handle, self._index(offset), rect)
        return rect.left, rect.bottom, rect.right, rect.top

    def turns(self, offset: int) -> int:
        """Quarter turns of a character's direction of writing."""
        raw.FPDFText_GetMatrix(self._handle, self._index(offset), self._matrix)
        return round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)) % 4

    def pieces(self) -> list[Piece]:
        lines = [line for found in _LINE.finditer(self.text) for line in self._lines(*found.span())]
        long = [line for line in lines if len(line.text) > 30 and not ends_in_figures(line.text)]
        usual = min(median(_width_per_character(line) for line in long), WIDE_TYPE) if long else 0.0
        # Columns that were drawn line by line hide their gutter inside lines of ordinary density.
        sample = long[len(long) // 6 :: len(long) // 3 + 1]
        has_gutter = sum(len(self._parted(line)) > 1 for line in sample) > 1
        pieces: list[Piece] = []
        for piece in lines:
            stretched = _width_per_character(piece) > 1.09 * usual + 0.6 / len(piece.text)
            wide = (stretched or has_gutter) and " " in piece.text and not ends_in_figures(piece.text)
            first, *rest = self._parted(piece) if wide else [piece]
            # PDFium also breaks lines where there is none, as around a superscript.
            if (
                pieces
                and first.level_with(pieces[-1])
                and -0.5 < (first.left - pieces[-1].right) / first.size < 0.6
            ):
                first = joined([pieces.pop(), first])
            pieces += first, *rest
        return pieces

    def _index(self, offset: int) -> int:
        return offset if self._in_step else raw.FPDFText_GetCharIndexFromTextIndex(self._handle, offset)

    def _baseline(self, offset: int, turns: int) -> float:
        raw.FPDFText_GetCharOrigin(self._handle, self._index(offset), self._x, self._y)
        return (self._y if turns % 2 == 0 else self._x).value * (1 if turns in (1, 2) else -1)

    def _edges(self, offset: int, turns: int) -> tuple[float, float]:
        if not turns and self._in_step:  # Nearly every call, and the hottest path of reading.
            raw.FPDFText_GetLooseCharBox(self._handle, offset, self._rect)
            return self._rect.left, self._rect.right
        left, bottom, right, top = self.box(offset)
        return ((left, right), (bottom, top), (-right, -left), (-top, -bottom))[turns]

    def _is_bold(self, offset: int) -> bool:
        self._font.value = b""
        raw.FPDFText_GetFontInfo(self._handle, self._index(offset), self._font, len(self._font), self._flags)
        return _is_bold_font(self._font.value)

    def _piece(self, start: int, end: int) -> Piece:
        source = self.text[start:end]
        # Bullets and footnote marks have other sizes, so the first word speaks for the line.
        letters = _LETTERS.search(source)
        probe = start + letters.start() if letters else start
        turns = self.turns(probe)  # This also loads the matrix.
        size = raw.FPDFText_GetFontSize(self._handle, self._index(probe)) * math.hypot(
            self._matrix.c, self._matrix.d
        )
        first, last = self._edges(start, turns), self._edges(end - 1, turns)
        left, right = min(first[0], last[0]), max(first[1], last[1])
        if size < 2:
            size = max(2 * (right - left) / len(source), 2)  # Bitmap fonts carry their scale themselves.
        text = one_line(source) + (
            "-" if source[-1] == "\ufffe" else SOFT_HYPHEN * (source[-1] == SOFT_HYPHEN)
        )
        bold = self._is_bold(probe) and self._is_bold(max(probe, end - 2))
        return Piece(text, left, right, self._baseline(probe, turns), size, bold, turns, span=(start, end))

    def _lines(self, start: int, end: int) -> Iterator[Piece]:
        """PDFium misses some line breaks, as before a bullet in a symbol font."""
        piece = self._piece(start, end)
        if abs(self._baseline(end - 1, piece.turns) - piece.baseline) > 0.9 * piece.size:
            top = self._baseline(start, piece.turns)
            for word in _TOKEN.finditer(self.text, start + 1, end):
                baseline = self._baseline(word.start(), piece.turns)
                if abs(baseline - top) > 0.9 * piece.size:
                    stop = start + len(self.text[start : word.start()].rstrip())
                    if (line := self._piece(start, stop)).text:
                        yield line
                    start, top = word.start(), baseline
            piece = self._piece(start, end)
        if piece.text:
            yield piece

    def _parted(self, piece: Piece) -> list[Piece]:
        start, end = piece.span
        spans, right = [], None
        previous_end = start
        for word in _WORD.finditer(self.text, start, end):
            if (
                right is not None
                and self._edges(word.start(), piece.turns)[0] - right > WIDE_GAP * piece.size
            ):
                spans.append((start, previous_end))
                start = word.start()
            previous_end = word.end()
            right = self._edges(previous_end - 1, piece.turns)[1]
        if not spans:
            return [piece]
        return [part for span in [*spans, (start, end)] if (part := self._piece(*span)).text] or [piece]
