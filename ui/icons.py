"""Line icons, in a grey that reads on both themes."""

from functools import cache
from importlib import resources

from PySide6.QtGui import QIcon, QPixmap

STROKES = {
    "close": "M6 6l12 12M18 6L6 18",
    "up": "M6 15l6-6 6 6",
    "down": "M6 9l6 6 6-6",
    "left": "M15 6l-6 6 6 6",
    "right": "M9 6l6 6-6 6",
    "plus": "M12 5v14M5 12h14",
    "minus": "M5 12h14",
    "fit": "M4 6v12M20 6v12M8 12h8M10 9l-3 3 3 3M14 9l3 3-3 3",
    "find": "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
    "outline": "M4 6h16M9 12h11M9 18h11M5 12h.1M5 18h.1",
    "pages": "M4 4h6v7H4zM14 4h6v7h-6zM4 14h6v7H4zM14 14h6v7h-6z",
    "text": "M5 7V5h14v2M12 5v14M9 19h6",
    "widen": "M14 4h6v6M10 20H4v-6M20 4l-6 6M4 20l6-6",
    "sort": "M4 7h16M7 12h10M10 17h4",
    "lock": "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
}


@cache
def icon(name: str) -> QIcon:
    return _drawn(
        '<svg xmlns="http://www.w3.org/2000/svg" width="64" height="64" viewBox="0 0 24 24">'
        f'<path d="{STROKES[name]}" fill="none" stroke="#7a858b" stroke-width="2"'
        ' stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )


def application_icon() -> QIcon:
    return QIcon(str(resources.files("ui") / "assets" / "icon.svg"))


def _drawn(svg: str) -> QIcon:
    picture = QPixmap()
    picture.loadFromData(svg.encode())
    return QIcon(picture)
