"""Finds read text again in a page's text layer, whatever was mended or reordered on the way."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from os.path import commonprefix
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from core.reading.pages import Rectangle
from core.reading.pdf import forms
from core.reading.pdf.document import opened
from core.reading.pdf.textlayer import TextLayer
from core.reading.rectangles import by_line, union

CONTEXT = 400
DEVICE = 100_000  # PDFium converts to whole device units only.
Box = tuple[float, float, float, float]
_WORD = re.compile(r"[^\s\ufffe]+\ufffe?")


def line_boxes(path: Path, number: int, page_text: str, start: int, end: int) -> list[Rectangle]:
    with opened(path) as document:
        forms.prepare(document)
        with closing(document[number - 1]) as page:
            layer = TextLayer(page)
            fields = list(forms.filled_fields(page))
            source = layer.text + "".join(f"\n{field.value}" for field in fields)
            field_at = [None] * len(layer.text) + [
                field for field in fields for _ in range(len(field.value) + 1)
            ]
            drawn, offsets = _letters(source)
            read, _ = _letters(page_text)
            first, last = (len(_letters(page_text[:edge])[0]) for edge in (start, end))
            boxes: list[tuple[Box, int]] = []
            for begin, stop in _matches(read, drawn, first, last):
                begin, stop = _with_punctuation(
                    source, offsets[begin], offsets[stop - 1] + 1, page_text[start:end]
                )
                for word in _WORD.finditer(source, begin, stop):
                    if field := field_at[word.start()]:
                        boxes.append((field.box, 0))
                    else:
                        box = union([layer.box(word.start()), layer.box(word.end() - 1)])
                        boxes.append((box, layer.turns(word.start()) % 2))
            return [
                _displayed(page, line)
                for sideways, run in groupby(boxes, key=lambda found: found[1])
                for line in by_line([box for box, _ in run], bool(sideways))
            ]


def _letters(text: str) -> tuple[str, list[int]]:
    """Only letters and digits, in a form that mending does not change, with where each came from."""
    plain = {
        character: "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character)))
        for character in set(text)
    }
    offsets = [offset for offset, character in enumerate(text) for _ in plain[character]]
    return text.translate(str.maketrans(plain)), offsets


def _matches(read: str, drawn: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cover read[start:end] with the longest runs of `drawn`; of equal ones, that in the same surroundings."""
    if read == drawn and start < end:
        yield start, end
        return
    while start < end:
        seed = next(
            (seed for size in (12, 4, 1) if (seed := read[start : min(start + size, end)]) in drawn), ""
        )
        if not seed:
            start += 1
            continue
        rank = read.count(seed, 0, start)
        candidates = []
        for index, found in enumerate(re.finditer(f"(?={re.escape(seed)})", drawn)):
            at = found.start()
            forward = len(commonprefix([read[start : end + CONTEXT], drawn[at : at + end - start + CONTEXT]]))
            backward = len(
                commonprefix(
                    [read[max(start - CONTEXT, 0) : start][::-1], drawn[max(at - CONTEXT, 0) : at][::-1]]
                )
            )
            candidates.append((forward + backward, -abs(index - rank), at, min(forward, end - start)))
        agreement, _, at, length = max(candidates)
        if agreement > 1 or end - start == 1:
            yield at, at + length
        start += length


def _with_punctuation(source: str, start: int, end: int, quote: str) -> tuple[int, int]:
    while start and _is_mark(source[start - 1]) and source[start - 1] in quote[:3]:
        start -= 1
    while end < len(source) and _is_mark(source[end]) and source[end] in quote.rstrip()[-3:]:
        end += 1
    return start, end


def _is_mark(character: str) -> bool:
    return not character.isalnum() and not character.isspace()


def _displayed(page: pdfium.PdfPage, box: Box) -> Rectangle:
    x, y = ctypes.c_int(), ctypes.c_int()
    corners = []
    for corner in (box[:2], box[2:]):
        raw.FPDF_PageToDevice(page, 0, 0, DEVICE, DEVICE, 0, *corner, x, y)
        across, down = (min(max(value / DEVICE, 0.0), 1.0) for value in (x.value, y.value))
        corners.append((across, down, across, down))
    return union(corners)
