"""Failures and cancellation, as core and the window see them."""

from models.cancel import Cancelled, CancelToken
from models.errors import CitewellError

__all__ = ["CancelToken", "Cancelled", "CitewellError", "PasswordNeeded", "Unreadable", "UsageError"]


class Unreadable(CitewellError):
    """A source could not be read. The message gives the cause and remedy; callers add the source's name."""


class PasswordNeeded(Unreadable):
    """The file is encrypted, and no password or a wrong one was given."""


class UsageError(CitewellError):
    """The request itself is wrong, so nothing was done."""
