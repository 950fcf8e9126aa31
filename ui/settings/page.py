"""What the pages of the settings dialog share."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from core.events import Downloading, Progress
from ui import widgets, wording
from ui.jobs import Job
from ui.workspace import Work, Workspace


class Page(QWidget):
    """The dialog covers the window's banners, so each page has a line of its own for outcomes."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.job: Job | None = None
        self.outcome = widgets.label()
        self._pace = wording.Pace()
        self._bar = widgets.progress_bar("Progress")
        self._stop = widgets.button("Stop", lambda: self.job.stop() if self.job else None, "quiet")
        self.report = widgets.column(self._bar, widgets.row(self.outcome, self._stop, grows=self.outcome))
        self.outcome.hide()
        self._stop.hide()

    def refresh(self) -> None:
        """Called when the page's own work ends."""

    def run(self, work: Work, status: str, done: Callable[[Any], object]) -> None:
        """One at a time, and it goes on if the dialog is closed. `done` gets its result or last event."""
        results: list[object] = []

        def see(event: object) -> None:
            results[:] = [event]
            if isinstance(event, Progress | Downloading):
                self.inform(self._pace.describe(event))
                widgets.show_share(self._bar, wording.share(event))

        def end() -> None:
            if self.job and self.job.cancel.cancelled:
                self.inform("Stopped.")
            self.job = None
            self._bar.hide()
            self._stop.hide()
            self.refresh()

        if not self.job:
            self.inform(status)
            self._stop.show()
            self.job = self.workspace.start(
                self,
                work,
                type(self).__name__,
                event=see,
                done=lambda result: done(results[0] if results else result),
                failed=self.fail,
                ended=end,
            )

    def succeed(self, text: str) -> None:
        widgets.say(self.outcome, text, "good")

    def inform(self, text: str) -> None:
        widgets.say(self.outcome, text, "muted")

    def fail(self, problem: str) -> None:
        widgets.say(self.outcome, problem, "bad")
