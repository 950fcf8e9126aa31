"""A scrolling column of pages, with marks on one of them. Only the pages in sight are drawn."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea

from core.reading.pages import Rectangle
from ui import theme
from ui.jobs import Job
from ui.viewer.pictures import Pictures
from ui.workspace import Workspace

MARGIN = 10
ZOOMS = (0.4, 4.0)
ZOOM_STEP = 1.25
MOST_PIXELS = 16_000_000
FLAG = QColor(240, 170, 0)  # At the page's edge, where it catches the eye on a dense page.
SELECTED = QColor(60, 140, 230, 70)


class Canvas(QAbstractScrollArea):
    turned = Signal(int)
    dragged = Signal(int, QPointF, QPointF)
    failed = Signal(str)
    GAP = 0.02  # Between pages. Like all lengths here that are not pixels, it is in page widths.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.pictures: Pictures | None = None
        self.images: dict[int, QImage] = {}
        self.marks: tuple[int, Sequence[Rectangle]] = (0, ())
        self.selection: tuple[int, Sequence[Rectangle]] = (0, ())
        self.zoom = 1.0  # 1 fits the width.
        self._tops = [0.0]
        self._width = 1.0
        self._drawing: Job | None = None
        self._anchor: tuple[int, QPointF] | None = None
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setAccessibleName("Pages")
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        for bar in (self.verticalScrollBar(), self.horizontalScrollBar()):
            bar.setSingleStep(32)
            bar.actionTriggered.connect(self._scrolled)

    def set_pictures(self, pictures: Pictures | None) -> None:
        if self._drawing:
            self._drawing.stop()
        self.pictures, self.images, self._drawing, self._anchor = pictures, {}, None, None
        heights = pictures.heights if pictures else []
        self._tops = list(accumulate((height + self.GAP for height in heights), initial=0.0))
        self._lay_out()

    def go_to(self, page: int, marks: Sequence[Rectangle] = ()) -> None:
        """Show the top of a page, or bring its first mark into view."""
        self.marks, self.selection = (page, marks) if marks else self.marks, (0, ())
        target, view = self.page_area(page), self.viewport().rect()
        top = target.top() - MARGIN
        if marks:
            first = self.area_of(page, marks[0])
            top = max(top, first.top() - view.height() / 3)
            if first.left() < 0 or first.right() > view.width():
                bar = self.horizontalScrollBar()
                bar.setValue(bar.value() + round(first.left()) - 3 * MARGIN)
        self.verticalScrollBar().setValue(self.verticalScrollBar().value() + round(top))
        self.viewport().update()

    def zoom_by(self, steps: float) -> None:
        """Zero steps fit the width again."""
        self.zoom = min(max(self.zoom * ZOOM_STEP**steps, ZOOMS[0]), ZOOMS[1]) if steps else 1.0
        self._lay_out()

    def page_area(self, page: int) -> QRectF:
        left = max((self.viewport().width() - self._width) / 2, MARGIN) - self.horizontalScrollBar().value()
        top = MARGIN + self._tops[page] * self._width - self.verticalScrollBar().value()
        height = (self._tops[page + 1] - self._tops[page] - self.GAP) * self._width
        return QRectF(round(left), round(top), self._width, max(round(height), 1))

    def area_of(self, page: int, mark: Rectangle) -> QRectF:
        area, (left, top, right, bottom) = self.page_area(page), mark
        width, height = area.width(), area.height()
        return QRectF(left * width, top * height, (right - left) * width, (bottom - top) * height).translated(
            area.topLeft()
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(theme.colours.sunken))
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            shown = self._in_sight()
            for page in shown:
                painter.fillRect(self.page_area(page), Qt.GlobalColor.white)
                if page in self.images:
                    painter.drawImage(self.page_area(page), self.images[page])
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Multiply)
            for (page, marks), colour in ((self.marks, theme.MARK), (self.selection, SELECTED)):
                painter.setPen(colour.darker(115))  # A coloured table row would hide the fill alone.
                painter.setBrush(colour)
                for mark in marks if page in shown else ():
                    painter.drawRoundedRect(self.area_of(page, mark).adjusted(-2, -1, 2, 1), 2, 2)
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
            page, marks = self.marks
            for mark in marks if page in shown else ():
                line = self.area_of(page, mark)
                painter.fillRect(
                    QRectF(self.page_area(page).left(), line.top() - 3, 5, line.height() + 6), FLAG
                )
        self._draw_next()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
        elif turn := event.angleDelta().y():
            self.zoom_by(turn / 240)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.pictures and event.button() == Qt.MouseButton.LeftButton:
            page = self._page_at(event.position().y())
            self._anchor = (page, self._share(page, event.position()))
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._anchor and event.buttons() & Qt.MouseButton.LeftButton:
            self.dragged.emit(*self._anchor, self._share(self._anchor[0], event.position()))

    def _share(self, page: int, point: QPointF) -> QPointF:
        area = self.page_area(page)
        return QPointF((point.x() - area.left()) / area.width(), (point.y() - area.top()) / area.height())

    def _page_at(self, y: float) -> int:
        place = (y + self.verticalScrollBar().value() - MARGIN) / self._width
        return min(max(bisect_right(self._tops, place) - 1, 0), len(self._tops) - 2)

    def _in_sight(self) -> range:
        return (
            range(self._page_at(0), self._page_at(self.viewport().height()) + 1)
            if self.pictures
            else range(0)
        )

    def _scrolled(self) -> None:
        bar = self.verticalScrollBar()
        self.turned.emit(self._page_at(bar.sliderPosition() - bar.value() + self.viewport().height() / 3))

    def _lay_out(self) -> None:
        """What stood a third of the way down stays there."""
        view, down, across = self.viewport().size(), self.verticalScrollBar(), self.horizontalScrollBar()
        held = (down.value() + down.pageStep() / 3) / self._width if down.value() else 0
        middle = (across.value() + 0.5) / (across.maximum() + 1)
        self._width = max(round((view.width() - 2 * MARGIN) * self.zoom), 50)
        down.setRange(0, max(round(self._tops[-1] * self._width) + MARGIN - view.height(), 0))
        down.setPageStep(view.height())
        down.setValue(round(held * self._width - view.height() / 3))
        across.setRange(0, max(round(self._width) + 2 * MARGIN - view.width(), 0))
        across.setPageStep(view.width())
        across.setValue(round(middle * across.maximum()))
        self.viewport().update()

    def _draw_next(self) -> None:
        """One page at a time, so that fast scrolling builds no queue."""
        if self._drawing or not self.pictures:
            return
        shown = self._in_sight()
        near = range(max(shown.start - 1, 0), min(shown.stop + 1, len(self._tops) - 1))
        self.images = {page: image for page, image in self.images.items() if page in near}
        for page in sorted(near, key=lambda page: (page not in shown, page != self.marks[0])):
            widest = (MOST_PIXELS / self.pictures.heights[page]) ** 0.5
            width = max(round(min(self._width * self.devicePixelRatioF(), widest)), 1)
            if page not in self.images or self.images[page].width() not in (0, width):
                return self._draw(self.pictures, page, width)

    def _draw(self, pictures: Pictures, page: int, width: int) -> None:
        def keep(image: QImage) -> None:
            self.images[page], self._drawing = image, None
            self.viewport().update()

        def fail(problem: str) -> None:
            keep(QImage())  # Which is not asked for again.
            self.failed.emit(f"Page {page + 1:,} cannot be shown. {problem}")

        self._drawing = self._workspace.start(
            self, lambda _, cancel: pictures.draw(page, width, cancel), "draw", done=keep, failed=fail
        )
