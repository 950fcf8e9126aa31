"""Which documents a question, search or table draws on."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from core.errors import CitewellError
from ui import widgets, wording
from ui.documents.listing import Listing

if TYPE_CHECKING:
    from core.engine import Engine


def documents_of(engine: "Engine", sources: list[int]) -> list[int] | None:
    """None stands for all documents. Ticks on unread documents must never widen to that."""
    listed = engine.library.documents.listed(sources) if sources else []
    documents = [entry.document_id for entry in listed if entry.document_id]
    if sources and not documents:
        raise CitewellError(
            "None of the ticked documents has been read; untick them or see the list for why."
        )
    return documents or None


class ScopeBar(QWidget):
    changed = Signal()

    def __init__(self, listing: Listing) -> None:
        super().__init__()
        self._listing = listing
        self.sources: list[int] = []
        self.text = widgets.label(role="muted", wraps=False)
        untick = widgets.button("Use all", lambda: listing.tick(listing.ticked(), False), "quiet")
        self.setLayout(widgets.row(self.text, untick, None))
        listing.ticks_changed.connect(self._update)
        self.hide()

    def _update(self) -> None:
        ticked = self._listing.ticked()
        what = ticked[0].name if len(ticked) == 1 else f"the {len(ticked):,} ticked documents"
        self.text.setText(f"Using only {wording.shortened(what, 60)}")
        self.setVisible(bool(ticked))
        if (sources := [entry.source_id for entry in ticked]) != self.sources:
            self.sources = sources
            self.changed.emit()
