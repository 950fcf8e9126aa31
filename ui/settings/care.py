"""Looking after a library: checking, repairing and calibrating."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QGridLayout

from core.cascade import trials
from core.errors import CancelToken
from core.library import health
from ui import widgets
from ui.settings.page import Page
from ui.workspace import Workspace

if TYPE_CHECKING:
    from core.engine import Engine

TRIALS = 100


class CarePage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        tasks = {
            "Check": (self.check, "Checks the database, its indexes and the stored copies."),
            "Repair": (self.repair, "Rebuilds the indexes from the stored text. Documents and chats stay."),
            "Calibrate": (
                self.calibrate,
                f"Asks the present model {TRIALS} questions made from this library, so that its confidence "
                "reflects how often it is right. Nothing leaves this computer.",
            ),
        }
        grid = QGridLayout(horizontalSpacing=14, verticalSpacing=14)
        grid.setColumnStretch(1, 1)
        for row, (name, (action, purpose)) in enumerate(tasks.items()):
            grid.addWidget(widgets.button(name, action), row, 0)
            grid.addWidget(widgets.label(purpose, "muted"), row, 1)
        self.setLayout(widgets.column(grid, self.report, None, margin=16, gap=18))

    def check(self) -> None:
        def conclude(checks: list[health.Check]) -> None:
            faults = [f"{check.name.capitalize()}: {check.detail}" for check in checks if not check.ok]
            advice = "\n".join(faults).replace(health.REPAIR, "click Repair")
            self.fail(advice) if faults else self.succeed("The library is sound.")

        self.run(lambda engine, _: list(health.check(engine.library)), "Checking…", conclude)

    def repair(self) -> None:
        self.run(
            lambda engine, cancel: health.rebuild(engine.library, cancel),
            "Rebuilding…",
            lambda _: self.succeed("The indexes are rebuilt; indexing fills in the rest."),
        )

    def calibrate(self) -> None:
        def work(engine: "Engine", cancel: CancelToken) -> Iterator[object]:
            yield from trials.calibrate(engine, trials.made_questions(engine.library, TRIALS), cancel)

        def conclude(result: trials.Calibrated) -> None:
            score = f"{result.model} was right on {result.right} of {result.questions} answers"
            self.succeed(f"{score}; its confidence now reflects that.")

        self.run(work, "Making questions…", conclude)
