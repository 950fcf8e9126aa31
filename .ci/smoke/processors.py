"""Runs the bundle's parts on emulated processors: the oldest that llama.cpp is built for, and older ones."""

import multiprocessing
import resource
import shlex
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT))

from benchmarks import gguf_models  # noqa: E402
from models import catalogue  # noqa: E402
from models.cancel import CancelToken  # noqa: E402
from models.errors import CitewellError  # noqa: E402
from models.language.interface import Prompt  # noqa: E402
from models.language.loading import open_model  # noqa: E402


def python_on(processor):
    return ["qemu-x86_64", "-cpu", processor, sys.executable]


def reply_on(processor):
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder, "python")
        python.write_text(f'#!/bin/sh\nexec {shlex.join(python_on(processor))} "$@" 2>/dev/null')
        python.chmod(0o700)
        multiprocessing.set_executable(python)
        try:
            with closing(open_model(str(gguf_models.q8_gguf(catalogue.TEST_MODEL.name)))) as model:
                pieces = model.stream(Prompt((), "Hi", max_tokens=1), CancelToken())
                return "".join(piece.text for piece in pieces)
        except CitewellError as error:
            return error


def start_on(processor):
    return subprocess.run([*python_on(processor), ROOT / "packaging" / "processor.py"], capture_output=True)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    print("Haswell:", reply := reply_on("Haswell"))
    assert isinstance(reply, str) and reply
    print("Ivy Bridge:", refusal := reply_on("IvyBridge"))
    assert "newer processor" in str(refusal)
    assert start_on("Nehalem").returncode == 0
    assert b"newer processor" in start_on("Penryn").stderr
