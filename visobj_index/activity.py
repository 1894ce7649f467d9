"""How far an ingest has come, left in the cache folder for other processes to read."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .errors import VisobjError
from .results import Progress
from .sync import OnProgress
from .workspace import Workspace

STALE_SECONDS = 120  # with no batch for this long, the process is taken to have been killed


@contextmanager
def publishing(workspace: Workspace, onward: OnProgress | None) -> Iterator[OnProgress]:
    """A callback that notes each step, and passes it on."""
    name = f"{secrets.token_hex(4)}.progress"

    def publish(now: Progress) -> None:
        with suppress(OSError, VisobjError):  # an ingest must not fail over this
            if now.done < now.total:
                draft = workspace.folder() / f"{name}.new"
                draft.write_text(f"{now.done} {now.total}")
                os.replace(draft, workspace.path / name)
            elif not now.notice:
                (workspace.path / name).unlink()
        if onward:
            onward(now)

    try:
        yield publish
    finally:
        with suppress(OSError):
            (workspace.path / name).unlink()


def current(workspace: Workspace) -> Progress | None:
    """Of all the ingests that are running, together."""
    done = total = 0
    for path in workspace.path.glob("*.progress"):
        with suppress(OSError, ValueError):
            if time.time() - path.stat().st_mtime > STALE_SECONDS:
                path.unlink()
            else:
                its_done, its_total = map(int, path.read_text().split())
                done, total = done + its_done, total + its_total
    return Progress(done, total) if total else None
