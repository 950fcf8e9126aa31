"""Answers questions about figures from table cells."""

from dataclasses import dataclass

from core.answering.alignment import Cited
from core.answering.hints import Hint
from core.answering.kinds import Kind
from core.errors import CancelToken
from core.search.searcher import Results, Searcher


@dataclass(frozen=True)
class Worked:
    cited: Cited
    missing: str = ""


class Figures:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher

    def answer(self, results: Results, kind: Kind, cancel: CancelToken) -> Hint | Worked | None:
        return None
