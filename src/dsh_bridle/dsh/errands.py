"""Runs a function in a process of its own. A slow import would hold up the engine's answers even from a thread."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from threading import Thread
from typing import Any, TypeVar

import msgspec

from ..spending.faults import logging_faults

T = TypeVar("T")

DEADLINE_SECONDS = 60

_PROGRAM = """import sys, msgspec, {module} as module
sys.stdout.buffer.write(b"\\n" + msgspec.json.encode(module.{name}(*msgspec.json.decode(sys.stdin.buffer.read()))))"""


class Errands:
    def __init__(self, lock: AbstractContextManager[Any]) -> None:
        self._lock = lock
        self._running: set[Thread] = set()

    def start(
        self,
        function: Callable[..., T],
        arguments: list[Any],
        kind: Any,
        done: Callable[[T | None], None],
        *,
        awaited: bool = True,
    ) -> None:
        """`done` is called under the lock with the result, which is of type `kind`, or with None if there is none.

        One that is not `awaited` does not keep a host that shuts down waiting.
        """

        def run() -> None:
            result = _in_a_process(function, arguments, kind)
            with self._lock, logging_faults():
                self._running.discard(thread)
                done(result)

        thread = Thread(target=run, daemon=True)
        if awaited:
            self._running.add(thread)
        thread.start()

    def finish(self) -> bool:
        """Waits, without the lock, for those that run now. False if there were none."""
        with self._lock:
            running = list(self._running)
        for thread in running:
            thread.join()
        return bool(running)


def _in_a_process(function: Callable[..., object], arguments: list[Any], kind: Any) -> Any:
    import subprocess

    command = [sys.executable, "-P", "-c", _PROGRAM.format(module=function.__module__, name=function.__name__)]
    # The arguments may hold secrets, so they are not on the command line, and what the process complains of is dropped.
    with suppress(OSError, subprocess.SubprocessError, msgspec.DecodeError):
        run = subprocess.run(
            command, input=msgspec.json.encode(arguments), capture_output=True, timeout=DEADLINE_SECONDS, check=True
        )
        return msgspec.json.decode(run.stdout.rpartition(b"\n")[2], type=kind)
    return None
