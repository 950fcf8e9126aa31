"""Draws the pages of PDFs and images, away from the window's thread."""

from pathlib import Path

from PySide6.QtCore import QCoreApplication, QObject, QPointF, QSize, QSizeF, Signal
from PySide6.QtGui import QImage
from PySide6.QtPdf import QPdfDocument, QPdfDocumentRenderOptions, QPdfPageRenderer

from core.errors import CancelToken, CitewellError
from core.reading.pages import Rectangle
from ui.workspace import Workspace

UNSHOWN = "The library's copy of this document cannot be shown; remove the document and add it again."


class Pictures(QObject):
    """Built on a worker, then used from the window's thread."""

    drawn = Signal(int, QImage)
    sizes: list[QSizeF]

    def adopt(self, parent: QObject) -> None:
        self.setParent(parent)

    def request(self, page: int, size: QSize) -> None:
        raise NotImplementedError

    def select(self, page: int, start: QPointF, end: QPointF) -> tuple[str, list[Rectangle]]:
        """The text between two points, which are shares of the page, and where it stands."""
        return "", []


class PdfPictures(Pictures):
    def __init__(self, path: Path, cancel: CancelToken) -> None:
        super().__init__()
        self._document = QPdfDocument(self)
        if self._document.load(str(path)) != QPdfDocument.Error.None_:
            raise CitewellError(UNSHOWN)
        self.sizes = []
        for page in range(self._document.pageCount()):
            cancel.check()
            self.sizes.append(self._document.pagePointSize(page).expandedTo(QSizeF(1, 1)))

    def adopt(self, parent: QObject) -> None:
        super().adopt(parent)
        self._renderer = QPdfPageRenderer(self)
        self._document.setParent(self._renderer)  # So it outlives the page being drawn.
        # The renderer's own thread draws without Python's lock, which a call to `render` would hold.
        self._renderer.setRenderMode(QPdfPageRenderer.RenderMode.MultiThreaded)
        self._renderer.setDocument(self._document)
        self._renderer.pageRendered.connect(self._rendered)

    def request(self, page: int, size: QSize) -> None:
        options = QPdfDocumentRenderOptions()
        options.setRenderFlags(QPdfDocumentRenderOptions.RenderFlag.Annotations)
        self._renderer.requestPage(page, size, options)

    def select(self, page: int, start: QPointF, end: QPointF) -> tuple[str, list[Rectangle]]:
        width, height = self.sizes[page].width(), self.sizes[page].height()
        points = (QPointF(point.x() * width, point.y() * height) for point in (start, end))
        selection = self._document.getSelection(page, *points)
        boxes = [shape.boundingRect() for shape in selection.bounds()]
        shares = [(b.left() / width, b.top() / height, b.right() / width, b.bottom() / height) for b in boxes]
        return selection.text(), shares

    def _rendered(self, page: int, _: QSize, image: QImage) -> None:
        self.drawn.emit(page, image)


class ImagePictures(Pictures):
    def __init__(self, path: Path, count: int, workspace: Workspace, cancel: CancelToken) -> None:
        super().__init__()
        self._path = path
        self._workspace = workspace
        self.sizes = []
        for page in range(count):
            cancel.check()
            self.sizes.append(QSizeF(self._read(page, None).size()))

    def request(self, page: int, size: QSize) -> None:
        self._workspace.start(
            self, lambda *_: self._read(page, size), "view", done=lambda image: self.drawn.emit(page, image)
        )

    def _read(self, page: int, size: QSize | None) -> QImage:
        from core.reading import images

        picture = images.picture(self._path, page + 1)
        if size:
            picture = picture.resize((size.width(), size.height()))
        return QImage(picture.tobytes(), *picture.size, 3 * picture.width, QImage.Format.Format_RGB888).copy()


def open_pictures(path: Path, count: int, workspace: Workspace, cancel: CancelToken) -> Pictures | None:
    """None for a format that is shown as text."""
    from PIL import Image

    if path.suffix == ".pdf":
        pictures: Pictures = PdfPictures(path, cancel)
    elif path.suffix in Image.registered_extensions():
        pictures = ImagePictures(path, count, workspace, cancel)
    else:
        return None
    application = QCoreApplication.instance()
    assert application
    pictures.moveToThread(application.thread())
    return pictures
