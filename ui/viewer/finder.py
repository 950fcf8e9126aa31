"""The bar that finds words in the open document."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ui import widgets
from ui.viewer.contents import MOST_MATCHES, Span


class Finder(QFrame):
    sought = Signal(str)
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._words = ""
        self._spans: list[Span] = []
        self._current = 0
        self.field = widgets.field("Find in this document")
        self.field.returnPressed.connect(lambda: self._step(1))
        self.found = widgets.label(role="muted", wraps=False)
        back = widgets.tool("up", "Previous match", lambda: self._step(-1))
        forth = widgets.tool("down", "Next match", lambda: self._step(1))
        self.setLayout(widgets.row(self.field, self.found, back, forth, gap=3))
        widgets.local_key(self, "Shift+Return", lambda: self._step(-1))
        widgets.local_key(self, "Escape", self.hide)
        self.hide()

    def begin(self) -> None:
        self.show()
        self.field.setFocus()
        self.field.selectAll()

    def forget(self) -> None:
        self._words, self._spans = "", []
        self.found.clear()

    def show_matches(self, words: str, spans: list[Span], page_id: int) -> None:
        """Begins at the first match from this page on."""
        self._words, self._spans = words, spans
        self._show(next((place for place, span in enumerate(spans) if span.page_id >= page_id), 0))

    def _step(self, by: int) -> None:
        if words := self.field.text().strip():
            self._show(self._current + by) if words == self._words else self.sought.emit(words)

    def _show(self, place: int) -> None:
        spans = self._spans
        self._current = place % max(len(spans), 1)
        more = "+" * (len(spans) == MOST_MATCHES)
        self.found.setText(f"{self._current + 1} of {len(spans)}{more}" if spans else "No match")
        if spans:
            self.chosen.emit(spans[self._current])
