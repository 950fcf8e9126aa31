"""The `citewell` program: the window without a command, the command line with one."""

import multiprocessing
import os
import sys


def main() -> int:
    multiprocessing.freeze_support()
    # Idle BLAS threads spin, and would take time from the models' own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from app import environment
    from app.commands.parser import run

    environment.offer_offline_models()
    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
