"""Where exports go. One appears whole or not at all, and takes the place of nothing but an earlier export."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from typing import IO

from ..errors import VisobjError
from ..photos.walk import has_photo_suffix
from ..roots import PathLike

MANIFEST = ".visobj-export.json"  # the digest of each file that an export wrote in a folder
DRAFT = ".visobj-draft-"  # hidden, so that no scan looks in
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")  # what looking at a folder leaves in it
HEAD = 2048  # bytes of a file in which its mark stands
AGAIN = "holds an earlier export; use --replace to replace it"


@contextmanager
def new_file(out: PathLike | IO[bytes], mark: bytes, replace: bool) -> Iterator[IO[bytes]]:
    """`mark` is what a file of this format has near its start."""
    if not isinstance(out, str | os.PathLike):
        yield out
        return
    with _explaining(out):
        target = Path(os.path.realpath(os.path.expanduser(out)))
        if has_photo_suffix(os.fsencode(target.name)):
            raise VisobjError(f"{out} is the name of a photo; this export is a text file")
        if target.exists() and not target.is_file():
            raise VisobjError(f"{out} is not a file; this export is one file, or - for stdout")
        if target.exists() and target.stat().st_size:
            with target.open("rb") as file:
                if mark not in (head := file.read(HEAD)) or b"\0" in head:
                    raise VisobjError(f"{out} exists and is not an export of this format, so it is not overwritten")
            if not replace:
                raise VisobjError(f"{out} {AGAIN}")
        draft = target.with_name(DRAFT + secrets.token_hex(4))
        try:
            with draft.open("xb") as written:
                yield written
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def new_folder(out: PathLike, replace: bool) -> Iterator[Path]:
    with _explaining(out):
        target = Path(os.path.realpath(os.path.expanduser(out)))
        if (existed := target.exists()) and not target.is_dir():
            raise VisobjError(f"{out} is a file; this export is a folder")
        if existed and _earlier_export(target) and not replace:
            raise VisobjError(f"{out} {AGAIN}")
        target.mkdir(exist_ok=True)
        draft = target / (DRAFT + secrets.token_hex(4))
        try:
            draft.mkdir()
            yield draft
            written = {_name(path, draft): _digest(path) for path in _files(draft)}
            (draft / MANIFEST).write_text(json.dumps(written))
            for old in _earlier_export(target):  # looked at again, since the user may have put a file there meanwhile
                shutil.rmtree(old) if old.is_dir() else old.unlink()
            for new in sorted(draft.iterdir()):
                new.rename(target / new.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            if not existed and not any(target.iterdir()):
                target.rmdir()


def _earlier_export(folder: Path) -> list[Path]:
    """All that the folder holds, provided that an export wrote it so."""
    written = {}
    with suppress(FileNotFoundError, ValueError, TypeError):
        written = dict(json.loads((folder / MANIFEST).read_text()))
    for path in _files(folder):
        if (name := _name(path, folder)) != MANIFEST and (name not in written or written[name] != _digest(path)):
            raise VisobjError(f"{path} is not as an export wrote it, so {folder} is left alone; name a new folder")
    entries = [path for path in folder.iterdir() if not _is_ignored(path)]
    if entries and not (folder / MANIFEST).exists():
        raise VisobjError(f"{folder} is not empty; name a new folder")
    return entries


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if not _is_ignored(path):
            yield from _files(path) if path.is_dir() and not path.is_symlink() else [path]


def _is_ignored(path: Path) -> bool:
    return path.name in LITTER or path.name.startswith(DRAFT)


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@contextmanager
def _explaining(out: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise VisobjError(f"cannot write {out}: {error.strerror or error}") from error
