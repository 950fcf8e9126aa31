"""Builds a library of 100,000 pages in 5,000 documents, and times every command on it."""

import os
import random
import resource
import shutil
import statistics
import threading
import time
from contextlib import closing
from unittest import mock

import psutil

from app.wiring import build_engine
from benchmarks import corpus, product
from benchmarks.product import Bench, citewell
from benchmarks.sets import read_lines
from core.errors import CancelToken

STEPS = 10
PDFS, PAGES, NOTES = 400, 10_000, 100  # In each step.
QUESTION = "When did the oil crisis begin?"
SEARCHES = 60


def measured(bench: Bench, *arguments: object) -> dict:
    """Processor time is that of the command and all its processes, and other programs do not add to it."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = citewell(bench.home, *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return result | {"cpu": round(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, 2)}


def build(bench: Bench) -> list[dict]:
    """One plain `add` for each 10,000 pages."""
    pool = corpus.sentences(bench.data)

    def add(step: int) -> dict:
        folder = bench.work / "documents" / str(step)
        corpus.write(folder, pool, step * (PDFS + NOTES), PDFS, PAGES, NOTES)
        result = measured(bench, "add", folder)
        return result | {"pages": (step + 1) * PAGES, "pages_per_cpu_second": round(PAGES / result["cpu"], 1)}

    return [bench.kept(f"add-{step}", lambda step=step: add(step)) for step in range(STEPS)]


def searches(bench: Bench) -> dict:
    """Warm searches of the whole library: by scanning, as a batch does, and through Chroma, as the window."""
    chance, cancel, results = random.Random(0), CancelToken(), {}
    asked = [
        question
        for name in ("squad", "multihop", "finance")
        for question in chance.sample(read_lines(bench.data / name / "questions.jsonl"), SEARCHES // 3)
    ]
    with mock.patch.dict(os.environ, CITEWELL_HOME=str(bench.home)), closing(build_engine()) as engine:
        for way in ("scan", "chroma"):
            if way == "chroma":
                engine.library.index.start()
                for loader in (thread for thread in threading.enumerate() if thread.name == "chroma"):
                    loader.join()
            engine.searcher.passages(QUESTION, None, cancel)
            seconds = []
            for question in asked:
                started = time.monotonic()
                engine.searcher.passages(question["question"], None, cancel)
                seconds.append(time.monotonic() - started)
            processes = (psutil.Process(), *psutil.Process().children())
            results[way] = {
                "median": round(statistics.median(seconds), 3),
                "slowest": round(max(seconds), 3),
                "MB": sum(process.memory_info().rss for process in processes) >> 20,
            }
    return results


def commands(bench: Bench) -> dict:
    """Each from a cold start. The library ends with the documents that it began with."""
    report, documents = bench.data / "finance/docs/3M_2018_10K.pdf", bench.work / "documents"
    twenty = [word for number in range(20) for word in ("--in", f"{number:05}.pdf")]
    notes = sorted(documents.glob(f"{STEPS - 1}/*"))[-NOTES:]
    steps = {
        "list": ["list"],
        "text": ["text", "00007.pdf"],
        "search": ["search", QUESTION],
        "search --in": ["search", QUESTION, "--in", "00007.pdf"],
        "ask": ["ask", QUESTION, "--model", bench.model, "--cloud", "never"],
        "summarize": ["summarize", "00007.pdf", "--model", "quote"],
        "each, 20 documents": ["each", QUESTION, "--model", "quote", *twenty],
        "lock": ["lock", "00007.pdf"],
        "unlock": ["unlock", "00007.pdf"],
        "watch": ["watch", documents],
        "refresh": ["refresh"],
        "watch --stop": ["watch", "--stop", documents],
        "add a real report": ["add", report],
        "remove it": ["remove", report.name],
        "remove an early one": ["remove", "00007.pdf"],
        "add it again": ["add", documents / "0/00007.pdf"],
        "remove 100": ["remove", *notes],
        "add them again": ["add", *notes],
    }
    return {name: measured(bench, *words) for name, words in steps.items()}


def upkeep(bench: Bench) -> dict:
    backup = bench.work / "all.citewell"
    results = {
        "backup": measured(bench, "backup", backup),
        "restore": measured(bench, "restore", backup, "--library", "restored"),
        "doctor": measured(bench, "doctor"),
    }
    shutil.rmtree(bench.home / "libraries/restored")
    backup.unlink()
    return results


def repair(bench: Bench) -> dict:
    return measured(bench, "doctor", "--repair")


def cards(bench: Bench) -> dict:
    return measured(bench, "cards", "--model", "quote")


if __name__ == "__main__":
    product.main(__doc__, [build, searches, commands, upkeep, repair, cards])
