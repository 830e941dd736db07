"""Recorded runs of any harness, one run a line. A key is read where its meaning is certain, and else it is named."""

import json
import re
import reprlib
from collections.abc import Iterator
from contextlib import suppress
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
    model: Any = None


class _Call(Struct, tag="call"):
    tool: str
    args: Any = None
    result: Any = None
    is_error: bool | None = None
    exit_code: int | None = None


class _Run(Struct):
    id: str
    events: list[_User | _Step | _Call]
    model: Any = None


_OTHER_NAMES: dict[str, dict[str, tuple[str, ...]]] = {
    "step": {
        "input_tokens": ("prompt_tokens", "inputTokens", "promptTokens"),
        "output_tokens": ("completion_tokens", "outputTokens", "completionTokens"),
    },
    "call": {
        "tool": ("name", "tool_name", "toolName"),
        "args": ("arguments", "input", "parameters", "params"),
        "result": ("output", "observation", "response"),
        "is_error": ("isError",),
        "exit_code": ("exitCode", "returncode"),
    },
}
_CALL_KEYS = {"type", *_Call.__struct_fields__}
_LABEL = re.compile(r"(?:\w*_)?(?:id|time|timestamp|at|ts)|\w*(?:Id|Time|At)")
_COUNTS_TOKENS = re.compile(r"token|usage", re.IGNORECASE)


def is_recorded_run(record: object) -> bool:
    return isinstance(record, dict) and "events" in record


def read_run(path: Path, line: bytes) -> Iterator[Item]:
    """Raises ValueError at once if the line is no run, or if it would be misread."""
    record = decode(line)
    if isinstance(record, dict) and isinstance(record.get("events"), list):
        calls, steps = (_with_our_names(record["events"], kind) for kind in ("call", "step"))
        for ours in ("args", "result"):
            _require_not_renamed(calls, ours, {key for call in calls for key in call if _may_be_content(call, key)})
        for ours in ("input_tokens", "output_tokens"):
            _require_not_renamed(steps, ours, {key for step in steps for key in step if _may_be_usage(step, key)})
    return _items(path, msgspec.convert(record, _Run, strict=False))  # A data frame writes 9 as 9.0.


def _with_our_names(events: list[Any], kind: str) -> list[dict[str, Any]]:
    found = [event for event in events if isinstance(event, dict) and event.get("type") == kind]
    for event in found:
        if kind == "step" and isinstance(usage := event.get("usage"), dict):
            del event["usage"]
            event.update(usage | event)
        for ours, others in _OTHER_NAMES[kind].items():
            if event.get(ours) is None and (given := [name for name in others if event.get(name) is not None]):
                if any(event[name] != event[given[0]] for name in given):
                    raise ValueError(f"a {kind} has both `{given[0]}` and `{given[1]}`; rename one to `{ours}`")
                event[ours] = [event.pop(name) for name in given][-1]
    return found


def _may_be_content(call: dict[str, Any], key: str) -> bool:
    return key not in _CALL_KEYS and isinstance(call[key], str | dict | list) and not _LABEL.fullmatch(key)


def _may_be_usage(step: dict[str, Any], key: str) -> bool:
    return (
        key not in _Step.__struct_fields__
        and not isinstance(step[key], bool | None)
        and bool(_COUNTS_TOKENS.search(key))
    )


def _require_not_renamed(events: list[dict[str, Any]], ours: str, strangers: set[str]) -> None:
    """A key that we do not know may be ours by another name, unless some event has both."""
    suspects = strangers.difference(*(event for event in events if ours in event))
    if suspects:
        keys = ", ".join(map(reprlib.repr, sorted(suspects)[:5]))
        raise ValueError(
            f"a {events[0]['type']} has no `{ours}`, but has {keys}, which we do not read; rename or remove it"
        )


def _items(path: Path, run: _Run) -> Iterator[Item]:
    yield Opened(agent="main", id=run.id, path=path)
    for number, event in enumerate(run.events):
        if isinstance(event, _User):
            yield UserMessage()
        elif isinstance(event, _Step):
            yield Step()
            if event.text:
                yield StreamText(event.text)
            model = event.model or run.model
            yield Usage(
                event.input_tokens or 0, event.output_tokens or 0, model=model if isinstance(model, str) else ""
            )
        else:
            yield Call(str(number), event.tool, _arguments(event.args))
            yield Result(str(number), _text(event.result), bool(event.is_error), event.exit_code)
    yield Closed(agent="main")


def _arguments(given: object) -> object:
    """Model APIs give the arguments as JSON in a string."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        with suppress(ValueError):
            return decode(given)
    return given


def _text(result: object) -> str:
    return "" if result is None else result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
