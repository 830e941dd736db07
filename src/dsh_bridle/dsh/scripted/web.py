"""The host's web page, booted offline for a test or a benchmark. web.mjs is the part inside the host."""

import os
import re
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...errors import BridleError
from .driven import driven_host, scratch_folder
from .launch import OFFLINE_ROWS, Row, host_command, offline_env, plugin_row, write_patch

OFFLINE_BROWSER = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

_PLUGIN = Path(__file__).with_name("web.mjs")
_START_SECONDS = 180
_EXIT_SECONDS = 10
_ADDRESS = re.compile(r"dsh web: (http\S+)\s")
_QUIET_ROWS: list[Row] = [
    {"id": "ui-settings-general", "config": {"welcomeNoticeVersion": "2026-09-28.1"}},
    {"id": "office-to-pdf", "disabled": True},  # It only warns of a package that the wheel lacks.
]


@dataclass(frozen=True)
class WebHost:
    process: subprocess.Popen[bytes]
    url: str
    """Its token sets the page's cookie."""


def add_misplaced_packages(home: Path) -> None:
    """The 0.2.1rc2 wheel holds two of the page's packages where the host cannot find them. Copy them out."""
    with scratch_folder() as folder:
        row = plugin_row("copy", _PLUGIN, {"copyTo": str(home / "profiles" / "web" / "node_modules")})
        with driven_host(folder, "sdk-minimal", [row], offline_env(folder / "home", "http://127.0.0.1")) as host:
            host.result(_START_SECONDS, print)


@contextmanager
def web_host(
    folder: Path, env: Mapping[str, str], rows: Iterable[Row] = (), command: Sequence[str] = ()
) -> Iterator[WebHost]:
    """Serve the page, with `folder`/work as its workspace. The host's output goes to `folder`/output."""
    work, output = folder / "work", folder / "output"
    work.mkdir(parents=True, exist_ok=True)
    workspace = plugin_row("workspace-for-the-page", _PLUGIN, {"workspace": str(work)})
    patch = write_patch(folder / "web.patch.yml", [*OFFLINE_ROWS, *_QUIET_ROWS, workspace, *rows])
    options = ["--profile", "web", "--patch", str(patch), "--no-open", "--host", "127.0.0.1", "--port", "0"]
    with output.open("wb") as file:
        process = subprocess.Popen(
            [*(command or host_command()), *options],
            cwd=work,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
        )
    try:
        yield WebHost(process, _address(process, output))
    finally:
        process.terminate()
        try:
            process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _address(process: subprocess.Popen[bytes], output: Path) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while not (found := _ADDRESS.search(text := output.read_text(encoding="utf-8", errors="replace"))):
        if process.poll() is not None or time.monotonic() > deadline:
            raise BridleError(f"The host did not serve its page.\n{text[-2000:]}")
        time.sleep(0.01)
    return found[1]
