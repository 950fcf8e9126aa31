"""Messages across the top of the window. None of them interrupts the user."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QWidget

from ui import widgets
from ui.widgets import Action

MOST = 3
MENTION_MILLISECONDS = 8000


class Banner(QFrame):
    def __init__(self, dismiss: Action) -> None:
        super().__init__()
        self.text = widgets.label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.action: Action | None = None
        self.button = widgets.button("", lambda: self.action and self.action(), "quiet")
        self.bar = widgets.progress_bar("Download")
        body = widgets.column(self.text, self.bar, gap=5)
        self.dismisser = widgets.tool("close", "Dismiss", dismiss)
        layout = widgets.row(body, self.button, self.dismisser, grows=body)
        layout.setContentsMargins(14, 6, 8, 6)
        self.setLayout(layout)


class Banners(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, Banner] = {}
        self._layout = widgets.column(gap=0)
        self.setLayout(self._layout)

    def post(
        self,
        text: str,
        tone: str = "info",
        key: str = "",
        action: tuple[str, Action] | None = None,
        share: float | None = None,
    ) -> None:
        """A message replaces the one with the same key, or with the same text if it has none."""
        key = key or text
        if key not in self.shown:
            if len(self.shown) == MOST:
                self.dismiss(next(old for old, banner in self.shown.items() if banner.bar.isHidden()))
            self.shown[key] = Banner(lambda: self.dismiss(key))
            self._layout.addWidget(self.shown[key])
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))
        banner = widgets.styled(self.shown[key], f"{tone}-banner")
        banner.text.setText(text)
        name, banner.action = action or ("", None)
        banner.button.setText(name)
        banner.button.setVisible(bool(action))
        banner.dismisser.setVisible(share is None)
        widgets.show_share(banner.bar, share)

    def mention(self, text: str) -> None:
        """For good news, which need not stay."""
        self.post(text)
        QTimer.singleShot(MENTION_MILLISECONDS, self, lambda: self.dismiss(text))

    def dismiss(self, key: str) -> None:
        if banner := self.shown.pop(key, None):
            banner.hide()
            banner.deleteLater()
