"""The menu of libraries: switch, create and lock."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from core.errors import UsageError
from core.home import DEFAULT_LIBRARY, Home
from ui import widgets
from ui.workspace import Workspace


class LibraryMenu(QMenu):
    chosen = Signal(str)

    def __init__(self, window: QWidget, workspace: Workspace, home: Home, current: str) -> None:
        super().__init__("&Library", window)
        self._window = window
        self._workspace = workspace
        self._home = home
        self._current = current
        self.aboutToShow.connect(self.fill)
        self.fill()

    @staticmethod
    def title_of(name: str) -> str:
        return "My library" if name == DEFAULT_LIBRARY else name

    def fill(self) -> None:
        self.clear()
        for name in sorted({*self._home.libraries(), self._current}, key=str.casefold):
            self._ticked(
                widgets.caption(self.title_of(name)), partial(self.choose, name), name == self._current
            )
        self.addSeparator()
        widgets.entry(self, "&New library…", self._ask_name)
        locked = self._workspace.state.locked
        self._ticked(
            "&Lock: never send this library to the cloud", lambda: self.set_locked(not locked), locked
        )

    def choose(self, name: str) -> None:
        try:
            self._home.library(name)
        except UsageError as error:
            self._workspace.failed.emit(str(error))
        else:
            self.chosen.emit(name)

    def set_locked(self, locked: bool) -> None:
        self._workspace.change(lambda engine: engine.library.set_locked(locked))

    def _ticked(self, text: str, action: widgets.Action, ticked: bool) -> None:
        item = widgets.entry(self, text, action)
        item.setCheckable(True)
        item.setChecked(ticked)

    def _ask_name(self) -> None:
        request = "A name for the library. Each has its own documents and chats."
        widgets.ask_text(self._window, "New library", request, self._create)

    def _create(self, name: str) -> None:
        name = name.strip()
        self.choose(DEFAULT_LIBRARY if name == self.title_of(DEFAULT_LIBRARY) else name)
