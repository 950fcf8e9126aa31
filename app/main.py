"""The `citewell` program: the window without a command, the command line with one."""

import multiprocessing
import os
import sys


def main() -> int:
    multiprocessing.freeze_support()
    # Idle BLAS threads spin, and would take time from the models' own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from app.commands.parser import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
