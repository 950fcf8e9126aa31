"""Shows a sheet. Only the rows in sight are measured, so a long one stays quick."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from core.events import Surveyed
from ui import theme, widgets, wording
from ui.chat.citations import quote_tip
from ui.documents.listing import Index, Role
from ui.table.sheets import Row, Sheet, row_of

NARROWEST, NAME_WIDTH = 170, 180
PADDING = 12


def words_of(cell: Surveyed) -> str:
    if cell.unreadable:
        return "Unreadable"
    if not cell.answer.found:
        return "Not found"
    return "Doubtful: " * cell.answer.doubtful + wording.shortened(cell.answer.text, 300)


class Cells(QAbstractTableModel):
    """The documents' names are the rows' headings, so they stay in sight as the columns scroll."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.show(Sheet())

    def show(self, sheet: Sheet) -> None:
        self.beginResetModel()
        self.sheet = sheet
        self.rows: list[Row] = list(sheet.rows)
        self.endResetModel()

    def put(self, cell: Surveyed) -> None:
        self.sheet.put(cell)
        if len(self.sheet.rows) > len(self.rows):  # The document came while the table was being filled.
            self.show(self.sheet)
        index = self.index(self.rows.index(row_of(cell)), cell.column)
        self.dataChanged.emit(index, index)

    def cell(self, index: Index) -> Surveyed | None:
        return self.sheet.rows[self.rows[index.row()]].get(index.column()) if index.isValid() else None

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.sheet.questions)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        is_question = orientation == Qt.Orientation.Horizontal
        text = self.sheet.questions[section] if is_question else self.rows[section].name
        return widgets.rich(text) if role == Role.ToolTipRole else wording.shortened(text, 120)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        if not (cell := self.cell(index)):
            return None
        answer = cell.answer
        if role == Role.DisplayRole:
            return words_of(cell)
        if role == Role.ToolTipRole:
            return quote_tip(answer.citations[0]) if answer.citations else widgets.rich(answer.reason)
        if role == Role.ForegroundRole and not answer.found:
            return QColor(theme.colours.muted)
        if role == Role.BackgroundRole and answer.found and answer.doubtful:
            return QColor(theme.colours.doubt_soft)
        return None


class Padded(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        """Qt wraps the text to the whole cell's width here, but draws it inside the style sheet's padding."""
        inner = QStyleOptionViewItem(option)
        inner.rect = option.rect.adjusted(0, 0, -PADDING, 0)
        return super().sizeHint(inner, index) + QSize(0, PADDING)


class Grid(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.cells = Cells(self)
        self.setModel(self.cells)
        self.setItemDelegate(Padded(self))
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setAccessibleName("Answers by document")
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        questions, names = self.horizontalHeader(), self.verticalHeader()
        questions.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        questions.setMinimumSectionSize(NARROWEST)
        questions.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        questions.setTextElideMode(Qt.TextElideMode.ElideRight)
        names.setMaximumWidth(NAME_WIDTH)
        names.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for header in (questions, names):
            header.setHighlightSections(False)
        self._fitting = QTimer(self, singleShot=True)
        self._fitting.timeout.connect(self._fit)
        bar = self.verticalScrollBar()
        for change in (
            self.cells.modelReset,
            self.cells.dataChanged,
            questions.geometriesChanged,
            bar.valueChanged,
        ):
            change.connect(lambda: self._fitting.start())

    def _fit(self) -> None:
        row = max(self.rowAt(0), 0)
        while row < len(self.cells.rows) and self.rowViewportPosition(row) < self.viewport().height():
            self.resizeRowToContents(row)
            row += 1
