"""Recorded runs of any harness, one run a line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ...engine.events import Call, Result, Step, StreamText, Usage, UserMessage
from .decode import Count, decode
from .items import Closed, Item, Opened


class _User(Struct, tag="user"):
    pass


class _Step(Struct, tag="step"):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    text: str | None = None


class _Call(Struct, tag="call"):
    tool: str
    args: Any = None
    result: str | None = None
    is_error: bool | None = None
    exit_code: int | None = None


class _Run(Struct):
    id: str
    events: list[_User | _Step | _Call]


def is_recorded_run(record: object) -> bool:
    return isinstance(record, dict) and "events" in record


def read_run(path: Path, line: bytes) -> Iterator[Item]:
    """Raises ValueError at once if the line is no run."""
    return _items(path, msgspec.convert(decode(line), _Run))


def _items(path: Path, run: _Run) -> Iterator[Item]:
    yield Opened(agent="main", id=run.id, path=path)
    for number, event in enumerate(run.events):
        if isinstance(event, _User):
            yield UserMessage()
        elif isinstance(event, _Step):
            yield Step()
            if event.text:
                yield StreamText(event.text)
            yield Usage(event.input_tokens or 0, event.output_tokens or 0)
        else:
            yield Call(str(number), event.tool, event.args)
            yield Result(str(number), event.result or "", bool(event.is_error), event.exit_code)
    yield Closed(agent="main")
