"""Finding the file that crashed a decoder, without blaming those that were being read beside it.

A marker file names each photo while it is being read. Markers that outlive their process name the suspects.
"""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from ..settings import Settings
from ..workspace import Workspace
from .reading import read

_NO_CRASH = (0, 1, -signal.SIGINT, -signal.SIGTERM)
TRIALS = 2  # one death may be someone's kill


class CrashGuard:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._markers: set[Path] = set()

    @contextmanager
    def reading(self, path: bytes) -> Iterator[None]:
        marker = self._workspace.folder() / f"{secrets.token_hex(8)}.reading"
        self._markers.add(marker)
        try:
            with self._workspace.explaining():
                marker.write_bytes(path)
            yield
        finally:
            marker.unlink(missing_ok=True)
            self._markers.discard(marker)

    def withdraw(self) -> None:
        """We are stopping on purpose, so what is still being read is not suspect."""
        for marker in self._markers.copy():
            marker.unlink(missing_ok=True)

    def suspects(self, paths: Collection[bytes]) -> dict[Path, bytes]:
        """The markers left behind for any of these paths."""
        markers, found = list(self._workspace.folder().glob("*.reading")), {}
        if markers:
            time.sleep(0.2)  # those of a process that is still running go away
        for marker in markers:
            with suppress(FileNotFoundError):
                if (path := marker.read_bytes()) in paths:
                    found[marker] = path
                elif not os.path.exists(path):
                    marker.unlink()
        return found


def crashes_alone(path: bytes, settings: Settings) -> bool:
    command = [sys.executable, "-P", "-m", __spec__.name, json.dumps(asdict(settings))]
    return all(
        subprocess.run(command, input=path, capture_output=True).returncode not in _NO_CRASH for _ in range(TRIALS)
    )


if __name__ == "__main__":
    read(sys.stdin.buffer.read(), (0, 0, 0), Settings(**json.loads(sys.argv[1])))
