"""Small documents, and short ways to drive the engine."""

from reportlab.pdfgen.canvas import Canvas

from core.errors import CancelToken
from core.events import Answered

LIGHTHOUSE = """# Skerry Lighthouse

The Skerry Lighthouse was completed in 1871 and stands 38 metres tall. Its lamp burned paraffin until 1962.

## Visiting

The tower is not open in winter. Tickets cost 12 euros and are sold at the boathouse.
"""
ORCHARD = """# Orchard notes

The north field holds 240 pear trees. Grafting takes place in March, when the sap begins to rise.
"""


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def write_pdf(path, pages, password=None):
    """Each page is a list of lines. A tuple is a table's row, and a line starting "# " a heading."""
    canvas = Canvas(str(path), encrypt=password, invariant=True)
    for lines in pages:
        for place, line in enumerate(lines):
            cells, height = [line] if isinstance(line, str) else line, 780 - 20 * place
            canvas.setFont(*(("Helvetica-Bold", 14) if cells[0].startswith("# ") else ("Helvetica", 10)))
            canvas.drawString(60, height, cells[0].removeprefix("# "))
            for column, cell in enumerate(cells[1:]):
                canvas.drawRightString(380 + 80 * column, height, cell)
        canvas.showPage()
    canvas.save()
    return path


def annual_report(path, company, year, revenue, cost):
    """`revenue` and `cost` hold the year's figure and the year before's."""

    def row(label, figures):
        return (label, *(f"{figure:,}" for figure in figures))

    cover = [f"# {company}", "Annual report", f"For the year ended December 31, {year}"]
    about = [
        "# Our business",
        f"{company} makes industrial pumps. {company} sells them through dealers.",
        f"At the end of the year {company} had {revenue[0] // 2:,} employees.",
    ]
    statement = [
        "# Consolidated Statements of Income",
        "(Dollars in millions)",
        ("", str(year), str(year - 1)),
        row("Total revenues", revenue),
        row("Cost of sales", cost),
        row("Gross profit", [a - b for a, b in zip(revenue, cost, strict=True)]),
        row("Interest expense", [41, 37]),
    ]
    return write_pdf(path, [cover, about, statement])


def add(engine, *paths, quick=False):
    _, problems = engine.indexer.enqueue(map(str, paths))
    return [*problems, *engine.indexer.run(CancelToken(), quick)]


def listed(engine):
    return {entry.name: entry for entry in engine.library.documents.listed()}


def search(engine, question, scope=None):
    return engine.searcher.passages(question, scope, CancelToken())


def final(events):
    return [event.answer for event in events if isinstance(event, Answered)][-1]


def ask(engine, question, scope=None, **options):
    return final(engine.asker.ask(question, scope, CancelToken(), **options))
