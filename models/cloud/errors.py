"""What can go wrong with a provider, in the user's words."""

from models.errors import CitewellError


class CloudError(CitewellError):
    """A provider could not be used. The message never holds the key."""
