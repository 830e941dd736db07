"""Changes the config in one entry of a patch file. Only the values that differ are touched, and every comment stays."""

import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from ..home.documents import host_yaml
from .patch import checked, entries_of, to_yaml
from .splice import end_of, member_tokens, put_lines, tokens_around, without_tokens

Route = tuple[str | int, ...]
"""The keys and positions that lead from the file's top to a value."""


def with_config(text: str, path: Path, position: int, config: dict[str, Any]) -> str:
    expected = entries_of(text, path)
    old = expected[position]["config"]
    expected[position]["config"] = new = _in_order_of(old, config)
    # A value behind an alias is written elsewhere. Whatever comes of editing there, the check refuses it.
    with suppress(YAMLError, ValueError, LookupError):
        text = _changed(text, (position, "config"), old, new)
    return checked(text, path, expected)


def _in_order_of(old: object, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {key: _in_order_of(old.get(key), new[key]) for key in {**old, **new} if key in new}


def _changed(text: str, route: Route, old: Any, new: Any) -> str:
    """Members are added before others go, since a block collection cannot be empty."""
    if repr(old) == repr(new):  # To Python, True equals 1.
        return text
    if old and new and isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            text = _changed(text, (*route, key), old[key], value) if key in old else _added(text, route, {key: value})
        gone = [index for index, key in enumerate(old) if key not in new]
    elif old and new and isinstance(old, list) and isinstance(new, list):
        rest, gone = list(new), []
        for index, item in enumerate(old):
            if rest[:1] == [item]:
                del rest[0]
            else:
                gone.append(index)
        for item in rest:
            text = _added(text, route, [item])
    else:
        return _replaced(text, route, new)
    for index in reversed(gone):
        text = without_tokens(text, member_tokens(text, *_span(_node(text, route).value[index])))
    return text


def _added(text: str, route: Route, member: dict[str, Any] | list[Any]) -> str:
    node = _node(text, route)
    end = end_of(text, tokens_around(text, *_span(node.value[-1]))[1][-1])
    if node.flow_style:
        return f"{text[:end]}, {to_yaml(member, flow=True).strip()[1:-1]}{text[end:]}"
    first = member_tokens(text, *_span(node.value[0]))[0]
    next_line = text.find("\n", end) + 1 or len(text)
    lines = put_lines(
        text[:next_line], next_line, next_line, textwrap.indent(to_yaml(member), " " * first.start_mark.column)
    )
    return lines + text[next_line:]


def _replaced(text: str, route: Route, value: object) -> str:
    written = to_yaml({"key": value}, flow=True).strip().removeprefix("{key: ")[:-1]
    key, node = _pair(_node(text, route[:-1]), route[-1])
    _, (colon, *own), _ = tokens_around(text, key.end_mark.index, node.end_mark.index)
    if own and own[-1].end_mark.line == colon.start_mark.line:
        return text[: own[0].start_mark.index] + written + text[own[-1].end_mark.index :]
    rest = without_tokens(text, own) if own else text
    return f"{text[: colon.end_mark.index]} {written}{rest[colon.end_mark.index :]}"


def _node(text: str, route: Route) -> Any:
    node = host_yaml().compose(text)
    for step in route:
        node = node.value[step] if node.id == "sequence" else _pair(node, step)[1]
    return node


def _pair(mapping: Any, key: object) -> Any:
    return next(pair for pair in mapping.value if pair[0].value == str(key))


def _span(member: Any) -> tuple[int, int]:
    first, last = member if isinstance(member, tuple) else (member, member)
    return first.start_mark.index, last.end_mark.index
