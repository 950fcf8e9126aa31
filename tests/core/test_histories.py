"""Any history of adding, changing, removing and reopening leaves what a plain dictionary says it should."""

import itertools
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.wiring import build_engine
from core.library import health, vectors
from models.host import Hosted
from tests.support.documents import add, listed, search, write

THINGS = ["pears", "violins", "glaciers", "saddles"]
NAMES = st.sampled_from(["a.md", "b.md", "c.md"])
CONTENTS = st.lists(st.sampled_from(THINGS), min_size=1, max_size=2, unique=True).map(tuple)
STEPS = st.one_of(
    st.tuples(st.sampled_from(["add", "add quickly"]), NAMES, CONTENTS),
    st.tuples(st.sampled_from(["remove", "reopen"]), NAMES, st.none()),
)
homes = itertools.count()


def text(things):
    return "".join(f"# On {thing}\n\nThis note is about {thing}.\n\n" for thing in things)


@pytest.fixture
def lasting_processes(monkeypatch, search_models):
    """Starting them afresh would take nearly all of the time, so each kind starts once."""
    started, close = {}, Hosted.close

    def shared(role, target, *arguments, **options):
        return started.setdefault(role, Hosted(role, target, *arguments, **options))

    for module in ("core.indexing.worker", "core.library.index", "models.encoders.client"):
        monkeypatch.setattr(f"{module}.Hosted", shared)
    monkeypatch.setattr(Hosted, "close", lambda self: self in started.values() or close(self))
    yield
    for process in started.values():
        close(process)


@settings(
    max_examples=12,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(steps=st.lists(STEPS, min_size=5, max_size=9))
def test_a_library_holds_what_its_history_says(steps, tmp_path, monkeypatch, lasting_processes):
    folder = tmp_path / str(next(homes))
    monkeypatch.setenv("CITEWELL_HOME", str(folder / "home"))
    monkeypatch.setattr(vectors, "SHARD_SIZE", 5)
    expected, engine = {}, build_engine()
    for action, name, things in steps:
        if things:
            add(engine, write(folder, name, text(things)), quick=action == "add quickly")
            expected[name] = things
        elif action == "reopen":
            engine.close()
            engine = build_engine()
        elif name in expected:
            engine.library.remove([engine.library.documents.find(name)])
            expected = {other: own for other, own in expected.items() if own != expected[name]}
        held = {
            location: ("".join(engine.library.texts.text(entry.document_id)), entry.status)
            for entry in listed(engine).values()
            for location in (entry.source, *entry.copies)
        }
        assert held == {str(folder / name): (text(own), "indexed") for name, own in expected.items()}
    with closing(engine):
        versions = set(expected.values())
        found = sorted(passage.source.quote for passage in search(engine, "note"))
        assert {quote.split()[-1] for quote in found} == {f"{thing}." for own in versions for thing in own}
        assert len(list(engine.library.copies.iterdir())) == len(versions)
        assert engine.library.database.value("SELECT count(*) FROM vectors") == sum(map(len, versions))
        assert all(check.ok for check in health.check(engine.library))
