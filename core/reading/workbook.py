"""Excel workbooks, streamed row by row with the values that were last calculated."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import openpyxl

from core.reading.archives import check_archive
from core.reading.display import displayed
from core.reading.limits import SHEET_ROWS, check_count
from core.reading.pages import Page
from core.reading.parts import parts_of, prose
from core.reading.tables import Row, table_items, with_captions

_LOADED = r"(?i)\.rels$|content_types|docprops/|/theme/|(workbook|styles)\.xml$"


def read(path: Path) -> Iterator[Page]:
    check_archive(path, loaded=_LOADED)
    warnings.filterwarnings("ignore", module="openpyxl")  # About features that it would lose in saving.
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)) as workbook:
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # Some programs state a wrong size.
            items = table_items(_rows(sheet))
            if first := next(items, None):
                titled = chain(prose(sheet.title, level=1), [first], items)
                yield from parts_of(with_captions(titled), f"sheet {sheet.title}")


def _rows(sheet: Any) -> Iterator[Row]:
    in_gap = False
    for number, cells in enumerate(sheet.iter_rows(), 1):
        check_count(number, SHEET_ROWS, "rows on one sheet")
        if in_gap and not cells:  # One formatted cell can stand a million rows down.
            continue
        in_gap = not cells
        texts = [
            displayed(cell.value, cell.number_format if cell.data_type == "n" else None)
            if cell.value is not None
            else ""
            for cell in cells
        ]
        yield Row(texts, f"row {number}")
