"""Where a question is typed."""

from PySide6.QtCore import QMimeData, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QPlainTextEdit, QPushButton

from ui import widgets
from ui.documents.adding import locations_in

LINES = (2, 6)


class Composer(QPlainTextEdit):
    submitted = Signal()
    locations_pasted = Signal(list)

    def __init__(self, name: str, hint: str) -> None:
        super().__init__(tabChangesFocus=True, placeholderText=hint)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)  # The window takes what is dropped.
        widgets.styled(self, "composer").ensurePolished()
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def beside(self, button: QPushButton) -> QBoxLayout:
        button.setMinimumSize(72, 36)
        layout = widgets.row(self, button, gap=8)
        layout.setAlignment(button, Qt.AlignmentFlag.AlignBottom)
        return layout

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.submitted.emit()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        QTimer.singleShot(0, self, self._fit)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasUrls() or source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        """An address pasted into a question is part of that question, and is not fetched."""
        if not self.toPlainText().strip() and (locations := locations_in(source)):
            self.locations_pasted.emit(locations)
        else:
            self.insertPlainText(source.text())

    def _fit(self) -> None:
        document = self.document()
        for number in range(min(document.blockCount(), LINES[1])):
            self.blockBoundingRect(document.findBlockByNumber(number))  # Wraps a line that is out of sight.
        lines = min(max(document.lineCount(), LINES[0]), LINES[1])
        self.setFixedHeight(lines * (self.fontMetrics().height() + 1) + 26)
