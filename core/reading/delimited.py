"""CSV and TSV files, whichever separator they use."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from core.errors import Unreadable
from core.reading import limits
from core.reading.decoding import open_text
from core.reading.pages import Page
from core.reading.parts import parts_of
from core.reading.tables import Row, table_items

SEPARATORS = "\t;|,"  # In a tie the first wins, since commas also stand in titles and decimals.
SAMPLE_CHARACTERS = 1 << 16


def read(path: Path) -> Iterator[Page]:
    csv.field_size_limit(1 << 20)
    with open_text(path) as file:
        sample = file.read(SAMPLE_CHARACTERS)
        file.seek(0)
        if (
            sample[:4].lower() == "sep=" and sample[5:6] == "\n"
        ):  # Excel's hint, which it does not show as a row.
            separator = file.readline()[4]
        else:
            separator = max(SEPARATORS, key=lambda candidate: _regularity(sample, candidate))
        records = csv.reader(_lines(file), delimiter=separator, skipinitialspace=True)
        try:
            yield from parts_of(
                table_items(Row(cells, f"row {number}") for number, cells in enumerate(records, 1))
            )
        except csv.Error:
            raise Unreadable(
                f"A cell near line {records.line_num} never ends; look for a stray quotation mark above it."
            ) from None


def _lines(file: TextIO) -> Iterator[str]:
    for line in iter(partial(file.readline, limits.ROW_CHARACTERS + 1), ""):
        limits.check_count(len(line), limits.ROW_CHARACTERS, "characters in one row")
        yield line


def _regularity(sample: str, separator: str) -> tuple[int, bool]:
    """How many rows the separator splits alike. csv.Sniffer fails on a title above the header."""
    widths = Counter(
        len(cells) for cells in csv.reader(io.StringIO(sample), delimiter=separator) if len(cells) > 1
    )
    rows = max(widths.values(), default=0)
    return rows, separator == "," and not rows
