"""Starts the engine as the bundle would, and asks for its version."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from ...errors import BridleError
from ..home.documents import parse_json, read_text
from .bundle import INTERPRETER

PYTHON_VARIABLE = "DSH_BRIDLE_PYTHON"
DEADLINE_SECONDS = 15

_HELLO = b'[1, {"type": "Hello", "config": {}}]\n'


def engine_command(bundle: Path) -> list[str]:
    if python := os.environ.get(PYTHON_VARIABLE) or _recorded_python(bundle / INTERPRETER):
        if not shutil.which(python):
            raise BridleError(f"The engine's interpreter is gone: {python}")
        return [python, "-P", "-m", "dsh_bridle", "serve"]
    if not (script := shutil.which("dsh-bridle")):
        raise BridleError("No interpreter is recorded for the engine, and dsh-bridle is not on the PATH")
    return [script, "serve"]


def engine_version(command: list[str]) -> str:
    try:
        run = subprocess.run(command, input=_HELLO, capture_output=True, timeout=DEADLINE_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise BridleError(f"The engine did not answer within {DEADLINE_SECONDS} seconds") from error
    except OSError as error:
        raise BridleError(f"The engine does not start: {error.strerror}") from error
    for line in run.stdout.splitlines():
        with suppress(ValueError):  # The bundle too passes over stray output.
            match json.loads(line):
                case [1, {"version": str(version)}]:
                    return version
    last_words = run.stderr.decode(errors="replace").strip().splitlines()[-1:]
    raise BridleError(": ".join([f"The engine ended with status {run.returncode} and no answer", *last_words]))


def _recorded_python(path: Path) -> str | None:
    if not path.exists():
        return None
    match parse_json(read_text(path), path):
        case {"python": str(python)}:
            return python
    raise BridleError(f"{path} names no interpreter")
