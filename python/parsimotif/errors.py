"""Exceptions. Beside this one, the package raises ValueError, TypeError and OSError."""


class FormatError(ValueError):
    """A file's content is not what its format allows.

    Attributes:
        path: The file.
        line: The line at fault, counted from 1, or None.
    """

    def __init__(self, message: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.path = path
        self.line = line
