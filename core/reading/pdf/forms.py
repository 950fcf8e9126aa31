"""What was filled into a PDF form. It lives in annotations, outside the text layer."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from core.reading.characters import one_line
from core.reading.layout.pieces import Piece

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_WRITTEN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    value: str
    box: tuple[float, float, float, float]  # Left, bottom, right and top in the page's own space.


def prepare(document: pdfium.PdfDocument) -> None:
    """Call before loading any page."""
    if document.get_formtype() != raw.FORMTYPE_NONE:
        document.init_forms()


def filled_fields(page: pdfium.PdfPage) -> Iterator[Field]:
    form = page.formenv
    for index in range(raw.FPDFPage_GetAnnotCount(page) if form else 0):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
        value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation) if kind in _WRITTEN else ""
        if kind in _TICKED and raw.FPDFAnnot_IsChecked(form, annotation):
            value = "[x]"
        rect = raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, rect)
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if value:
            yield Field(
                name, value, (rect.left, min(rect.bottom, rect.top), rect.right, max(rect.bottom, rect.top))
            )


def place(field: Field, pieces: list[Piece]) -> None:
    """Put a value beside or below its printed label; without one, after its field's name."""
    left, bottom, right, top = field.box
    level = [piece for piece in pieces if -top < piece.baseline < -bottom + 0.4 * piece.size]
    before = [piece for piece in level if piece.left < left]
    after = [piece for piece in level if 0 <= piece.left - left < right - left + 2 * piece.size]
    above = [p for p in pieces if 0 <= -top - p.baseline < 1.5 * p.size and p.left < right and left < p.right]
    if field.value == "[x]" and after:
        label = min(after, key=lambda piece: piece.left)
        label.text = f"[x] {label.text}"
    elif before or above:
        label = max(before or above, key=lambda piece: piece.left)
        label.text = f"{label.text} {field.value}"
    else:
        pieces.append(Piece(f"{field.name}: {field.value}", left, right, -bottom, 10))


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    getter(*arguments, buffer, size)
    return one_line(bytes(buffer).decode("utf-16-le", "ignore"))
