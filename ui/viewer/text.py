"""Shows a part of a document as the text that was read from it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from ui import theme, widgets


class TextView(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True)
        self._steps = 0
        self.setAccessibleName("The document's text")
        self.setTextInteractionFlags(
            self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        widgets.styled(self, "paper")

    def show_text(self, text: str, start: int, end: int) -> None:
        # Written in three parts, since Qt counts characters differently from Python.
        self.clear()
        cursor, marked = QTextCursor(self.document()), QTextCharFormat()
        marked.setBackground(theme.MARK)
        cursor.insertText(text[:start], QTextCharFormat())
        position = cursor.position()
        cursor.insertText(text[start:end], marked)
        cursor.insertText(text[end:], QTextCharFormat())
        cursor.setPosition(position)
        self.setTextCursor(cursor)
        self.centerCursor()

    def zoom_by(self, steps: int) -> None:
        self._steps = min(max(self._steps + steps, -3), 12) if steps else 0
        self.setStyleSheet(f"font-size: {self.window().font().pointSizeF() * 1.2 ** (1 + self._steps):.1f}pt")
