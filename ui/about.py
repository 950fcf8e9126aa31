"""What this program is."""

from importlib import metadata

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from ui import widgets
from ui.icons import application_icon


def present(parent: QWidget) -> None:
    box = QMessageBox(parent, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("About Citewell")
    box.setIconPixmap(application_icon().pixmap(64, 64))
    box.setText(
        f"Citewell {metadata.version('citewell')}\n\nAnswers from your own documents, with citations.\n\n"
        "Citewell is under the Apache License 2.0. Its window is made with Qt, under the LGPL 3.0. "
        "Each model's licence is shown under Settings, Models."
    )
    widgets.present(box)
