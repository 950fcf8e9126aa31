"""Colours and the style sheet, in light and dark."""

from dataclasses import asdict, dataclass
from importlib import resources
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

MARK = QColor(255, 205, 40, 105)  # Translucent, so that it suits paper and both themes.


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    sunken: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    accent_soft: str
    good: str
    doubt: str
    doubt_soft: str
    bad: str
    bad_soft: str


LIGHT = Colours(
    *("#f5f5f2", "#ffffff", "#e9e9e5", "#dcdcd6", "#1e2528", "#626b70"),
    *("#14697a", "#ffffff", "#e1eff1", "#25733f", "#855600", "#fdf5df", "#ad2c24", "#fbe9e7"),
)
DARK = Colours(
    *("#1b1f22", "#23282c", "#15181a", "#394046", "#e5e8e9", "#9ca6ac"),
    *("#6cc3d3", "#0d2429", "#243c42", "#7ecb96", "#eabf66", "#373020", "#f2978f", "#402827"),
)
colours = LIGHT


def follow_system(application: QApplication) -> None:
    hints = application.styleHints()
    application.setStyle("Fusion")
    hints.colorSchemeChanged.connect(lambda scheme: apply(application, scheme == Qt.ColorScheme.Dark))
    apply(application, hints.colorScheme() == Qt.ColorScheme.Dark)


def apply(application: QApplication, dark: bool) -> None:
    global colours
    colours = DARK if dark else LIGHT
    palette, role = QPalette(QColor(colours.surface), QColor(colours.window)), QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in (
        (colours.surface, (role.Base, role.ToolTipBase)),
        (colours.window, (role.AlternateBase,)),
        (colours.text, texts),
        (colours.muted, (role.PlaceholderText,)),
        (colours.accent, (role.Highlight, role.Link, role.LinkVisited, role.Accent)),
        (colours.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.muted))
    application.setPalette(palette)
    points = application.font().pointSizeF()
    sizes = {"reading": f"{points * 1.2:.1f}pt", "title": f"{points * 1.7:.1f}pt"}
    assets = resources.files("ui") / "assets"
    tick = Path(str(assets / f"tick-{'dark' if dark else 'light'}.svg")).as_posix()
    sheet = Template((assets / "style.qss").read_text("utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(colours) | sizes, tick=tick))
