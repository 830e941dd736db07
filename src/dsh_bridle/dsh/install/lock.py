"""Keeps two commands from changing one home at once. The system frees the lock when its holder is killed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    descriptor = _acquire(folder)
    try:
        yield
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    from ...errors import BridleError

    def _acquire(folder: Path) -> int:
        lock = folder / ".dsh-bridle.lock"
        try:
            lock.unlink(missing_ok=True)  # Refused while its holder lives.
            return os.open(lock, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except (FileExistsError, PermissionError) as error:
            raise BridleError(f"cannot lock {folder}. Is another dsh-bridle command running?") from error

else:
    import fcntl

    def _acquire(folder: Path) -> int:
        descriptor = os.open(folder, os.O_RDONLY)
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        return descriptor
