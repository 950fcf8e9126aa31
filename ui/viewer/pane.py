"""The viewer: opens citations and documents, steps through citations, finds words and takes selections."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QSpinBox, QStackedWidget, QWidget

from core.errors import CancelToken
from core.library import ids
from core.reading.pages import Rectangle
from core.records import Citation
from ui import widgets, wording
from ui.jobs import Job
from ui.viewer import contents
from ui.viewer.canvas import Canvas
from ui.viewer.contents import Span
from ui.viewer.pictures import Pictures, open_pictures
from ui.viewer.text import TextView
from ui.workspace import Work, Workspace

if TYPE_CHECKING:
    from core.engine import Engine
    from core.library.viewing import View

Loaded = tuple["View", int, Pictures | None, tuple[str, str]]


class ViewerPane(QWidget):
    opening = Signal()
    selection_asked = Signal(str, object)  # The words, and their document.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.view: View | None = None
        self.selected = ""
        self._workspace = workspace
        self._jobs: dict[str, Job] = {}
        self._citations: Sequence[Citation] = ()
        self._citation = 0
        self._matches: tuple[str, list[Span]] = ("", [])
        self._match = 0
        self._headings: list[Span] = []

        self.title = widgets.label(role="strong", wraps=False)
        self.note = widgets.label(role="doubt")
        self.canvas, self.text = Canvas(), TextView()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.canvas)
        self._stack.addWidget(self.text)
        self.outline = widgets.listbox("Outline")
        self.outline.setUniformItemSizes(True)
        self.outline.setFixedWidth(170)
        self.outline.currentRowChanged.connect(
            lambda row: self._open(self._headings[row]) if row >= 0 else None
        )
        self.ask = widgets.button("Ask about this selection", self._ask, "primary")
        self._offer = widgets.frame(widgets.row(None, widgets.button("Copy", self._copy), self.ask, margin=6))
        heading = widgets.row(
            self.title, widgets.tool("close", "Close the viewer", self.put_away), grows=self.title
        )
        top = widgets.column(heading, self._tools(), self._finder(), self.note, gap=4)
        top.setContentsMargins(12, 6, 6, 6)
        body = widgets.row(self.outline, self._stack, gap=0)
        self.setLayout(widgets.column(top, body, self._offer, gap=0, grows=body))
        for part in (self.outline, self._offer, self.note, self._finding):
            part.hide()

        self.canvas.turned.connect(self._show_page_number)
        self.canvas.dragged.connect(self._drag)
        self.text.selectionChanged.connect(
            lambda: self._select(self.text.textCursor().selection().toPlainText())
        )
        widgets.local_key(self.canvas, "Ctrl+C", self._copy)
        workspace.source_wanted.connect(self.open_citation)

    def prepare(self) -> None:
        """Start the process that finds marks, ahead of the first click."""
        self._workspace.start(self, lambda engine, _: engine.viewer.start(), "view")

    def open_citation(self, citation: Citation, among: Sequence[Citation]) -> None:
        self._step_through(among, among.index(citation))
        self._open(Span(citation.page_id, citation.start, citation.end))

    def open_document(self, document: int) -> None:
        self._step_through((), 0)
        self._open(Span(ids.page_id(document, 0)))

    def step(self, by: int) -> None:
        if self._citations:
            self.open_citation(self._citations[(self._citation + by) % len(self._citations)], self._citations)

    def zoom_by(self, steps: int) -> None:
        (self.canvas if self.canvas.pictures else self.text).zoom_by(steps)

    def begin_find(self) -> None:
        self._finding.show()
        self.find_field.setFocus()
        self.find_field.selectAll()

    def put_away(self) -> None:
        self._forget()
        self.hide()

    def _tools(self) -> QWidget:
        self.outline_button = widgets.tool("outline", "Outline", self._list_headings)
        self.outline_button.setCheckable(True)
        self.page = QSpinBox(minimum=1)
        self.page.setKeyboardTracking(False)
        self.page.setAccessibleName("Page")
        self.page.valueChanged.connect(self._turn_to)
        self._count = widgets.label(role="muted", wraps=False)
        self._position = widgets.label(role="muted", wraps=False)
        back = widgets.tool("left", "Previous citation", lambda: self.step(-1))
        forth = widgets.tool("right", "Next citation", lambda: self.step(1))
        self._stepper = widgets.frame(widgets.row(back, self._position, forth, gap=0))
        zooms = (
            widgets.tool("minus", "Zoom out", lambda: self.zoom_by(-1)),
            widgets.tool("fit", "Fit the width", lambda: self.zoom_by(0)),
            widgets.tool("plus", "Zoom in", lambda: self.zoom_by(1)),
        )
        finder = widgets.tool("find", "Find in this document", self.begin_find)
        parts = (self.outline_button, self.page, self._count, None, self._stepper, None, *zooms, finder)
        return widgets.frame(widgets.row(*parts, gap=3))

    def _finder(self) -> QWidget:
        self.find_field = widgets.field("Find in this document")
        self.find_field.returnPressed.connect(lambda: self._find(1))
        self.found = widgets.label(role="muted", wraps=False)
        back = widgets.tool("up", "Previous match", lambda: self._find(-1))
        forth = widgets.tool("down", "Next match", lambda: self._find(1))
        self._finding = widgets.frame(widgets.row(self.find_field, self.found, back, forth, gap=3))
        widgets.local_key(self._finding, "Shift+Return", lambda: self._find(-1))
        widgets.local_key(self._finding, "Escape", self._finding.hide)
        return self._finding

    def _start(self, purpose: str, work: Work, done: object) -> None:
        """Only the newest job of each purpose counts."""
        if purpose in self._jobs:
            self._jobs[purpose].stop()
        self._jobs[purpose] = self._workspace.start(self, work, "view", done=done, failed=self._fail)

    def _fail(self, problem: str) -> None:
        self._forget()
        widgets.say(self.note, problem, "bad")

    def _forget(self) -> None:
        for job in self._jobs.values():
            job.stop()
        self.view, self._matches, self._headings = None, ("", []), []
        self.canvas.set_pictures(None)
        for part in (self.text, self.outline, self.found, self.title):
            part.clear()
        self._select("")

    def _step_through(self, citations: Sequence[Citation], current: int) -> None:
        self._citations, self._citation = citations, current
        self._position.setText(f"{current + 1} of {len(citations)}")
        self._stepper.setVisible(len(citations) > 1)

    def _open(self, span: Span) -> None:
        document = ids.document_of(span.page_id)
        if is_new := not self.view or self.view.document != document:
            self._forget()
            self.title.setText("Opening…")
            self.note.hide()

        def load(engine: "Engine", cancel: CancelToken) -> Loaded:
            view = engine.viewer.open_page(span.page_id, cancel, span.start, span.end)
            count = engine.viewer.page_count(document)
            pictures = open_pictures(view.copy, count, self._workspace, cancel) if is_new else None
            return view, count, pictures, contents.surroundings(engine, span.page_id)

        self.opening.emit()
        self._start("open", load, self._show)

    def _show(self, loaded: Loaded) -> None:
        view, count, pictures, (before, after) = loaded
        self.view = view
        if pictures:
            self.canvas.set_pictures(pictures)
        index = ids.page_index(view.page_id)
        self._stack.setCurrentWidget(self.canvas if self.canvas.pictures else self.text)
        self.title.setText(" ".join(view.name.split()))
        self.title.setToolTip(widgets.rich(view.name))
        self.page.blockSignals(True)
        self.page.setMaximum(count)
        self._show_page_number(index)
        self._count.setText(f"of {count:,}")
        notes = {
            "Your file has since changed or gone. This is the cited version, added on {}.": view.outdated,
            "A copy of the web page, saved on {}.": view.name.lower().startswith(("http://", "https://")),
            "The passage could not be marked on this page.": self.canvas.pictures
            and view.end
            and not view.rectangles,
        }
        note = " ".join(text.format(wording.date(view.added)) for text, holds in notes.items() if holds)
        widgets.say(self.note, note, "doubt" if view.outdated else "muted")
        self._select("")
        if self.canvas.pictures:
            self.canvas.marks = (index, ())
            self.canvas.setAccessibleDescription(view.page.text[view.start : view.end])
            self.canvas.go_to(index, view.rectangles)
        else:
            text = f"{before}{view.page.text.rstrip()}{after}"
            self.text.show_text(text, len(before) + view.start, len(before) + view.end)
        self._list_headings()

    def _show_page_number(self, index: int) -> None:
        self.page.blockSignals(True)
        self.page.setValue(index + 1)
        self.page.blockSignals(False)

    def _turn_to(self, number: int) -> None:
        if self.canvas.pictures:
            self.canvas.go_to(number - 1)
        elif self.view:
            self._open(Span(ids.page_id(self.view.document, number - 1)))

    def _list_headings(self) -> None:
        def fill(headings: list[tuple[str, Span]]) -> None:
            self._headings = [span for _, span in headings]
            self.outline.clear()
            self.outline.addItems([text for text, _ in headings])

        self.outline.setVisible(self.outline_button.isChecked())
        if self.view and self.outline_button.isChecked() and not self._headings:
            document = self.view.document
            self._start("outline", lambda engine, cancel: contents.headings(engine, document, cancel), fill)

    def _find(self, by: int) -> None:
        def begin(spans: list[Span]) -> None:
            self._matches = (words, spans)
            self._show_match(next((place for place, span in enumerate(spans) if span.page_id >= here), 0))

        words = self.find_field.text().strip()
        if words and words == self._matches[0]:
            self._show_match(self._match + by)
        elif words and self.view:
            document = self.view.document
            here = ids.page_id(document, self.page.value() - 1)
            self._start(
                "find", lambda engine, cancel: contents.matches(engine, document, words, cancel), begin
            )

    def _show_match(self, place: int) -> None:
        spans = self._matches[1]
        self._match = place % max(len(spans), 1)
        more = "+" * (len(spans) == contents.MOST_MATCHES)
        self.found.setText(f"{self._match + 1} of {len(spans)}{more}" if spans else "No match")
        if spans:
            self._open(spans[self._match])

    def _drag(self, page: int, start: QPointF, end: QPointF) -> None:
        def mark(selection: tuple[str, list[Rectangle]]) -> None:
            if selection[0] or start == end:  # Passing over white space keeps what was selected.
                self.canvas.selection = (page, selection[1])
                self.canvas.viewport().update()
                self._select(selection[0])

        if pictures := self.canvas.pictures:
            self._start("select", lambda *_: pictures.select(page, start, end), mark)

    def _select(self, words: str) -> None:
        self.selected = words.strip()
        self._offer.setVisible(bool(self.selected))

    def _copy(self) -> None:
        if self.selected:
            QGuiApplication.clipboard().setText(self.selected)

    def _ask(self) -> None:
        if self.view:
            self.selection_asked.emit(self.selected, self.view.document)
