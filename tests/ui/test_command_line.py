import json
import subprocess
import sys

from tests.support.documents import LIGHTHOUSE, ORCHARD
from tests.support.traces import SECRET, WORDS, found_under, vector_traces


def command(user, *words):
    """The window goes on working while it runs."""
    line = [sys.executable, "-m", "app.main", *map(str, words), "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL) as process:
        user.until(lambda: process.poll() is not None)
        assert process.returncode == 0
        return json.load(process.stdout)


def test_the_window_and_the_command_line_share_a_library(user, home, monkeypatch):
    library = user.engine.library
    monkeypatch.delattr(library.index, "catch_up")  # Here the window does own Chroma.
    user.drop(user.write("light.md", LIGHTHOUSE))
    added = command(user, "add", user.write("cargo.md", SECRET), user.write("orchard.md", ORCHARD))
    assert [row["status"] for row in added] == ["indexed", "indexed"]
    user.until(lambda: list(user.statuses().values()) == ["indexed"] * 3 and not user.window.upkeep.busy)
    assert command(user, "search", "beacon")["passages"][0]["document"] == "light.md"
    assert "9137" in user.ask("How many barrels?").answer.text

    traces = WORDS + vector_traces(user.engine, library.documents.find_read("cargo.md"))
    command(user, "remove", "cargo.md")
    user.until(lambda: len(user.statuses()) == 2 and not user.window.upkeep.busy)
    assert found_under(home, traces) == []
    assert "240" in user.ask("How many pear trees?").answer.text
