"""Zeroes the unused middle of every page of an SQLite file.

`secure_delete` zeroes a row where it stands, but SQLite leaves copies behind when it moves rows between
pages. VACUUM would clear those by writing the library three times over, with as much space again free.
This reads it once and writes only bytes that SQLite never reads, so a kill at any point harms nothing.

It needs a process of its own: closing a file drops every lock that the process holds on it.
"""

import sqlite3
import struct
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from core.errors import DAMAGED, CitewellError

ATTEMPTS = 3
WAIT_SECONDS = 10
INTERIOR, LEAF = (2, 5), (10, 13)  # The first byte of a b-tree page, in SQLite's file format.


class Scrubber:
    def __init__(self, path: Path) -> None:
        self._path = path

    def scrub(self) -> bool:
        """Also empties the journal. Returns False if a long reader or writer stood in the way."""
        with (
            self._path.open("r+b") as file,
            closing(sqlite3.connect(self._path, WAIT_SECONDS, isolation_level=None)) as database,
        ):
            for _ in range(ATTEMPTS):
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
                with database:
                    database.execute("BEGIN IMMEDIATE")
                    # With no journal and no other writer, the file is the database and holds still.
                    if not Path(f"{self._path}-wal").stat().st_size:
                        roots = database.execute("SELECT rootpage FROM sqlite_master WHERE rootpage")
                        (page_size,) = database.execute("PRAGMA page_size").fetchone()
                        _zero_gaps(file, [root for (root,) in roots], page_size)
                        # A commit makes other connections forget the pages that they have cached.
                        database.execute("UPDATE meta SET value = value + 1 WHERE key = 'revision'")
                        return True
        return False


def _zero_gaps(file: BinaryIO, pages: list[int], page_size: int) -> None:
    """Walks down from the roots. A page's gap lies between its cell pointers and its cells."""
    seen: set[int] = set()
    while pages:
        number = pages.pop()
        file.seek(start := (number - 1) * page_size)
        page = file.read(page_size)
        if number in seen or len(page) < page_size or page[0] not in INTERIOR + LEAF:
            raise CitewellError(DAMAGED)
        seen.add(number)
        kind, _, count, cells = struct.unpack_from(">BHHH", page)
        header = 12 if kind in INTERIOR else 8
        pointers = struct.unpack_from(f">{count}H", page, header)
        if kind in INTERIOR:
            pages += [struct.unpack_from(">I", page, place)[0] for place in (8, *pointers)]
        gap = page[header + 2 * count : min((cells, *pointers))]
        if gap != bytes(len(gap)):
            file.seek(start + header + 2 * count)
            file.write(bytes(len(gap)))
    file.flush()
