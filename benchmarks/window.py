"""Times the window: its start, its longest stall while it indexes and answers, Stop, and closing.

    python -m benchmarks.window DATA_FOLDER --model MODEL
    python -m benchmarks.window --home FOLDER

DATA_FOLDER holds `docs/` and `questions.jsonl`. Each run launches the real program on a library of its own.
`--home` instead browses the default library of a data folder, to see that a large one stays quick.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

BEAT_MILLISECONDS = 5
LAUNCHES = 5
STOPS = 3
ROWS = 10_000
Script = Iterator[Callable[[], object]]  # Yields each condition that it waits for.


def report(**figures: Any) -> None:
    print(json.dumps(figures), flush=True)


def after(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() >= end


def stop_times(window: Any, questions: list[str]) -> Script:
    """From the click until the worker has let go, at three moments of an answer."""
    from models.language.local import LocalModel

    prompted, stream = [], LocalModel.stream
    LocalModel.stream = lambda *arguments: (prompted.append(True), stream(*arguments))[1]
    chat, times = window.chat, {"searching": [], "prefill": [], "writing": []}
    for question in questions:
        for moment in [moment for moment, taken in times.items() if len(taken) < STOPS]:
            window.new_chat()
            prompted.clear()
            chat.ask(question)
            card = chat.cards[-1]
            if moment != "searching":
                yield (
                    lambda c=card, m=moment: not chat.job or (prompted if m == "prefill" else c.draft.text())
                )
            yield after(0 if moment == "writing" else 0.05)
            if chat.job and bool(card.draft.text()) == (moment == "writing"):
                clicked = time.monotonic()
                chat.button.click()
                yield lambda: not chat.job
                times[moment].append(round(time.monotonic() - clicked, 3))
            yield lambda: not chat.job
    LocalModel.stream = stream
    report(stop_seconds=times)


def long_list(window: Any) -> Script:
    from dataclasses import replace

    listing, (first, *_) = window.documents.listing, window.workspace.state.documents
    entries = [replace(first, source_id=n, name=f"report {n * 7919 % ROWS}.pdf") for n in range(ROWS)]
    yield after(0)
    times = []
    for listing.order, listing.filter in (("Name", ""), ("Problems first", ""), ("Name", "report 1")):
        started = time.monotonic()
        listing.arrange(entries)
        window.documents.view.viewport().repaint()
        times.append(time.monotonic() - started)
        yield after(0)
    report(long_list_milliseconds=round(1000 * max(times)))


def work(window: Any, data: Path, documents: int, stalls: list[float]) -> Script:
    from benchmarks.sets import read_lines

    asked = [
        (q["evidence"][0]["doc"], q["question"])
        for q in read_lines(data / "questions.jsonl")
        if q["evidence"]
    ]
    names = [name for name, _ in Counter(name for name, _ in asked).most_common(documents)]
    questions = [question for name, question in asked if name in names]
    window.adder.add([str(data / "docs" / name) for name in names])
    yield lambda: window.preparation.ready and any(e.document_id for e in window.workspace.state.documents)
    while_indexing, opening = 0, []
    for question in questions[:4]:
        while_indexing += window.upkeep.busy
        window.chat.ask(question)
        yield lambda: not window.chat.job
        if (sources := window.chat.cards[-1].sources).citations:
            clicked, viewer, wanted = time.monotonic(), window.viewer, sources.citations[0].page_id
            sources.linkActivated.emit("1")
            yield (
                lambda v=viewer, page=wanted: (
                    v.view
                    and v.view.page_id == page
                    and (not v.canvas.pictures or v.canvas.marks[0] in v.canvas.images)
                )
            )
            opening.append(round(time.monotonic() - clicked, 2))
    yield from stop_times(window, questions)
    report(
        pages=sum(entry.pages or 0 for entry in window.workspace.state.documents),
        questions_while_indexing=while_indexing,
        citation_seconds=opening,
        watched_seconds=round(sum(stalls)),
        longest_stalls_milliseconds=[round(1000 * stall) for stall in sorted(stalls)[-3:]],
    )
    yield from long_list(window)
    window.chat.ask(questions[0])
    yield after(0.5)
    report(closed_while_indexing=window.upkeep.busy)


def browse(window: Any, stalls: list[float]) -> Script:
    """Each step's seconds, and its longest stall in milliseconds."""
    viewer, table, figures = window.viewer, window.survey, {}

    def timed(name: str, action: Callable[[], object], is_done: Callable[[], object]) -> Script:
        started, first = time.monotonic(), len(stalls)
        action()
        yield is_done
        seconds = round(time.monotonic() - started, 2)
        yield after(0.3)
        figures[name] = [seconds, round(1000 * max(stalls[first:]))]

    def search() -> None:
        window.go_to(window.search)
        window.search.field.setText("net sales by region")
        window.search.search()

    yield from timed("list", lambda: None, lambda: window.documents.listing.rows)
    yield from timed("models", lambda: None, lambda: window.preparation.ready)
    yield from timed("search", search, lambda: window.search.results.citations)
    entries = window.workspace.state.documents
    longest = max(entries, key=lambda entry: entry.pages or 0)
    yield from timed(
        "open",
        lambda: viewer.open_document(longest.document_id),
        lambda: viewer.canvas.images or viewer.text.toPlainText(),
    )
    if viewer.canvas.pictures:
        last = longest.pages - 1
        yield from timed(
            "last_page", lambda: viewer.page.setValue(last + 1), lambda: last in viewer.canvas.images
        )
        yield from timed(
            "thumbnails", viewer.thumbnails_button.click, lambda: last in viewer.thumbnails.images
        )
    yield from timed("outline", viewer.outline_button.click, viewer.outline.count)
    yield from timed("overview", window.chat.welcome.overview_wanted.emit, lambda: table.sheet.is_overview)
    report(documents=len(entries), pages=sum(e.pages or 0 for e in entries), longest=longest.pages, **figures)


