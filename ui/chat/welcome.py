"""What an empty chat shows: how to begin, and questions to try."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QWidget

from ui import widgets
from ui.documents.adding import SAMPLE, Adder
from ui.icons import application_icon
from ui.workspace import Workspace

SAMPLE_QUESTIONS = (
    "What does error E21 mean?",
    "How often should the inlet filter be cleaned?",
    "How long is the warranty?",
)
FIRST = (
    "Ask your own documents",
    "Drop PDFs, office files, scans, folders or web addresses here. Each answer is written on this "
    "computer and cites the page that it came from.",
)
READY = (
    "What would you like to know?",
    "Ask in your own words, and click a citation to see it on its page. "
    "Tick documents in the list to ask only those.",
)


class Welcome(QWidget):
    question_chosen = Signal(str)
    summary_wanted = Signal(object)
    overview_wanted = Signal()

    def __init__(self, workspace: Workspace, adder: Adder) -> None:
        super().__init__()
        self._workspace = workspace
        self._suggested: object = None
        self._title, self._text = widgets.label(role="title"), widgets.label(role="muted")
        logo = QLabel()
        logo.setPixmap(application_icon().pixmap(64, 64))
        for label in (logo, self._title, self._text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.sample = widgets.button("Try a sample", adder.add_sample)
        files = widgets.button("Add files…", adder.choose_files, "primary")
        folder = widgets.button("Add a folder…", adder.choose_folder)
        self._ways_in = widgets.frame(widgets.row(None, files, folder, self.sample, None))
        self.suggestions = widgets.column(gap=6)
        middle = widgets.frame(
            widgets.column(logo, self._title, self._text, self._ways_in, self.suggestions, gap=14)
        )
        middle.setMaximumWidth(460)
        self.setLayout(widgets.column(None, widgets.row(middle), None, margin=16))
        workspace.documents_changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        documents = self._workspace.state.documents
        for label, text in zip((self._title, self._text), READY if documents else FIRST, strict=True):
            label.setText(text)
        self._ways_in.setVisible(not documents)
        newest = next((entry for entry in reversed(documents) if entry.document_id), None)
        if (wanted := (newest and newest.document_id, len(documents) > 1)) == self._suggested:
            return
        self._suggested = wanted
        widgets.clear(self.suggestions)
        for question in SAMPLE_QUESTIONS if newest and newest.name == SAMPLE else ():
            self._suggest(question, lambda chosen=question: self.question_chosen.emit(chosen))  # type: ignore[misc]
        if len(documents) > 1:
            self._suggest("Show what each document is about", self.overview_wanted.emit)
        if newest:
            name = self.fontMetrics().elidedText(
                " ".join(newest.name.split()), Qt.TextElideMode.ElideMiddle, 230
            )
            self._suggest(f"Summarise {name}", lambda: self.summary_wanted.emit(newest))

    def _suggest(self, text: str, action: widgets.Action) -> None:
        self.suggestions.addWidget(widgets.button(text, action))
