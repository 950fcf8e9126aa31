"""Each file here is a backup made by a released format. None may ever be regenerated."""

from contextlib import closing
from pathlib import Path

import pytest

from app.wiring import build_engine
from core.errors import CancelToken
from core.library import backup, health
from core.library.database import FORMAT_VERSION
from tests.support.documents import LIGHTHOUSE, add, listed, search


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_library_opens_whole(engine, version):
    backup.restore(Path(__file__).with_name(f"{version}.citewell"), engine.home.library("old"), CancelToken())
    with closing(build_engine("old")) as old:
        add(old)
        documents = listed(old)
        assert {name: (entry.status, entry.locked) for name, entry in documents.items()} == {
            "ferry.pdf": ("indexed", False),
            "lighthouse.md": ("indexed", True),
        }
        assert "".join(old.library.texts.text(documents["lighthouse.md"].document_id)) == LIGHTHOUSE
        assert search(old, "boat departure")[0].text == "The ferry leaves at dusk."
        assert old.library.database.value("SELECT count(*) FROM keywords WHERE keywords MATCH 'ferri'") == 1
        (chat,) = old.library.chats.listed()
        (answer,) = old.library.chats.answers(chat.id)
        view = old.viewer.open(answer.citations[0], CancelToken())
        assert (answer.text, view.outdated, len(view.rectangles)) == (
            "The ferry leaves at noon. [1]",
            True,
            1,
        )
        assert all(check.ok for check in health.check(old.library))
