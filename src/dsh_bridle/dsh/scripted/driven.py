"""A host that a plugin of ours drives from the inside. driven.mjs is the other end."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...errors import BridleError
from .launch import OFFLINE_ROWS, Row, host_command, write_patch

_POLL_SECONDS = 0.02
_EXIT_SECONDS = 2
_LAST_LINES = 15
_LINE_LENGTH = 400


def clean_up_on_termination() -> None:
    """Treat a request to terminate as Ctrl-C. The host has a process group of its own, so it would live on."""
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # Windows may hold a file for a moment after its process has ended.
    with TemporaryDirectory(prefix="dsh-bridle-", ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()


@dataclass(frozen=True)
class DrivenHost:
    """Messages travel through a file in `folder`, because the profile's own app may use any of the standard streams."""

    folder: Path
    process: subprocess.Popen[bytes]

    @property
    def stderr(self) -> list[str]:
        return (self.folder / "stderr").read_text(encoding="utf-8", errors="replace").splitlines()

    def result(self, seconds: float, show: Callable[[str], None]) -> Any:
        """Wait for the plugin's result, and show each stage that it announces meanwhile."""
        deadline = time.monotonic() + seconds
        line = b""
        with (self.folder / "messages").open("rb") as file:
            while True:
                exited = self.process.poll() is not None
                line += file.readline()
                if line.endswith(b"\n"):
                    message, line = json.loads(line), b""
                    if "error" in message:
                        raise self._failure(message["error"])
                    if "result" in message:
                        return message["result"]
                    show(message["stage"])
                elif exited:
                    raise self._failure(f"The host exited early, with status {self.process.returncode}.")
                elif time.monotonic() > deadline:
                    raise self._failure(f"The host did not finish within {seconds:g} seconds.")
                else:
                    time.sleep(_POLL_SECONDS)

    def _failure(self, cause: str) -> BridleError:
        # Of a stack trace, the first frame is enough to name the plugin.
        pairs = pairwise(["", *filter(str.strip, self.stderr)])
        lines = [line[:_LINE_LENGTH] for above, line in pairs if not (_is_frame(above) and _is_frame(line))]
        return BridleError("\n".join([cause, *lines[-_LAST_LINES:]]))


def _is_frame(line: str) -> bool:
    return line.lstrip().startswith("at ")


@contextmanager
def driven_host(
    folder: Path, profile: str, rows: Iterable[Row], env: Mapping[str, str], plan: object = None
) -> Iterator[DrivenHost]:
    """Start the host in a new `folder`, and end it and its children afterwards. The plugin is given `plan`."""
    work = folder / "work"
    work.mkdir(parents=True)
    (folder / "messages").touch()
    (folder / "plan.json").write_text(json.dumps(plan), encoding="utf-8")
    patch = write_patch(folder / "patch.yml", [*OFFLINE_ROWS, *rows])
    command = [*host_command(), "--profile", profile, "--patch", str(patch)]
    with (folder / "stderr").open("wb") as stderr:
        try:
            process = subprocess.Popen(
                command,
                cwd=work,
                env={**os.environ, **env, "DSH_BRIDLE_RUN": str(folder)},
                stdin=subprocess.PIPE,  # Some profiles exit when it closes.
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise BridleError(f"cannot start the host, {command[0]}: {error.strerror}") from error
    with process:
        try:
            yield DrivenHost(folder, process)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_EXIT_SECONDS)  # Closes stdin, which would keep the host alive.
        finally:
            _kill_tree(process)


def _kill_tree(process: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
