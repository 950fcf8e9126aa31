"""Does what a user does to the window."""

from importlib import resources

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QTextDocumentFragment
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QInputDialog

from ui.documents.adding import SAMPLE
from ui.window import Window

HANDBOOK = resources.files("ui") / "assets" / SAMPLE
FILTER = "The inlet filter should be cleaned every three months."
BRIDGE = "The harbour bridge opened in 1932. Its arch spans 503 metres and carries eight lanes of traffic."
LEFT = Qt.MouseButton.LeftButton


def shown_text(label):
    return QTextDocumentFragment.fromHtml(label.text()).toPlainText()


class Driver:
    def __init__(self, qtbot, engine, folder):
        self.qtbot, self.engine, self.folder = qtbot, engine, folder
        self.window = Window(engine.home, "default", lambda: engine)
        self.window.resize(1280, 720)
        self.window.viewer.widen_button.setChecked(False)  # The off-screen screen is narrow.
        self.window.show()
        self.until(lambda: self.window.preparation.settled)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def write(self, name, text):
        path = self.folder / "mine" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    def drop(self, *locations):
        data = QMimeData()
        data.setUrls([QUrl(each) if "://" in str(each) else QUrl.fromLocalFile(each) for each in locations])
        how = (
            Qt.DropAction.MoveAction | Qt.DropAction.CopyAction,
            data,
            LEFT,
            Qt.KeyboardModifier.ShiftModifier,
        )
        for event in (QDragEnterEvent(QPointF(600, 300), *how), QDropEvent(QPointF(600, 300), *how)):
            QApplication.sendEvent(self.window, event)
        return event

    def statuses(self):
        return {entry.name: entry.status for entry in self.window.documents.listing.rows}

    def add(self, *paths):
        self.drop(*paths)
        self.until(lambda: all(self.statuses().get(path.name) in ("indexed", "failed") for path in paths))

    def select(self, name):
        self.window.documents.view.selectRow(list(self.statuses()).index(name))

    def tick(self, name):
        view = self.window.documents.view
        middle = view.visualRect(view.model().index(list(self.statuses()).index(name))).center()
        self.qtbot.mouseClick(view.viewport(), LEFT, pos=QPoint(15, middle.y()))

    def type_question(self, question):
        composer = self.window.chat.composer
        self.qtbot.keyClicks(composer, question)
        self.qtbot.keyClick(composer, Qt.Key.Key_Return)
        return self.window.chat.cards[-1]

    def ask(self, question):
        card = self.type_question(question)
        self.until(lambda: not self.window.chat.job)
        return card

    def follow(self, cited_text):
        """Open the first citation by keyboard, and wait for the viewer."""
        viewer, citation = self.window.viewer, cited_text.citations[0]
        cited_text.linkActivated.emit("1")
        self.until(
            lambda: viewer.view and (viewer.view.page_id, viewer.view.end) == (citation.page_id, citation.end)
        )
        return viewer

    def click(self, text, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        (button,) = (each for each in buttons if each.isVisible() and each.text().replace("&", "") == text)
        assert button.isEnabled()
        self.qtbot.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))

    def dialogs(self, kind=QDialog):
        return [dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()]

    def dialog(self, kind=QDialog):
        self.until(lambda: self.dialogs(kind))
        return self.dialogs(kind)[-1]

    def answer_prompt(self, text):
        dialog = self.dialog(QInputDialog)
        dialog.setTextValue(text)
        dialog.accept()

    def banners(self):
        return " ".join(banner.text.text() for banner in self.window.banners.shown.values())
