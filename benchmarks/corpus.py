"""Makes up any number of distinct documents from the evaluation sets' sentences."""

import random
import re
import textwrap
from html import escape
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas

from benchmarks.sets import read_lines

SECTION_CHARACTERS = 330  # A section ends with the sentence that passes this.
NEIGHBOURS = 1500  # Most of a document's sentences come from this many that stand together.
SYLLABLES = [start + vowel for start in "bdfgklmnprstvz" for vowel in ("a", "e", "i", "o", "u", "ar", "en")]
ITEMS = [
    "Total revenues",
    "Cost of sales",
    "Operating income",
    "Interest expense",
    "Net income",
    "Inventories",
]

Section = tuple[str, list[str] | list[tuple[str, str, str]]]  # A heading, and lines or a table's rows.


def sentences(data: Path) -> list[str]:
    texts = [path.read_text("utf-8") for path in sorted((data / "squad/docs").iterdir())]
    texts += [paragraph["text"] for paragraph in read_lines(data / "multihop/docs.jsonl")]
    wiki = (data / "wikitext2/wiki.valid.raw").read_text("utf-8")
    texts.append(re.sub(r" @(.)@ | ([,.;:)])", r"\1\2", wiki))
    found = (sentence.strip() for text in texts for sentence in re.split(r"(?<=[a-z]{3}\.)\s+|\n", text))
    return [sentence for sentence in found if sentence.isascii() and 40 < len(sentence) < 220]


class Author:
    """Writes one document. Made-up names and numbers keep the vocabulary growing, as a real one does."""

    def __init__(self, pool: list[str], seed: int) -> None:
        self._pool = pool
        self._random = random.Random(seed)
        self._topic = self._random.randrange(len(pool))
        self._names = [self._name() for _ in range(12)]

    def pdf(self, path: Path, pages: int) -> None:
        company, year = f"{self._names[0]} {self._names[1]} Inc.", self._random.randint(2005, 2025)
        kind = self._random.choice(["report", "contract", "manual", "notes"])
        cover = {
            "report": (company, ["Annual report", f"For the year ended December 31, {year}"]),
            "contract": ("Supply Agreement", [f"This Agreement is dated May 2, {year}, with {company}"]),
            "manual": (f"{self._names[0]} handbook", [f"Edition of {year}"]),
            "notes": self._prose(),
        }[kind]
        canvas = Canvas(str(path), invariant=True)
        for page in range(pages):
            second = self._table(year) if kind == "report" and page % 2 else self._prose()
            height = 780
            for heading, lines in (self._prose() if page else cover, second):
                canvas.setFont("Helvetica-Bold", 14)
                canvas.drawString(60, height := height - 34, heading)
                canvas.setFont("Helvetica", 10)
                height -= 8
                for line in lines:
                    label, *figures = [line] if isinstance(line, str) else line
                    canvas.drawString(60, height := height - 13, label)
                    for column, figure in enumerate(figures):
                        canvas.drawRightString(380 + 80 * column, height, figure)
            canvas.showPage()
        canvas.save()

    def note(self, path: Path) -> None:
        """A file without pages, of the kind that its suffix names."""
        form = {".md": "# {}\n\n{}\n\n", ".txt": "{}\n\n{}\n\n", ".html": "<h2>{}</h2><p>{}</p>"}[path.suffix]
        quote = escape if path.suffix == ".html" else str
        sections = (self._prose() for _ in range(4))
        path.write_text("".join(form.format(title, quote(" ".join(lines))) for title, lines in sections))

    def _name(self) -> str:
        return "".join(self._random.choices(SYLLABLES, k=3)).title()

    def _prose(self) -> tuple[str, list[str]]:
        chance, text = self._random, ""
        while len(text) < SECTION_CHARACTERS:
            spread = NEIGHBOURS if chance.random() < 0.8 else len(self._pool)
            text += self._pool[(self._topic + chance.randrange(spread)) % len(self._pool)] + " "
        heading = " ".join(chance.sample(re.findall(r"[A-Za-z]+", text), 2)).title()
        text += f"See {chance.choice(self._names)}, file {chance.randrange(100_000)}."
        return f"{chance.choice(self._names)} {heading}", textwrap.wrap(text, 100)

    def _table(self, year: int) -> Section:
        rows = [(item, *(f"{self._random.randrange(90_000):,}" for _ in range(2))) for item in ITEMS]
        return f"Results of {self._name()}", [("", str(year), str(year - 1)), *rows]


def write(folder: Path, pool: list[str], first: int, pdfs: int, pages: int, notes: int) -> None:
    """PDFs that share `pages` very unevenly, and short notes. Numbers from `first` name and seed them."""
    folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(first)
    owners = chance.choices(range(pdfs), [chance.lognormvariate(0, 1) for _ in range(pdfs)], k=pages - pdfs)
    for place in range(pdfs):
        Author(pool, first + place).pdf(folder / f"{first + place:05}.pdf", 1 + owners.count(place))
    for number in range(first + pdfs, first + pdfs + notes):
        Author(pool, number).note(folder / f"{number:05}{chance.choice(['.md', '.txt', '.html'])}")
