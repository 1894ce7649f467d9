"""Scaled copies of photos, in the cache folder. Each file's name starts with the digest of its photo."""

import os
import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .errors import VisobjError
from .workspace import Workspace

MAX_BYTES = 256 * 2**20
SLACK = 8  # the folder is measured each time this part of the limit has been written
BLOCK = 4096  # bytes that the smallest file takes

_lock = threading.Lock()
_unmeasured: dict[Path, int] = {}  # bytes written by all the threads of this process


class Thumbnails:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._folder = workspace, workspace.path / "thumbnails"

    def get(self, digest: bytes, variant: str) -> bytes | None:
        path = self._path(digest, variant)
        try:
            data = path.read_bytes()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)  # the least recently used go first
        return data if data.endswith(b"\xff\xd9") else None  # a power cut may leave half a JPEG

    def put(self, digest: bytes, variant: str, data: bytes) -> None:
        """With a full or read-only disk, pictures are just made again."""
        draft = self._path(digest, secrets.token_hex(8))
        with suppress(OSError, VisobjError):
            self._workspace.folder()
            self._folder.mkdir(0o700, exist_ok=True)  # the photos may be more private than the database
            self._make_room(len(data) + BLOCK)
            try:
                draft.write_bytes(data)
                os.replace(draft, self._path(digest, variant))
            finally:
                draft.unlink(missing_ok=True)

    def keep_only(self, digests: Iterable[bytes]) -> None:
        known = {_prefix(digest) for digest in digests}
        for path in self._folder.glob("*"):
            if path.name.partition("-")[0] not in known:
                with self._workspace.explaining():
                    path.unlink(missing_ok=True)

    def _path(self, digest: bytes, variant: str) -> Path:
        return self._folder / f"{_prefix(digest)}-{variant}"

    def _make_room(self, size: int) -> None:
        room = MAX_BYTES // SLACK
        with _lock:
            _unmeasured[self._folder] = _unmeasured.get(self._folder, room) + size
            if _unmeasured[self._folder] > room:
                self._trim(MAX_BYTES - room)
                _unmeasured[self._folder] = size

    def _trim(self, limit: int) -> None:
        files = []
        for entry in list(os.scandir(self._folder)):
            with suppress(FileNotFoundError):
                files.append((entry.stat().st_mtime_ns, entry.stat().st_size + BLOCK, entry.path))
        for _, size, path in sorted(files, reverse=True):
            if (limit := limit - size) < 0:
                Path(path).unlink(missing_ok=True)


def _prefix(digest: bytes) -> str:
    return digest[:16].hex()
