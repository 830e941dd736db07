"""Copies the bundle to where a host will load it."""

import json
import sys
from pathlib import Path

from ..host.launch import BUNDLE
from .atomic import write_file

INTERPRETER = "interpreter.json"


def bundle_files() -> dict[Path, bytes]:
    return {path.relative_to(BUNDLE): path.read_bytes() for path in sorted(BUNDLE.rglob("*")) if path.is_file()}


def copy_bundle(destination: Path) -> None:
    """Copy the bundle, and record this interpreter as the engine's."""
    # Not resolved: a virtual environment's `python` is a link to one that lacks this package.
    files = {**bundle_files(), Path(INTERPRETER): json.dumps({"python": sys.executable}).encode() + b"\n"}
    for name, data in files.items():
        write_file(destination / name, data)
