"""Fuzzes the parsers under atheris, which steers the inputs' choices by the code that they reach.

python -m benchmarks.fuzzing FOLDER [--seconds 40] [--only TARGET...]
python -m benchmarks.fuzzing FOLDER --replay

FOLDER keeps the corpus, so a later run goes on from it, and the smallest input of each kind of fault.
"""

import argparse
import logging
import multiprocessing
import os
import pickle
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path
from random import Random
from typing import Any

import atheris

with atheris.instrument_imports(include=["core", "models"], enable_loader_override=False):
    from benchmarks.fuzzing.targets import ROOT, TARGETS
    from core.errors import CitewellError
    from core.reading import formats

    for module in set(formats._READERS.values()):
        __import__(f"core.reading.{module}")
    import core.reading.pdf.locate  # noqa: F401

import trafilatura  # noqa: F401  Its import would count against the first web page.

SECONDS_AN_INPUT = 2.0
MEMORY_BYTES = 2 << 30


class TooSlow(BaseException):
    """No `except Exception` may take it for a damaged file."""


class Steered(Random):
    """Takes its choices from the fuzzer's bytes, and once they run out from a seed that they give."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data[:8])
        self._bytes = iter(data[8:])

    def getrandbits(self, count: int) -> int:
        byte = next(self._bytes, None) if count <= 8 else None
        return super().getrandbits(count) if byte is None else byte & ((1 << count) - 1)


def fault_of(name: str, made: Any) -> BaseException | None:
    def stop(*_: object) -> None:
        raise TooSlow

    signal.signal(signal.SIGPROF, stop)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            signal.setitimer(signal.ITIMER_PROF, SECONDS_AN_INPUT)
            try:
                TARGETS[name].check(made, Path(scratch))
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        except CitewellError:
            pass
        except (Exception, TooSlow) as fault:
            return fault
    return None


def kind_of(fault: BaseException) -> str:
    """Its type, and the last function of ours that it passed through."""
    frames = traceback.extract_tb(fault.__traceback__)
    last = [f for f in frames if Path(f.filename).is_relative_to(ROOT) and f.name != "stop"][-1]
    return re.sub(r"[<>]", "", f"{type(fault).__name__}-{Path(last.filename).stem}-{last.name}")


def fuzz(name: str, folder: Path, seconds: float) -> None:
    runs, deadline = 0, time.process_time() + seconds

    def run(data: bytes) -> None:
        nonlocal runs
        made, runs = TARGETS[name].make(Steered(data)), runs + 1
        if fault := fault_of(name, made):
            path, content = folder / f"{name}-{kind_of(fault)}.fault", pickle.dumps(made)
            if not path.exists() or len(content) < path.stat().st_size:
                path.write_bytes(content)
        if time.process_time() > deadline:
            print(f"{name}: {runs:,} inputs", flush=True)
            os._exit(0)

    (corpus := folder / name).mkdir(parents=True, exist_ok=True)
    for seed in range(50):
        (corpus / f"seed-{seed}").write_bytes(Random(seed).randbytes(256))
    options = ["-max_len=1024", "-verbosity=0", f"-artifact_prefix={folder}/{name}-"]
    atheris.Setup([sys.argv[0], str(corpus), *options], run)
    atheris.Fuzz()


def replay(folder: Path) -> int:
    """Show the faults that remain, and forget the others."""
    for path in sorted(folder.glob("*.fault")):
        made = pickle.loads(path.read_bytes())
        if fault := fault_of(path.name.partition("-")[0], made):
            frames = [f for f in traceback.extract_tb(fault.__traceback__) if f.name != "stop"][-3:]
            places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
            print(f"{path.name}: {fault!r:.150} at {places}\n    {made!r:.300}")
        else:
            path.unlink()
    return len(list(folder.glob("*.fault")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=40, help="of processor time for each target")
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--replay", action="store_true")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    warnings.simplefilter("ignore")
    logging.disable()
    crashes = 0
    for name in () if arguments.replay else arguments.only:
        # libFuzzer ends its process, and so does a crash in native code.
        child = multiprocessing.get_context("fork").Process(
            target=fuzz, args=(name, arguments.folder, arguments.seconds)
        )
        child.start()
        child.join()
        crashes += bool(child.exitcode)
    return int(bool(replay(arguments.folder) + crashes))


if __name__ == "__main__":
    sys.exit(main())
