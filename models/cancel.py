"""Cooperative cancellation."""

import ctypes
import time


class Cancelled(Exception):
    """The user stopped the work."""


class CancelToken:
    """A flag that long work checks between steps. It is one byte, so processes can share it."""

    def __init__(self, flag: ctypes.c_bool | None = None) -> None:
        self.flag = ctypes.c_bool(False) if flag is None else flag

    @property
    def cancelled(self) -> bool:
        return self.flag.value

    def cancel(self) -> None:
        self.flag.value = True

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        """Wait, raising Cancelled as soon as the work is stopped."""
        deadline = time.monotonic() + seconds
        self.check()
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, 0.02))
            self.check()
