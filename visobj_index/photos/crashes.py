"""Finding the file that crashed a decoder, without blaming those that were being read beside it.

A marker file names each photo while it is being read. Markers that outlive their process name the suspects.
"""

import json
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO

from ..settings import Settings
from ..workspace import Workspace
from .reading import read

_NO_CRASH = (0, 1, -signal.SIGINT, -signal.SIGTERM)
CRASHES = "it crashes the decoder"
TRIALS = 2  # one death may be someone's kill


class CrashGuard:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._markers: set[Path] = set()
        self._withdrawn = False

    @contextmanager
    def reading(self, path: bytes) -> Iterator[None]:
        marker = self._workspace.folder() / f"{secrets.token_hex(8)}.reading"
        self._markers.add(marker)
        try:
            with marker.open("wb", buffering=0) as held:
                _lock(held)
                with self._workspace.explaining():
                    held.write(b"" if self._withdrawn else path)  # a thread may get here while the process ends
                try:
                    yield
                finally:
                    held.truncate(0)  # before the lock goes: an empty marker accuses nothing
        finally:
            marker.unlink(missing_ok=True)
            self._markers.discard(marker)

    def withdraw(self) -> None:
        """We are stopping on purpose, so what is still being read is not suspect."""
        self._withdrawn = True
        for marker in self._markers.copy():
            marker.unlink(missing_ok=True)

    def suspects(self, paths: Collection[bytes]) -> dict[Path, bytes]:
        """The markers left behind for any of these paths."""
        found = {}
        for marker in self._workspace.folder().glob("*.reading"):
            with suppress(FileNotFoundError):
                with marker.open("rb") as file:
                    path = file.read() if _lock(file) else b""
                if path in paths:
                    found[marker] = path
                elif path and not os.path.exists(path):
                    marker.unlink()
        return found


def _lock(file: IO[bytes]) -> bool:
    """False if a living process holds it. Windows has no such lock, so a marker there may be tried for nothing."""
    try:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def crashes_alone(path: bytes, settings: Settings) -> bool:
    command = [sys.executable, "-P", "-m", __spec__.name, json.dumps(asdict(settings))]
    return all(
        subprocess.run(command, input=path, capture_output=True).returncode not in _NO_CRASH for _ in range(TRIALS)
    )


if __name__ == "__main__":
    read(sys.stdin.buffer.read(), (0, 0, 0), Settings(**json.loads(sys.argv[1])))
