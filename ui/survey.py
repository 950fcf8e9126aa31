"""A table with a row for each document and a column for each question."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QBrush, QColor
from PySide6.QtWidgets import QFrame, QHeaderView, QSplitter, QTableWidget, QTableWidgetItem

from core.errors import CancelToken
from core.events import Answered, Progress, Surveyed
from core.records import Outbound
from ui import theme, widgets, wording
from ui.chat.card import AnswerCard
from ui.chat.citations import quote_tip
from ui.chat.composer import Composer
from ui.chat.consent import seek_leave
from ui.documents.listing import Listing
from ui.jobs import Job
from ui.scope import ScopeBar, documents_of
from ui.workspace import Workspace

if TYPE_CHECKING:
    from core.engine import Engine

HINT = (
    "Asks every document the same questions, and fills a row for each. Shift+Enter begins another question."
)
KINDS = {"Excel workbook": ".xlsx", "CSV": ".csv"}
Place = tuple[int, int]  # A row and a column.


def words_of(cell: Surveyed) -> str:
    if cell.unreadable:
        return "Unreadable"
    if not cell.answer.found:
        return "Not found"
    return "Doubtful: " * cell.answer.doubtful + wording.shortened(cell.answer.text, 300)


class SurveyPanel(QFrame):
    def __init__(self, workspace: Workspace, listing: Listing) -> None:
        super().__init__()
        self.job: Job | None = None
        self.cells: dict[Place, Surveyed] = {}
        self.card: AnswerCard | None = None
        self._workspace = workspace
        self._asked: list[str] = []
        self._escalations: list[Job] = []
        self._pace = wording.Pace()
        self.questions = Composer("Questions for every document", "How many employees does it have?")
        self.questions.submitted.connect(self.fill)
        self.button = widgets.button("Ask all", lambda: self.stop() if self.job else self.fill(), "primary")
        self.status = widgets.label(HINT, "muted")
        self.bar = widgets.progress_bar("Table")
        self._export = widgets.button("Export…", self._choose_target, "quiet")
        self._scope = ScopeBar(listing)
        self.table = QTableWidget()
        self.table.setTabKeyNavigation(False)
        self.table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.table.setAccessibleName("Answers by document")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setVerticalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(3 * self.fontMetrics().height() + 10)
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setHighlightSections(False)
        header.setMinimumSectionSize(130)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.currentCellChanged.connect(self._show_card)
        self.table.cellClicked.connect(self._open_source)
        self.table.cellActivated.connect(self._open_source)
        self._holder = widgets.column()
        self._detail = widgets.scrolling(
            widgets.frame(widgets.column(self._holder, None)), "The chosen answer", 2000
        )
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        halves.addWidget(self.table)
        halves.addWidget(self._detail)
        halves.setSizes([300, 200])
        status = widgets.row(self.status, self._export, grows=self.status)
        parts = (
            self.questions.beside(self.button),
            self._scope,
            status,
            self.bar,
            widgets.styled(halves, "spaced"),
        )
        self.setLayout(widgets.column(*parts, margin=16, grows=halves))
        self.setFocusProxy(self.questions)
        widgets.styled(self, "page")
        self.clear()

    def fill(self) -> None:
        def work(engine: "Engine", cancel: CancelToken) -> Iterator[object]:
            yield from engine.survey.each(asked, documents_of(engine, sources), cancel)

        def end() -> None:
            if self.job is job:
                self._set_job(None)
                if self.status.property("role") != "bad":
                    self.status.setText(f"{'Stopped. ' * job.cancel.cancelled}{self._tally()}")

        lines = map(str.strip, self.questions.toPlainText().splitlines())
        if not (asked := list(dict.fromkeys(filter(None, lines)))):
            return
        self.clear()
        self._asked, sources = asked, self._scope.sources
        self.table.setColumnCount(len(asked) + 1)
        for column, heading in enumerate(("Document", *asked)):
            self.table.setHorizontalHeaderItem(column, _item(heading, widgets.rich(heading)))
        self.status.setText("Starting…")
        job = self._workspace.start(self, work, "table", event=self._see, failed=self._fail, ended=end)
        self._set_job(job)

    def stop(self) -> None:
        for job in filter(None, (self.job, *self._escalations)):
            job.stop()

    def clear(self) -> None:
        self.stop()
        self._set_job(None)
        self.cells, self._escalations = {}, []
        self.table.setRowCount(0)
        self.table.setColumnCount(0)
        self._show_card()
        self._export.hide()
        widgets.say(self.status, HINT, "muted")

    def export(self, target: str) -> None:
        from core.whole.export import write_table

        asked, cells = self._asked, list(self.cells.values())
        self._workspace.change(
            lambda _: write_table(Path(target), asked, cells),
            done=lambda _: self._workspace.noticed.emit(f"The table was exported to {Path(target).name}."),
        )

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            for place, cell in self.cells.items():
                self._put(place, cell)

    def _choose_target(self) -> None:
        widgets.ask_target(self, "Table", KINDS, self.export)

    def _set_job(self, job: Job | None) -> None:
        self.job = job
        self.bar.hide()
        widgets.offer_stop(self.button, "Ask all", job is not None)

    def _see(self, event: object) -> None:
        if isinstance(event, Progress):
            self.status.setText(self._pace.describe(event))
            widgets.show_share(self.bar, wording.share(event))
        elif isinstance(event, Surveyed):
            row = self.table.rowCount() - bool(event.column)
            if not event.column:
                self.table.insertRow(row)
                self.table.setItem(row, 0, _item(event.document, widgets.rich(event.document)))
            self._put((row, event.column + 1), event)
            self._export.show()

    def _put(self, place: Place, cell: Surveyed) -> None:
        self.cells[place], answer = cell, cell.answer
        cited = quote_tip(answer.citations[0]) if answer.citations else widgets.rich(answer.reason)
        item = _item(words_of(cell), cited)
        if not answer.found:
            item.setForeground(QBrush(QColor(theme.colours.muted)))
        elif answer.doubtful:
            item.setBackground(QBrush(QColor(theme.colours.doubt_soft)))
        self.table.setItem(*place, item)

    def _tally(self) -> str:
        answers = [cell.answer for cell in self.cells.values() if cell.answer.found]
        counts = wording.count(self.table.rowCount(), "document"), wording.count(len(answers), "answer")
        tally = "{}, {}. Click a cell to see its source.".format(*counts)
        return tally if self.cells else "No document has been asked."

    def _fail(self, problem: str) -> None:
        widgets.say(self.status, problem, "bad")

    def _open_source(self, row: int, column: int) -> None:
        cell = self.cells.get((row, column))
        if cell and (citations := cell.answer.citations):
            self._workspace.source_wanted.emit(citations[0], citations)

    def _show_card(self) -> None:
        place = (self.table.currentRow(), self.table.currentColumn())
        cell, self.card = self.cells.get(place), None
        widgets.clear(self._holder)
        self._detail.setVisible(bool(cell))
        if cell:
            self.card = card = AnswerCard(self._workspace)
            self._holder.addWidget(card)
            card.show_answer(cell.answer)
            card.cloud_wanted.connect(
                lambda: seek_leave(
                    card, self._workspace, lambda outbound: self._escalate(place, card, outbound)
                )
            )

    def _escalate(self, place: Place, card: AnswerCard, outbound: Outbound) -> None:
        """The cell gets its answer even if the user has moved on to another."""

        def see(event: object) -> None:
            if isinstance(event, Answered):
                self._put(place, replace(self.cells[place], answer=event.answer))
            if card is self.card:
                card.see(event)

        card.begin("Sending…")
        job: Job = self._workspace.start(
            self,
            lambda engine, cancel: engine.asker.escalate(outbound, cancel),
            "cloud",
            event=see,
            ended=lambda: card.end(job.cancel.cancelled) if card is self.card else None,
        )
        self._escalations.append(job)


def _item(text: str, tip: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setToolTip(tip)
    return item
