"""A narrow column of small pages, to find one by its looks."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen

from ui import theme
from ui.viewer.canvas import Canvas
from ui.workspace import Workspace

STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class Thumbnails(Canvas):
    chosen = Signal(int)
    GAP = 0.26  # Room for the page's number.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.current = 0
        self.setAccessibleName("Thumbnails")
        self.setFixedWidth(124)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def follow(self, page: int) -> None:
        self.current = page
        if self.pictures and not QRectF(self.viewport().rect()).contains(self.page_area(page)):
            self.go_to(page)
        self.viewport().update()

    def zoom_by(self, steps: float) -> None:
        """Thumbnails keep their size."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            for page in self._in_sight():
                area, is_current = self.page_area(page), page == self.current
                painter.setPen(QPen(QColor(theme.colours.accent if is_current else theme.colours.muted), 3))
                if is_current:
                    painter.drawRect(area.adjusted(-2, -2, 2, 2))
                below = area.translated(0, area.height() + 4)
                painter.drawText(below, Qt.AlignmentFlag.AlignHCenter, f"{page + 1:,}")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.pictures:
            self.chosen.emit(self._page_at(event.position().y()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := STEPS.get(Qt.Key(event.key())):
            self.chosen.emit(self.current + step)
        else:
            super().keyPressEvent(event)
