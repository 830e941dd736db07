"""Streams the lines of a plain or compressed file, within limits."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...errors import BridleError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LINE_BYTES = 64 * 2**20

# A small file must not keep us busy for hours. Real logs expand about tenfold.
_FREE_BYTES, _BYTES_PER_STORED_BYTE = 2 * 2**30, 1000
_LEAST_LINE_COST = 256

_TAIL_BYTES = 2**18  # More than a zstd block, which is as far as a damaged length can reach.

_ZSTD_MAGIC, _GZIP_MAGIC = b"\x28\xb5\x2f\xfd", b"\x1f\x8b"

Advance = Callable[[int], None]


class LogError(BridleError):
    """A file that cannot be read, or not to its end."""

    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        super().__init__(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


Complain = Callable[[LogError], None]


def read_lines(path: Path, advance: Advance = lambda _count: None) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number. `advance` is told of the stored bytes as they are read.

    A zstd file whose last frame is torn gives the whole lines before the tear.
    """
    number = expanded = 0
    try:
        most_bytes = _FREE_BYTES + _BYTES_PER_STORED_BYTE * path.stat().st_size
        file = _Unheld(path, advance)
        with _decompressed(io.BufferedReader(file, 2**16)) as stream:
            while line := _read_line(stream, file):
                number += 1
                expanded += max(len(line), _LEAST_LINE_COST)
                if len(line) > MAX_LINE_BYTES:
                    raise LogError(path, f"longer than the limit of {MAX_LINE_BYTES >> 20} MiB for one line", number)
                if expanded > most_bytes:
                    raise LogError(path, "expands past the limit for a compressed file of this size", number)
                if number == 1:
                    line = line.removeprefix(codecs.BOM_UTF8)
                if line and not line.isspace():
                    yield number, line
    except (zstd.ZstdError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise LogError(path, f"the compressed data is damaged ({error})", number + 1) from error
    except OSError as error:
        raise LogError(path, f"cannot be read ({error.strerror})") from error


def _decompressed(file: io.BufferedReader) -> io.BufferedIOBase:
    start = file.peek(len(_ZSTD_MAGIC))
    if start.startswith(_ZSTD_MAGIC):
        return zstd.ZstdFile(file)
    return gzip.GzipFile(fileobj=file) if start.startswith(_GZIP_MAGIC) else file


def _read_line(stream: io.BufferedIOBase, file: "_Unheld") -> bytes:
    try:
        return stream.readline(MAX_LINE_BYTES + 1)
    except EOFError:
        if isinstance(stream, zstd.ZstdFile) and not _ends_with_whole_frame(file.tail()):
            return b""  # The host is still writing this frame, or died while it did.
        raise


def _ends_with_whole_frame(tail: bytes) -> bool:
    """If so, data that ran out was not torn: a damaged frame claimed the frames after it."""
    last_frame = tail[tail.rfind(_ZSTD_MAGIC) :]
    try:
        return zstd.get_frame_size(last_frame) == len(last_frame)
    except zstd.ZstdError:
        return False


class _Unheld(io.RawIOBase):
    """A file that is open only during each read, since a tree may have more logs than a process may hold open."""

    def __init__(self, path: Path, advance: Advance) -> None:
        self._path, self._advance, self._offset = path, advance, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._path.open("rb", buffering=0) as file:
            file.seek(self._offset)
            count = file.readinto(buffer) or 0
        self._offset += count
        self._advance(count)
        return count

    def tail(self) -> bytes:
        """The end of what has been read. The file may have grown since."""
        with self._path.open("rb") as file:
            return file.read(self._offset - file.seek(max(0, self._offset - _TAIL_BYTES)))
