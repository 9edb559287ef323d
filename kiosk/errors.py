"""The one kind of error that a command shows without a traceback."""


class KioskError(Exception):
    """A fault that the user can mend. Its text names the cause and, where known, the remedy."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}; {remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy
