"""Checks a library against itself, and rebuilds its indexes from the stored text."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from core.errors import CancelToken
from core.indexing.passages import Cutter
from core.library import ids
from core.library.library import Library

REPAIR = "run `citewell doctor --repair`"


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def check(library: Library) -> Iterator[Check]:
    database = library.database
    whole = database.column("PRAGMA quick_check") == ["ok"]
    yield Check(
        "database", whole, str(database.path) if whole else "It is damaged; restore it from a backup."
    )
    try:
        with database.transaction():
            database.run("INSERT INTO keywords (keywords) VALUES ('integrity-check')")
            indexed = database.value("SELECT count(*) FROM keywords") == database.value(
                "SELECT count(DISTINCT unit) FROM passages"
            )
    except sqlite3.DatabaseError:
        indexed = False
    yield Check("keyword index", indexed, "It matches the text." if indexed else f"It is damaged; {REPAIR}.")
    lost = database.value(
        "SELECT count(*) FROM passages WHERE embedded AND id NOT IN (SELECT passage FROM vectors)"
    )
    yield Check("vectors", not lost, f"{lost} are missing; {REPAIR}." if lost else "None is missing.")
    sound = library.index.is_sound()
    details = {
        True: "It matches the vectors.",
        False: f"It is damaged; {REPAIR}.",
        None: "Not checked: another Citewell has it open.",
    }
    yield Check("vector index", sound is not False, details[sound])
    bare = [d.name for d in library.documents.searchable().values() if not library.copy_of(d.id).exists()]
    missing = f"Missing for {', '.join(bare[:5])}; remove and add those again."
    yield Check("stored copies", not bare, missing if bare else "Every document has its copy.")


def rebuild(library: Library, cancel: CancelToken) -> None:
    """Cut every page again. Vectors of unchanged text are kept, and indexing then fills in the rest."""
    database = library.database
    with database.transaction():
        database.run("INSERT INTO keywords (keywords) VALUES ('rebuild')")
        for document in library.documents.searchable():
            cancel.check()
            library.texts.drop_passages(ids.document_range(document))
            cutter = Cutter()
            for page_id, page in library.texts.pages(document):
                library.texts.store(page_id, [cutter.cut(page)])
            database.update("documents", document, state="searchable")
        database.run(
            "DELETE FROM vectors WHERE NOT EXISTS (SELECT 1 FROM passages WHERE id "
            "= passage AND passages.digest = vectors.digest)"
        )
        database.run("UPDATE passages SET embedded = 1 + (sequence > 0) FROM vectors WHERE passage = id")
        library.vectors.retire_all_shards()
