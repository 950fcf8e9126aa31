"""The list of a document's headings, which follows the page on view."""

from bisect import bisect_right

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget

from ui import widgets
from ui.viewer.contents import Span


class Outline(QListWidget):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(True)
        self.spans: list[Span] = []
        self.setAccessibleName("Outline")
        self.setFixedWidth(180)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(lambda row: self.chosen.emit(self.spans[row]))
        widgets.styled(self, "bare")

    def fill(self, headings: list[tuple[str, Span]]) -> None:
        self.spans = [span for _, span in headings]
        with QSignalBlocker(self):
            self.clear()
            self.addItems([text for text, _ in headings])

    def follow(self, page_id: int) -> None:
        """A heading that was chosen on this very page stays chosen."""
        if self.spans and (self.currentRow() < 0 or self.spans[self.currentRow()].page_id != page_id):
            with QSignalBlocker(self):
                self.setCurrentRow(bisect_right(self.spans, page_id, key=lambda span: span.page_id) - 1)
