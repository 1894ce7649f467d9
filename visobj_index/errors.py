"""Errors that the user can act on. Each message names the cause."""


class VisobjError(Exception):
    """Something about the input or the index stops the job."""


class UnreadableImage(VisobjError):
    """A file or value that is not an image we can decode."""


class SettingsConflict(VisobjError):
    """The index was built with other settings or features, and must be rebuilt to change them."""


class UnknownObject(VisobjError):
    """No object has that id or name."""


class UnknownPhoto(VisobjError):
    """No photo that is present has that id."""


class NoIndex(VisobjError):
    """The database does not exist, or holds no index."""


class EmptyIndex(VisobjError):
    """There is nothing yet to compare a query with."""


class MissingExtra(UnreadableImage):
    """The format needs an optional library."""

    def __init__(self, extra: str) -> None:
        super().__init__(f'needs the {extra} extra: run pip install ".[{extra}]" in your clone of visobj-index')
        self.extra = extra
