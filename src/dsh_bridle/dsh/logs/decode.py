"""JSON as JavaScript writes it: with lone surrogates, and nested deeper than Python recurses."""

import json
import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta

MAX_DEPTH = 100_000
_PARSED_DEPTH = 100
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')

Count = Annotated[int, Meta(ge=0, le=2**53)]


def decode(text: bytes | str) -> Any:
    """Parse one value, or raise a ValueError that says why not."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return _decode_leniently(text)


def _decode_leniently(text: bytes | str) -> Any:
    try:
        source = text if isinstance(text, str) else text.decode("utf-8", "surrogatepass")
        try:
            return json.loads(source)
        except RecursionError:
            return json.loads(_deep_parts_as_strings(source))
    except UnicodeDecodeError as error:
        raise ValueError("not UTF-8 text") from error
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.pos + 1})") from error


def _deep_parts_as_strings(source: str) -> str:
    parts = []
    depth = copied = 0
    for token in _TOKEN.finditer(source):
        if token[0] in "[{":
            depth += 1
            if depth > MAX_DEPTH:
                raise ValueError(f"nested deeper than the limit of {MAX_DEPTH:,} levels")
            if depth == _PARSED_DEPTH:
                parts.append(source[copied : token.start()])
                copied = token.start()
        elif token[0] in "]}":
            if depth == _PARSED_DEPTH:
                parts.append(json.dumps(source[copied : token.end()]))
                copied = token.end()
            depth -= 1
    return "".join(parts) + (source[copied:] if depth < _PARSED_DEPTH else "")
