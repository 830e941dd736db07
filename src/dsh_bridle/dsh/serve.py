"""The engine behind standard input and output.

Each request is a JSON line `[number, message]`, and is answered in order by `[number, answer]`. The first message is
`Hello`. The rest are engine events, whose answer is a verdict or null. A line with no number is answered as 0.
"""

import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import msgspec

from ..engine import Engine
from ..engine.config import load_config
from ..engine.events import Event
from ..version import VERSION
from .facts import Facts, HostResult

LONGEST_LINE = 4 * 1024 * 1024


class Hello(msgspec.Struct, tag=True):
    config: Any = None


_envelope = msgspec.json.Decoder(tuple[int, msgspec.Raw])
_message: msgspec.json.Decoder[Hello | Event] = msgspec.json.Decoder(Hello | Event | HostResult)


class Session:
    def __init__(self) -> None:
        self._engine = Engine()
        self._facts = Facts()

    def answer(self, line: bytes) -> bytes:
        """A fault costs this one request its verdict, and is logged."""
        number = 0
        answer: object = None
        try:
            number, raw = _envelope.decode(line)
            answer = self._handle(_message.decode(raw))
        except Exception as error:
            cause = " ".join(part.strip() for part in traceback.format_exception_only(error))
            print(f"an event was skipped: {cause[:500]!a}", file=sys.stderr, flush=True)
        # The line break in front parts the answer from any stray output.
        return b"\n%b\n" % msgspec.json.encode((number, answer))

    def _handle(self, message: Hello | Event) -> object:
        if not isinstance(message, Hello):
            return self._engine.handle(self._facts.added_to(message))
        config, problems = load_config(message.config)
        self._engine = Engine(config)
        return {"version": VERSION, "problems": problems}


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the host's terminal is for the host to act on.
    session = Session()
    # The host going away is the normal end.
    with suppress(OSError), open(os.dup(sys.stdout.fileno()), "wb") as output:  # noqa: PTH123
        for line in _lines(sys.stdin.buffer):
            output.write(session.answer(line))
            output.flush()


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    while line := stream.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE and not line.endswith(b"\n"):
            print(f"an event was skipped: it is longer than {LONGEST_LINE:,} bytes", file=sys.stderr, flush=True)
            while (rest := stream.readline(LONGEST_LINE)) and not rest.endswith(b"\n"):
                pass
        elif not line.isspace():
            yield line
