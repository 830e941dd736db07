"""The host's JSON and YAML files, read into plain data. A fault names the file and the line."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.reader import Reader, ReaderError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.tag import Tag

from ...errors import BridleError

BOM = "\ufeff"
_TAG = "tag:yaml.org,2002:"
JS_TAG = f"{_TAG}js"
MAX_BYTES = 1 << 20
MAX_VALUES = 100_000

_TAB_INDENT = re.compile(r"^ *\t[ \t]*(?=[^\s#])", re.MULTILINE)
_EMPTY_LIST_THEN_ENTRY = re.compile(r"^\[\](?:\s|#.*+)*+- ", re.MULTILINE)
# A web page or a Chinese input method leaves these where YAML needs a space or a colon.
_LOOK_ALIKE = re.compile(r"^[ -]*+(?:\w++:?)?([\xa0\u3000\uff1a])", re.MULTILINE)
# What the host's parser, js-yaml, reads from a value with no quotes. All else is text, `10_000` and `no` included.
_PLAIN_VALUES = {
    "null": re.compile(r"~|null|Null|NULL|"),
    "bool": re.compile(r"true|True|TRUE|false|False|FALSE"),
    "int": re.compile(r"[-+]?(?:0b[01]+|0o[0-7]+|0x[0-9a-fA-F]+|[0-9]+)"),
    "float": re.compile(
        r"(?:[-+]?[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
    ),
}


class BrokenFile(BridleError):
    def __init__(self, path: Path, line: int, cause: str) -> None:
        super().__init__(f"{path}, line {line}: {cause}")


@dataclass(frozen=True)
class Expression:
    """A `!!js` value, which only the host can evaluate."""

    source: str

    def __repr__(self) -> str:
        return f"!!js {self.source}"


class _HostDialect(SafeConstructor):
    """JSON's types and `!!js`. The host knows no dates and no merge keys."""

    def flatten_mapping(self, node: Any) -> None:
        pass

    def construct_number(self, node: Any) -> float:
        number: float = self.construct_yaml_float(node)
        return int(number) if number.is_integer() else number  # JavaScript has one kind of number: 1e6 is whole.


_HostDialect.add_constructor(f"{_TAG}float", _HostDialect.construct_number)
_HostDialect.add_constructor(JS_TAG, lambda loader, node: Expression(loader.construct_scalar(node)))
for _name in ("binary", "merge", "omap", "pairs", "set", "timestamp", "value"):
    _HostDialect.add_constructor(f"{_TAG}{_name}", SafeConstructor.construct_undefined)


class _HostResolver(VersionedResolver):
    """The host reads values alike under any `%YAML` directive."""

    @property
    def processing_version(self) -> tuple[int, int]:
        return 1, 2

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is ScalarNode and implicit[0]:
            name = next((name for name, pattern in _PLAIN_VALUES.items() if pattern.fullmatch(value)), "str")
            return Tag(suffix=f"{_TAG}{name}")
        return super().resolve(kind, value, implicit)


class _TabReader(Reader):
    """The host takes a tab for a space, except as indentation; ruamel refuses most. Values keep their tabs."""

    @cached_property
    def _spaced(self) -> str:
        chars = list(self.buffer.replace("\t", " "))
        for indent in _TAB_INDENT.finditer(self.buffer):
            chars[indent.start() : indent.end()] = indent[0]
        return "".join(chars)

    def peek(self, index: int = 0) -> str:
        return self._spaced[self.pointer + index]


def host_yaml() -> YAML:
    """For reading one string."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Reader, yaml.Resolver, yaml.Constructor = _TabReader, _HostResolver, _HostDialect
    return yaml


def read_text(path: Path) -> str:
    """The file's exact text, with its byte order mark and line ends."""
    try:
        with path.open("rb") as file:
            return text_of(file.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise BridleError(f"cannot read {path}: {error.strerror}") from error


def text_of(data: bytes, path: Path) -> str:
    if len(data) > MAX_BYTES:
        raise BridleError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        raise BrokenFile(path, data.count(b"\n", 0, error.start) + 1, "not UTF-8; save the file as UTF-8") from error


def read_if_present(path: Path) -> str | None:
    return read_text(path) if path.exists() else None


def line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def parse_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text.removeprefix(BOM))
    except json.JSONDecodeError as error:
        raise BrokenFile(path, error.lineno, f"not valid JSON: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise BridleError(f"{path} is not readable as JSON: {error}") from error


def parse_yaml(text: str, path: Path) -> Any:
    try:
        document = host_yaml().load(text)
    except MarkedYAMLError as error:
        cause = error.problem.partition(" with value ")[0]  # A duplicate key's values may be secrets.
        if error.context and error.context_mark:
            cause = f"{cause}, {error.context} from line {error.context_mark.line + 1}"
        if _EMPTY_LIST_THEN_ENTRY.search(text.removeprefix(BOM)):
            cause = "entries follow an empty list; remove the `[]` above them"
        line = error.problem_mark.line + 1
        if (odd := _LOOK_ALIKE.search(text)) and line_at(text, odd.start()) in (line - 1, line):
            line, cause = line_at(text, odd.start()), look_alike_in(odd[0])
        raise BrokenFile(path, line, f"not valid YAML: {cause}") from error
    except ReaderError as error:
        raise BrokenFile(path, line_at(text, error.position), f"not valid YAML: {error.reason}") from error
    except (RecursionError, LookupError, TypeError, ValueError) as error:
        raise BridleError(f"{path} is not readable as YAML: {error}") from error
    if any(count >= MAX_VALUES for count, _ in enumerate(_values_in(document))):
        raise BridleError(f"{path} holds more than the limit of {MAX_VALUES:,} values, with its aliases written out")
    return document


def look_alike_in(line: str) -> str | None:
    """Names a character that only looks like the space or the colon that YAML needs around a key."""
    odd = _LOOK_ALIKE.match(line)
    return odd and f"the {unicodedata.name(odd[1]).lower()} (U+{ord(odd[1]):04X}) must be a plain ASCII one"


def has_expression(value: object) -> bool:
    return any(isinstance(part, Expression) for part in _values_in(value))


def _values_in(document: object) -> Iterator[object]:
    pending = [document]
    while pending:
        yield (value := pending.pop())
        if isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)


def read_yaml(path: Path) -> Any:
    """Plain data, with an `Expression` for each `!!js` value."""
    return parse_yaml(read_text(path), path)
