"""Every file is written here. A reader finds the old one or the whole new one, whatever happens."""

import errno
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from signtok.core.errors import SigntokError, raise_all

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
INCOMING = "signtok-incoming"  # Within a folder, the new files that have yet to take their places.
RETRY_SECONDS = (0.01, 0.03, 0.1, 0.3, 1.0)


def check_outputs(paths: Iterable[Path], inputs: Iterable[str | Path | None], overwrite: bool) -> None:
    """Before long work: refuse what would cost the user a file. A folder in `inputs` stands for its files."""
    paths = list(paths)
    folders = dict.fromkeys(path.parent for path in paths)
    problems = [reason for folder in folders if (reason := _why_unwritable(folder))]
    existing = [path for path in paths if os.path.lexists(path)]
    read = {identity for one in inputs if one for identity in _identities(Path(one))} if existing else set()
    for path in existing:
        if path.exists() and not path.is_file():
            problems.append(f"{path} is a folder or a device, not a file. Give the output another name.")
        elif not read.isdisjoint([*_identities(path), *_identities(path.parent)]):
            problems.append(f"{path} is one of the inputs, and would be lost. Give the output another name.")
        elif not overwrite:
            problems.append(_exists(path))
    raise_all(problems)


@contextmanager
def atomic_write(path: Path, *, overwrite: bool = False, sync: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds.

    Without `sync`, a power cut may cost both the old file and the new. That suits what can be made again.
    """
    scratch = path.with_name(f".part-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        if os.path.lexists(path):
            if not overwrite:  # It may have come since `check_outputs`.
                raise SigntokError(_exists(path))
            if sync:
                _sync(scratch)
        _move(scratch, path)
    except OSError as error:
        if error.errno not in DISK_FULL:
            raise
        # Still an OSError: it must stop a batch, which goes on past one clip's SigntokError.
        reason = "The disk is full. All that was saved is kept, and the same command goes on from there"
        raise OSError(error.errno, reason, str(path)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_json(path: Path, value: object, *, overwrite: bool = False, sync: bool = True) -> None:
    with atomic_write(path, overwrite=overwrite, sync=sync) as scratch:
        scratch.write_text(json.dumps(value, ensure_ascii=False, indent=1), encoding="utf-8")


@contextmanager
def atomic_files(folder: Path, marker: str, scratch: Path) -> Iterator[Path]:
    """Yield `scratch`, whose files replace those in `folder` all together if the block succeeds.

    The folder itself cannot be swapped, since it may hold the user's files or be a mount point. Instead one
    rename makes the new files count, and `located` finds those that a kill kept from moving on.
    `marker` is the file that marks the folder as finished.
    """
    _move_in(folder, marker)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        for file in scratch.iterdir():
            _sync(file)
        _move(scratch, folder / INCOMING)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    _move_in(folder, marker)


def located(folder: Path, name: str) -> Path:
    """A file that `atomic_files` wrote."""
    incoming = folder / INCOMING / name
    return incoming if os.path.lexists(incoming) else folder / name


def _move_in(folder: Path, marker: str) -> None:
    incoming = folder / INCOMING
    if (incoming / marker).exists():
        # Without a marker, nothing can take a mix of old and new files for a finished whole.
        (folder / marker).unlink(missing_ok=True)
        for file in sorted(incoming.iterdir(), key=lambda file: file.name == marker):
            _move(file, folder / file.name)
    with suppress(FileNotFoundError):
        incoming.rmdir()


def _sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _move(new: Path, path: Path) -> None:
    with suppress(OSError):
        shutil.copymode(path, new)  # A private file stays private.
    for seconds in RETRY_SECONDS:
        try:
            new.replace(path)
            return
        except PermissionError:  # Windows refuses while a reader or a virus scanner has the file open.
            time.sleep(seconds)
    new.replace(path)


def _exists(path: Path) -> str:
    return f"{path} exists. Give the output another name, or add --overwrite to replace it."


def _why_unwritable(folder: Path) -> str | None:
    """Why no file can be made there."""
    nearest = next(one for one in (folder, *folder.absolute().parents) if os.path.lexists(one))
    if not nearest.is_dir():
        return f"{nearest} is a file, and a folder is needed there. Give the output another name."
    if not os.access(nearest, os.W_OK):
        return f"{nearest} cannot be written to. Put the output in another folder."
    return None


def _identities(path: Path) -> list[object]:
    """What two names of one file share, through links and in any letter case."""
    try:
        status = path.stat()
    except OSError, ValueError:
        return []
    return [os.path.realpath(path), *([(status.st_dev, status.st_ino)] if status.st_ino else [])]
