"""Finds the logs among files and folders."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .lines import Complain, LogError

_SUFFIXES = (".jsonl", ".jsonl.zstd", ".jsonl.zst", ".jsonl.gz")
_HOST_NAME = re.compile(r"session(?:\.v([0-9]+))?\.jsonl(\.zstd)?")


def find_logs(paths: Iterable[Path], complain: Complain) -> list[Path]:
    """Each log once. The host keeps a session's older formats beside the newest, which alone is taken."""
    chosen: dict[str, tuple[tuple[int, bool], Path]] = {}
    for path in paths:
        for file in _walk(path, complain) if os.path.isdir(path) else [path]:  # noqa: PTH112 (it never raises)
            if not os.path.isfile(file):  # noqa: PTH113
                complain(LogError(file, "not a regular file" if os.path.exists(file) else "no such file or folder"))  # noqa: PTH110
                continue
            real = file.resolve()
            name = _HOST_NAME.fullmatch(real.name)
            key, rank = (str(real.parent), (int(name[1] or 0), bool(name[2]))) if name else (str(real), (0, False))
            if key not in chosen or rank > chosen[key][0]:
                chosen[key] = rank, file
    return [file for _, file in chosen.values()]


def _walk(top: Path, complain: Complain) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        complain(LogError(Path(error.filename), f"cannot be read ({error.strerror})"))

    for folder, subfolders, names in os.walk(top, onerror=unreadable):
        if {"sessions", "profiles"} <= set(subfolders):  # A DSH home, where plugins keep JSON lines of their own.
            subfolders[:], names = ["sessions"], []
        subfolders.sort()
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
