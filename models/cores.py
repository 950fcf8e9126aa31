"""How many threads a model should compute on."""

import os


def physical_cores() -> int:
    """Hyper-threads only slow matrix work down, and threads beyond the affinity mask spin on each other."""
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, psutil.cpu_count(logical=False) or allowed)
