"""The cache folder beside a database."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import VisobjError

# Backup tools leave out a folder with this file, and so does our own walk.
TAG = "Signature: 8a477f597d28d172789f06886806bc55\n# A cache of visobj-index. Safe to delete.\n"


class Workspace:
    def __init__(self, database: Path | None) -> None:
        self._temporary = (
            None if database else tempfile.TemporaryDirectory(prefix="visobj-", ignore_cleanup_errors=True)
        )
        self.path = Path(self._temporary.name if self._temporary else f"{database}.visobj")

    def folder(self) -> Path:
        """Made whenever it is needed, since it may be deleted at any time."""
        if not (self.path / "CACHEDIR.TAG").exists():
            with self.explaining():
                self.path.mkdir(exist_ok=True)
                (self.path / "CACHEDIR.TAG").write_text(TAG, encoding="ascii")
        return self.path

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise VisobjError(f"cannot write to {self.path}: {error.strerror or error}") from error

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()
