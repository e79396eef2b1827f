class Error(Exception):
    """An input or the machine failed. The message names the file and the cause."""

    __module__ = "neume"


class UsageError(Error, ValueError):
    """The call itself was wrong: an unknown name, or options that cannot go together."""

    __module__ = "neume"
