import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.reading import formats
from core.reading.parts import PART_CHARACTERS, parts_of
from core.reading.text import items_of

LETTER = "Zoë’s café in São Paulo charges €3.50 – “cheap”, says Müller.\n\nIt opens at 7.\n"
PRICES = [["Item", "Price", "Note"], ["Café crème", "3,50", ""], ["Thé", "2,80", "No; really"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(saved, encoding, line_end):
    path = saved("LETTER.TXT", LETTER.replace("\n", line_end).encode(encoding))
    assert [page.text for page in formats.read(path)] == [LETTER]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_that_come_late_in_a_file(saved, encoding):
    text = "A plain line of text.\n" * 20_000 + LETTER
    assert "".join(page.text for page in formats.read(saved("late.txt", text.encode(encoding)))) == text


FRAGMENTS = [
    "# Title",
    "word " * 9,
    "x" * 3000,
    "\n",
    "\n\n",
    " ",
    "- item",
    "|a|b|",
    "|-|-|",
    "```",
    "===",
    "é. ",
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30), st.booleans())
def test_parts_are_bounded_and_join_to_the_file(fragments, markdown):
    text = "".join(fragments)
    parts = list(parts_of(items_of(io.StringIO(text), markdown)))
    assert "".join(part.text for part in parts) == text
    assert all(0 < len(part.text) <= PART_CHARACTERS for part in parts)


def test_a_file_without_line_breaks_splits_after_sentences(saved):
    text = "This sentence is one of very many. " * 1000
    parts = [page.text for page in formats.read(saved("long.txt", text))]
    assert "".join(parts) == text
    assert all(part.endswith("many. ") and len(part) <= PART_CHARACTERS for part in parts)


def test_markdown_structure(saved, blocks):
    path = saved(
        "guide.md",
        "# Guide\n\nA paragraph that someone wrapped by hand at a narrow\nWidth of the page.\n\n"
        "- one\n- two\n\n"
        "## Fees\n\nIn euros:\n\n| Plan | Fee |\n|---|--:|\n| Basic | 5 |\n\n"
        "```\n# no heading\n\nx = 1\n```\n",
    )
    assert [kind for kind, _ in blocks(path)] == [
        "heading",
        "text",
        "text",
        "text",
        "heading",
        "text",
        "columns",
        "row",
        "text",
    ]
    assert blocks(path, "row") == [("| Basic | 5 |", "Fees\nIn euros:\n| Plan | Fee |")]
    assert [(page.number, page.section) for page in formats.read(path)] == [
        (None, ("Guide",)),
        (None, ("Guide", "Fees")),
    ]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("above", ["", "Price list, spring\n\n", "sep={}\n"])
def test_delimited_files_however_they_were_saved(saved, blocks, separator, above):
    lines = [separator.join(f'"{cell}"' if separator in cell else cell for cell in row) for row in PRICES]
    path = saved("PRICES.CSV", (above.format(separator) + "\r\n\r\n".join(lines)).encode("utf-8-sig"))
    rows = blocks(path, "row")
    assert [text for text, _ in rows] == ["Café crème | 3,50 |", "Thé | 2,80 | No; really"]
    assert {context.splitlines()[-1] for _, context in rows} == {"Item | Price | Note"}


def test_rows_are_labelled_as_a_spreadsheet_shows_them(saved):
    (page,) = formats.read(saved("a.csv", 'Stock\n\nPart,Count\n"Long\nbolt",4\n\nNut,9\n'))
    assert [(block.label, block.context) for block in page.blocks if block.kind == "row"] == [
        ("row 4", "Stock\nPart | Count"),
        ("row 6", "Stock\nPart | Count"),
    ]


def test_figures_are_not_taken_for_column_headings(saved, blocks):
    assert blocks(saved("a.csv", "Bolt,4,0.5\nNut,9,0.2\n"), "row") == [
        ("Bolt | 4 | 0.5", ""),
        ("Nut | 9 | 0.2", ""),
    ]


def test_a_row_of_units_joins_the_column_headings(saved, blocks):
    path = saved("a.csv", "Part,Mass,Price\n,kg,(EUR)\n\x1b[32mBolt\x1b[0m,4,2\n")
    assert blocks(path, "row") == [("Bolt | 4 | 2", "Part | Mass kg | Price (EUR)")]