def drive(arguments: argparse.Namespace) -> int:
    """Run the program itself, with a heartbeat that measures stalls and steps through the script."""
    from PySide6.QtCore import Qt, QTimer

    from app.main import main
    from ui.application import Application

    run, stalls = Application.run, []

    def script(window: Any) -> Script:
        yield window.windowHandle().isExposed
        window.repaint()
        report(shown_at=time.time())
        if arguments.child == "work":
            yield from work(window, arguments.data, arguments.documents, stalls)
        elif arguments.child == "browse":
            yield from browse(window, stalls)
        report(closed_at=time.time())
        window.close()

    def watched(application: Application) -> bool:
        steps = script(application.window)
        condition, last = next(steps), None

        def beat() -> None:
            nonlocal condition, last
            now = time.monotonic()
            stalls.append(now - (last or now))
            last = now
            if condition():
                condition = next(steps, lambda: False)

        timer = QTimer(application, timerType=Qt.TimerType.PreciseTimer, interval=BEAT_MILLISECONDS)
        timer.timeout.connect(beat)
        timer.start()
        return run(application)

    Application.run, sys.argv = watched, ["citewell"]
    return main()


def launch(arguments: argparse.Namespace, child: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as home:
        Path(home, "settings.json").write_text(json.dumps({"model": arguments.model}), "utf-8")
        command = [sys.executable, "-m", "benchmarks.window", *sys.argv[1:], "--child", child]
        started = time.time()
        output = subprocess.check_output(
            command, env=os.environ | {"CITEWELL_HOME": arguments.home or home}, timeout=900
        )
        ended = time.time()
    figures = {name: value for line in output.splitlines() for name, value in json.loads(line).items()}
    shown, closed = figures.pop("shown_at"), figures.pop("closed_at")
    return figures | {"start_seconds": round(shown - started, 2), "exit_seconds": round(ended - closed, 2)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", nargs="?")
    parser.add_argument("--model")
    parser.add_argument("--home", metavar="FOLDER")
    parser.add_argument("--documents", type=int, default=6, help="how many to index meanwhile (6)")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        return drive(arguments)
    if arguments.home:
        report(**launch(arguments, "browse"))
        return 0
    if not (arguments.data and arguments.model):
        parser.error("Give DATA_FOLDER and --model, or --home.")
    starts = [launch(arguments, "start")["start_seconds"] for _ in range(LAUNCHES)]
    report(start_seconds={"median": statistics.median(starts), "longest": max(starts)})
    report(**launch(arguments, "work"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
