"""What the pages of the settings dialog share."""

from PySide6.QtWidgets import QWidget

from ui import widgets
from ui.workspace import Workspace


class Page(QWidget):
    """The dialog covers the window's banners, so each page has a line of its own for outcomes."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.outcome = widgets.label()

    def succeed(self, text: str) -> None:
        widgets.say(self.outcome, text, "good")

    def inform(self, text: str) -> None:
        widgets.say(self.outcome, text, "muted")

    def fail(self, problem: str) -> None:
        widgets.say(self.outcome, problem, "bad")
