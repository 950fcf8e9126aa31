"""Lets a question cut in: background work waits between its steps while one is being answered."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from core.errors import CancelToken


class Priority:
    def __init__(self) -> None:
        self._questions = 0
        self._lock = threading.Lock()

    @contextmanager
    def foreground(self) -> Iterator[None]:
        with self._lock:
            self._questions += 1
        try:
            yield
        finally:
            with self._lock:
                self._questions -= 1

    def give_way(self, cancel: CancelToken) -> None:
        cancel.check()
        while self._questions:
            cancel.sleep(0.02)
