"""Runs the bundle's llama.cpp on emulated processors: the oldest that it is built for, and the one before."""

import multiprocessing
import resource
import shlex
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))

from benchmarks import gguf_models
from models import catalogue
from models.cancel import CancelToken
from models.errors import CitewellError
from models.language.interface import Prompt
from models.language.loading import open_model


def reply_on(processor):
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder, "python")
        python.write_text(
            f'#!/bin/sh\nexec qemu-x86_64 -cpu {processor} {shlex.quote(sys.executable)} "$@" 2>/dev/null'
        )
        python.chmod(0o700)
        multiprocessing.set_executable(python)
        try:
            with closing(open_model(str(gguf_models.q8_gguf(catalogue.TEST_MODEL.name)))) as model:
                return "".join(
                    piece.text for piece in model.stream(Prompt((), "Hi", max_tokens=1), CancelToken())
                )
        except CitewellError as error:
            return error


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    print("Haswell:", reply := reply_on("Haswell"))
    assert isinstance(reply, str) and reply
    print("Ivy Bridge:", refusal := reply_on("IvyBridge"))
    assert "newer processor" in str(refusal)
