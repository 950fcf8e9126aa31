"""The model manager: what can be had, at what size and under which licence, and which one answers."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QHeaderView, QTreeWidgetItem

from core import model_manager
from core.answering.writers import QUOTE
from core.errors import CancelToken
from core.events import Downloading
from core.model_manager import Offer
from ui import widgets, wording
from ui.jobs import Job
from ui.settings.page import Page
from ui.workspace import Work, Workspace

if TYPE_CHECKING:
    from core.engine import Engine

COMFORTABLE_SHARE = 0.6  # Of the memory; other programs need the rest.


def fit(offer: Offer, memory: int) -> str:
    return (
        "Fits"
        if offer.memory <= memory * COMFORTABLE_SHARE
        else "Tight"
        if offer.memory <= memory
        else "Too large"
    )


class ModelsPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.offers: list[Offer] = []
        self._in_use = ""
        self._memory = 0
        self._job: Job | None = None
        self._pace = wording.Pace()
        self.current = widgets.label(role="strong")
        self.table = widgets.table("Models", "Model", "Size", "Memory", "Licence", "State")
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setSectionResizeMode(3, QHeaderView.ResizeMode.Stretch)
        self.table.currentItemChanged.connect(self._describe)
        self.about = widgets.label(role="muted")
        self.bar = widgets.progress_bar("Download")
        self.use = widgets.button("", self._use, "primary")
        self.remove = widgets.button("Remove…", self._remove)
        self.stop = widgets.button("Stop", lambda: self._job.stop() if self._job else None)
        own = widgets.button("My own GGUF…", self._choose_file)
        best = widgets.button("Use the default", lambda: self._choose(""))
        quotes = widgets.button("Quotes only", lambda: self._choose(QUOTE))
        buttons = widgets.row(self.use, self.stop, self.remove, None, own, quotes, best)
        parts = (self.current, self.table, self.about, self.bar, self.outcome, buttons)
        self.setLayout(widgets.column(*parts, margin=16, grows=self.table))
        self.outcome.hide()
        self._describe()
        self.refresh()

    def refresh(self) -> None:
        def look(engine: "Engine", _: CancelToken) -> tuple[list[Offer], str, int]:
            return model_manager.offers(), engine.writers.name(), model_manager.total_memory()

        self.workspace.start(self, look, done=lambda seen: self._fill(*seen), failed=self.fail)

    def use_file(self, path: str) -> None:
        self.inform(f"Checking {Path(path).name}…")
        self._run(lambda _, cancel: model_manager.check(Path(path), cancel), path)

    def _fill(self, offers: list[Offer], in_use: str, memory: int) -> None:
        chosen = offer.name if (offer := self._chosen()) else in_use
        self.table.clear()
        self.offers, self._in_use, self._memory = offers, in_use, memory
        self.current.setText(f"Answers: {model_manager.title(in_use)}")
        for offer in offers:
            state = "In use" if offer.name == in_use else "Downloaded" if offer.installed else ""
            fits = fit(offer, memory) if offer.writes else ""
            item = QTreeWidgetItem(
                self.table, [offer.title, wording.size(offer.size), fits, offer.licence, state]
            )
            if offer.name == chosen or offer is offers[0]:
                self.table.setCurrentItem(item)
        self._describe()

    def _chosen(self) -> Offer | None:
        row = self.table.currentIndex().row()
        return self.offers[row] if row >= 0 else None

    def _describe(self) -> None:
        offer, idle = self._chosen(), not self._job
        self.stop.setVisible(not idle)
        self.use.setVisible(idle and bool(offer))
        self.remove.setEnabled(bool(idle and offer and offer.installed and offer.name != self._in_use))
        if offer:
            needs = (
                f" Needs about {wording.size(offer.memory)} of this computer's {wording.size(self._memory)}."
            )
            self.about.setText(f"{offer.purpose}{needs * offer.writes}\nLicence: {offer.licence}.")
            self.use.setText("Use" if offer.installed else "Download and use" if offer.writes else "Download")
            self.use.setEnabled(not offer.installed or (offer.writes and offer.name != self._in_use))

    def _use(self) -> None:
        if offer := self._chosen():
            name = offer.name
            self._run(lambda _, cancel: model_manager.fetch(name, cancel), name if offer.writes else None)

    def _run(self, work: Work, then_use: str | None) -> None:
        """The work goes on if the dialog is closed."""

        def finish(_: None) -> None:
            self.inform("")
            if then_use:
                self._choose(then_use)

        def end() -> None:
            if self._job and self._job.cancel.cancelled:
                self.inform("Stopped. A download goes on from where it was.")
            self._job = None
            self.bar.hide()
            self.refresh()

        if not self._job:
            self._job = self.workspace.start(
                self, work, "manager", event=self._see, done=finish, failed=self.fail, ended=end
            )
            self._describe()

    def _see(self, event: Downloading) -> None:
        self.inform(self._pace.describe(event))
        widgets.show_share(self.bar, wording.share(event))

    def _choose(self, name: str) -> None:
        self.workspace.change(
            lambda engine: engine.settings.save(model=name), self, failed=self.fail, ended=self.refresh
        )

    def _choose_file(self) -> None:
        mode = QFileDialog.FileMode.ExistingFile
        widgets.ask_paths(
            self, "Choose a model", mode, lambda paths: self.use_file(paths[0]), "GGUF (*.gguf)"
        )

    def _remove(self) -> None:
        if offer := self._chosen():
            name, frees = offer.name, f"That frees {wording.size(offer.size)}. It can be downloaded again."
            widgets.confirm(
                self,
                f"Remove {offer.title}?",
                frees,
                "Remove",
                lambda: self._run(lambda *_: model_manager.remove(name), None),
            )
