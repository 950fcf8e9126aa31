import random
import subprocess
import sys
import time
from contextlib import closing

from app.wiring import build_engine
from core.library import health
from tests.support.documents import add, search, write_pdf


def state(name):
    with closing(build_engine(name)) as engine:
        add(engine)
        library = engine.library
        assert all(check.ok for check in health.check(library))
        assert len(list(library.copies.iterdir())) == len(library.documents.listed())
        passages = sorted(passage.text for passage in library.texts.passages_between(0, 1 << 62))
        return (
            [(e.name, e.pages, e.status) for e in library.documents.listed()],
            passages,
            search(engine, "kiln 3 17")[0].text,
        )


def test_kills_at_random_moments_lose_nothing(tmp_path, search_models):
    files = [
        write_pdf(tmp_path / f"{n}.pdf", [[f"Kiln {n} was fired on day {day}."] for day in range(120)])
        for n in range(5)
    ]
    command = [sys.executable, "-m", "app.main", "add", *files, "--library"]
    started = time.monotonic()
    subprocess.run([*command, "calm"], check=True)
    duration, chance = time.monotonic() - started, random.Random(7)
    with closing(build_engine("killed")) as engine:
        engine.indexer.enqueue(map(str, files))
    for _ in range(6):
        with subprocess.Popen([*command, "killed"]) as process:
            time.sleep(chance.uniform(0.1, 0.7) * duration)
            process.kill()
    assert state("killed") == state("calm")
