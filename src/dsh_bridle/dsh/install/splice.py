"""Cuts and inserts in YAML text. A YAML writer would restyle the user's lines, and drop or move comments."""

import itertools
import re
from typing import Any

from ruamel.yaml.tokens import BlockEndToken, BlockEntryToken, FlowEntryToken

from ..home.documents import BOM, host_yaml


def tokens_around(text: str, start: int, end: int) -> tuple[Any, list[Any], Any]:
    """The token before a span, those that start in it, and the one after them."""
    tokens = [token for token in host_yaml().scan(text) if not isinstance(token, BlockEndToken)]
    earlier = [token for token in tokens if token.start_mark.index < start]
    own = [token for token in tokens[len(earlier) :] if token.start_mark.index < end]
    return earlier[-1], own, tokens[len(earlier) + len(own)]


def member_tokens(text: str, start: int, end: int) -> list[Any]:
    """The tokens of one item or pair of a collection, with its dash or one comma."""
    before, own, following = tokens_around(text, start, end)
    if isinstance(before, BlockEntryToken | FlowEntryToken):
        return [before, *own]
    return [*own, following] if isinstance(following, FlowEntryToken) else own


def without_tokens(text: str, tokens: list[Any]) -> str:
    """The comments between the tokens stay."""
    start, end = tokens[0].start_mark.index, end_of(text, tokens[-1])
    gaps = (
        _header_of(text, left) + text[left.end_mark.index : right.start_mark.index]
        for left, right in itertools.pairwise([*tokens, tokens[-1]])
    )
    if comments := [comment for gap in gaps for comment in re.findall(r"#[^\r\n]*", gap)]:
        space = "" if text[:start][-1:] in ("", " ", "\n", BOM) else " "
        return text[:start] + space + newline_of(text).join([*comments, ""]) + text[end:]
    return _cut(text, start, end)


def end_of(text: str, token: Any) -> int:
    """A block scalar's token takes in the line ends after it."""
    start: int = token.start_mark.index
    return start + len(text[start : token.end_mark.index].rstrip())


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def put_lines(text: str, start: int, end: int, lines: str) -> str:
    """Replace a span, which may be empty, with whole lines."""
    head, tail = text[:start], text[end:]
    if head.removeprefix(BOM)[-1:] not in ("", "\n", "\r"):
        lines = "\n" + lines
    return head + lines.replace("\n", newline_of(text)) + tail.removeprefix(newline_of(text))


def _header_of(text: str, token: Any) -> str:
    """A block scalar's first line may end in a comment."""
    is_block = getattr(token, "style", None) in ("|", ">")
    return text[token.start_mark.index :].partition("\n")[0] + "\n" if is_block else ""


def _cut(text: str, start: int, end: int) -> str:
    """Remove a span, and its line if nothing else is on it."""
    head, tail = text[:start].rstrip(" "), text[end:]
    rest_of_line = re.match(r"[ \t]*(\r?\n|\Z)", tail)
    if rest_of_line and head[-1:] in ("", "\n", BOM):
        return head + tail[rest_of_line.end() :]
    return text[:start] + tail
