"""Adds entries to a patch file and takes them out, by splicing text: a YAML writer would restyle the user's lines."""

import io
import itertools
import re
import textwrap
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter
from ruamel.yaml.tokens import BlockEndToken, BlockEntryToken, FlowEntryToken

from ...errors import BridleError
from ..home.documents import BOM, JS_TAG, Expression, host_yaml
from ..home.rows import Entry, parse_patch

# Uninstall finds this line by its text, also in files that an older version wrote.
_LABEL = "# Added by dsh-bridle install. Uninstall takes it out."


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True  # An anchor of ours could clash with one of the user's.

    def represent_text(self, text: str) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(Expression, lambda dumper, value: dumper.represent_scalar(JS_TAG, value.source, style='"'))


def to_yaml(value: object, *, flow: bool = False) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style, yaml.width = flow, 1 << 30
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(value, stream := io.StringIO())
    return stream.getvalue()


def with_entries(text: str, path: Path, entries: list[Entry]) -> str:
    """Append `entries` in the file's own style. The result always holds a list, as the host demands."""
    root = host_yaml().compose(text)
    if root is not None and root.id == "sequence" and not entries:
        return text
    if root is None:
        edited = _put_lines(text, len(text), len(text), _block(entries, 0))
    elif root.id != "sequence":  # `null`, or a document marker with nothing after it.
        edited = _put_lines(text, root.start_mark.index, root.end_mark.index, _block(entries, 0))
    elif not root.flow_style:
        indent = _first_dash(text).start_mark.column
        edited = _put_lines(text, root.end_mark.index, root.end_mark.index, _block(entries, indent))
    elif text[root.start_mark.index : root.end_mark.index] == "[]" and root.start_mark.column == 0:
        edited = _put_lines(text, root.start_mark.index, root.end_mark.index, _block(entries, 0))
    else:
        items = ", ".join(to_yaml(entry, flow=True).strip() for entry in entries)
        index = root.value[-1].end_mark.index if root.value else root.end_mark.index - 1
        edited = text[:index] + (", " if root.value else "") + items + text[index:]
    return _checked(edited, path, _entries(text, path) + entries)


def without_entry(text: str, path: Path, position: int) -> str:
    """Remove one entry and our label above it. The user's comments in it stay."""
    expected = _entries(text, path)
    del expected[position]
    root = host_yaml().compose(text)
    node = root.value[position]
    tokens = [token for token in host_yaml().scan(text) if not isinstance(token, BlockEndToken)]
    earlier = [token for token in tokens if token.start_mark.index < node.start_mark.index]
    own = [token for token in tokens[len(earlier) :] if token.start_mark.index < node.end_mark.index]
    following = tokens[len(earlier) + len(own)]
    if isinstance(earlier[-1], BlockEntryToken | FlowEntryToken):
        own.insert(0, earlier[-1])
    elif isinstance(following, FlowEntryToken):
        own.append(following)

    start, end = own[0].start_mark.index, own[-1].end_mark.index
    gaps = (text[left.end_mark.index : right.start_mark.index] for left, right in itertools.pairwise(own))
    comments = [comment for gap in gaps for comment in re.findall(r"#[^\r\n]*", gap)]
    if comments:
        edited = text[:start] + " " * root.flow_style + _newline(text).join([*comments, ""]) + text[end:]
    else:
        edited = _cut(text, start, end)
    if label := re.search(rf" *{re.escape(_LABEL)}(\r?\n) *\Z", text[:start]):
        edited = edited[: label.start()] + edited[label.end(1) :]
    return _checked(with_entries(edited, path, []), path, expected)


def with_entry_enabled(text: str, path: Path, position: int) -> str:
    """Change an entry's `disabled` to false."""
    expected = _entries(text, path)
    expected[position]["disabled"] = False
    node = next(value for key, value in host_yaml().compose(text).value[position].value if key.value == "disabled")
    return _checked(text[: node.start_mark.index] + "false" + text[node.end_mark.index :], path, expected)


def _block(entries: list[Entry], indent: int) -> str:
    return textwrap.indent("".join(f"{_LABEL}\n{to_yaml([entry])}" for entry in entries) or "[]\n", " " * indent)


def _first_dash(text: str) -> Any:
    return next(token for token in host_yaml().scan(text) if isinstance(token, BlockEntryToken))


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _put_lines(text: str, start: int, end: int, lines: str) -> str:
    """Replace a span, which may be empty, with whole lines."""
    head, tail = text[:start], text[end:]
    if head.removeprefix(BOM)[-1:] not in ("", "\n", "\r"):
        lines = "\n" + lines
    return head + lines.replace("\n", _newline(text)) + tail.removeprefix(_newline(text))


def _cut(text: str, start: int, end: int) -> str:
    """Remove a span, and its line if nothing else is on it."""
    head, tail = text[:start].rstrip(" "), text[end:]
    rest_of_line = re.match(r"[ \t]*(\r?\n|\Z)", tail)
    if rest_of_line and head[-1:] in ("", "\n", BOM):
        return head + tail[rest_of_line.end() :]
    return text[:start] + tail


def _entries(text: str, path: Path) -> list[Entry]:
    # The host supplies a missing last line end, which a block scalar there takes up.
    return parse_patch(text if text.endswith("\n") else text + "\n", path)


def _checked(edited: str, path: Path, expected: list[Entry]) -> str:
    """Read an edit back, so that a layout that nobody foresaw is refused and not damaged."""
    try:
        if repr(_entries(edited, path)) == repr(expected):  # NaN equals itself only in print.
            return edited
    except BridleError:
        pass
    raise BridleError(f"cannot edit {path} in its layout. Write it as a plain list, with `- ` before each entry.")
