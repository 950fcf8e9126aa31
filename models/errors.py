"""The root of every failure that Citewell can explain."""


class CitewellError(Exception):
    """Its message is one plain sentence for the user, with the cause and the remedy."""


class ModelError(CitewellError):
    """A model could not be downloaded, loaded or run."""
