"""Temporary files for uploads, which do not outlast the server."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PREFIX = "signtok-upload-"
# The decoder needs a path. Only Linux has one that opens a file without a name anew, from its start.
OPEN_FILES = Path("/proc/self/fd")
ANONYMOUS_FILES = sys.platform == "linux" and OPEN_FILES.is_dir()


@contextmanager
def upload_file() -> Iterator[tuple[IO[bytes], Path]]:
    """An empty file, and a path that opens it. After the block, that path may lead to another file."""
    if ANONYMOUS_FILES:  # The system frees it however the process ends.
        with tempfile.TemporaryFile(prefix=PREFIX) as file:
            yield file, OPEN_FILES / str(file.fileno())
        return
    descriptor, name = tempfile.mkstemp(prefix=PREFIX)
    try:
        with os.fdopen(descriptor, "wb") as named:
            with suppress(OSError):  # Not every file system has locks.
                _lock(named)
            yield named, Path(name)
    finally:
        with suppress(OSError):  # On Windows a decoder may still hold it. It is removed later.
            Path(name).unlink()


def remove_stale_uploads() -> None:
    """Delete the uploads that no running server holds, such as those of one that was killed."""
    for path in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    _lock(file)
                path.unlink()


def _lock(file: IO[bytes]) -> None:
    """Raises OSError if the file is held. Windows needs no lock, since it deletes no open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
