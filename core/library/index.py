"""The vector index: Chroma for what it has caught up with, and an exact scan for the rest.

Chroma is a cache in bounded folders, owned by one process at a time. A folder counts only while it holds
an `applied` file, which is taken away before the first write and put back on a clean exit.
"""

import logging
import shutil
import threading
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from core.errors import CancelToken
from core.library.vectors import Vectors, nearest
from models.encoders.client import SUITES
from models.host import Hosted, ProcessFailed

BATCH = 500
CALL_SECONDS = 120
# Scanning this many vectors is quicker than starting Chroma for one search.
SCAN_LIMIT = 250_000
log = logging.getLogger(__name__)


class VectorIndex:
    def __init__(self, folder: Path, vectors: Vectors) -> None:
        self._folder = folder / "chroma"
        self._vectors = vectors
        self._ownership = FileLock(folder / "chroma.lock", thread_local=False)
        self._process = Hosted("The vector index", "core.library.chroma_worker:ChromaWorker", background=True)
        self._applied: dict[str, int] = {}
        self._started = False
        self._lock = threading.RLock()

    def nearest(self, encoder: str, query: np.ndarray, count: int, cancel: CancelToken) -> dict[int, float]:
        found: dict[int, float] = {}
        applied: dict[str, int] = {}
        with self._lock:
            shards = self._vectors.shards()
            large = any(last > SCAN_LIMIT for _, last in shards.values())
            if (self._started or large) and self._own():
                try:
                    folders = [self._folder / name for name in self._applied]
                    found = self._call("nearest", folders, encoder, query, count, cancel=cancel)
                    applied = dict(self._applied)
                except ProcessFailed:
                    log.warning("Chroma failed; scanning instead")
        lacking = [
            (0, 0),
            *((applied.get(name, first - 1) + 1, last) for name, (first, last) in shards.items()),
        ]
        blocks = chain.from_iterable(self._vectors.in_sequence(encoder, *span) for span in lacking)
        return found | nearest(blocks, query, count)

    def catch_up(self, cancel: CancelToken) -> Iterator[int]:
        """Apply the log, yielding how much is left. Does nothing while another process owns Chroma."""
        while True:
            with self._lock:
                if not self._own():
                    return
                behind = [
                    (name, start, last)
                    for name, (first, last) in self._vectors.shards().items()
                    if (start := self._applied.get(name, first - 1) + 1) <= last
                ]
                if not behind:
                    return
                name, start, last = behind[0]
                end = min(start + BATCH - 1, last)
                (self._folder / name / "applied").unlink(missing_ok=True)
                self._applied.setdefault(name, start - 1)
                for encoder in SUITES:
                    for block in self._vectors.in_sequence(encoder, start, end):
                        self._call("add", self._folder / name, encoder, *block)
                self._applied[name] = end
            yield sum(last - start + 1 for _, start, last in behind)
            cancel.check()

    def start(self) -> None:
        """Begin loading Chroma, for a front that will search many times."""
        with self._lock:
            if self._own() and self._applied:
                self._process.start()
                self._started = True

    def is_sound(self) -> bool | None:
        """Whether Chroma holds all that it should, or None while another process owns it."""
        with self._lock:
            if not self._own():
                return None
            shards = self._vectors.shards()
            try:
                return all(
                    self._call("holdings", self._folder / name, encoder) >= set(expected)
                    for name, last in self._applied.items()
                    for encoder in SUITES
                    if (expected := self._passages(encoder, shards[name][0], last))
                )
            except ProcessFailed:
                return False

    def sweep(self) -> None:
        """Delete retired folders. If another process owns Chroma, it does so on its next round."""
        with self._lock:
            self._own()

    def close(self) -> None:
        with self._lock:
            try:
                if self._started:
                    self._call("release", [self._folder / name for name in self._applied])
                    for name, last in self._applied.items():
                        (self._folder / name).mkdir(exist_ok=True)
                        (self._folder / name / "applied").write_text(f"{last}\n")
            except (ProcessFailed, OSError):
                log.warning("Chroma did not close cleanly and will be rebuilt")
            self._process.close()
            self._ownership.release(force=True)
            self._started = False

    def _passages(self, encoder: str, first: int, last: int) -> list[int]:
        return [id_ for block in self._vectors.in_sequence(encoder, first, last) for id_ in block[0].tolist()]

    def _own(self) -> bool:
        if not self._ownership.is_locked:
            try:
                self._ownership.acquire(blocking=False)
            except Timeout:
                return False
            marks = {path.parent.name: path.read_bytes() for path in self._folder.glob("*/applied")}
            self._applied = {name: int(mark) for name, mark in marks.items() if mark.strip().isdigit()}
        shards = self._vectors.shards()
        # A folder that is ahead of SQLite outlived a power cut that SQLite's last commits did not.
        self._applied = {n: last for n, last in self._applied.items() if n in shards and last <= shards[n][1]}
        if retired := [path for path in self._folder.glob("*") if path.name not in self._applied]:
            if self._started:
                self._process.call("release", retired, timeout=CALL_SECONDS)
            for path in retired:
                shutil.rmtree(path, ignore_errors=True)
        return True

    def _call(self, method: str, *arguments: Any, cancel: CancelToken | None = None) -> Any:
        try:
            result = self._process.call(method, *arguments, cancel=cancel, timeout=CALL_SECONDS)
        except ProcessFailed:
            self._discard()
            raise
        self._started = True
        return result

    def _discard(self) -> None:
        self._process.close()
        self._started, self._applied = False, {}
        shutil.rmtree(self._folder, ignore_errors=True)
