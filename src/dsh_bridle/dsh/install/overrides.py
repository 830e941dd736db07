"""Finds settings in the user's patches that the host passes over without a word."""

from collections.abc import Iterator

from ..home.documents import Expression
from ..home.profiles import PACKAGE
from ..home.rows import Entry, Layer, Row
from .diagnosis import Diagnosis
from .row_checks import GOVERNOR, keys_of


def slips_in(layers: list[Layer], row: Row) -> Iterator[Diagnosis]:
    configured: list[tuple[Layer, Entry]] = []
    settings = keys_of(str(row.id))
    entries = [(layer, entry) for layer in layers for entry in layer.entries]
    for layer, entry in entries:
        if entry.get("id") == PACKAGE and row.id == GOVERNOR:
            text = f"No row has the id {PACKAGE}"
            yield Diagnosis("FAIL", text, f"In {layer.path}, use bridle-governor or bridle-perf.")
        if entry.get("id") != row.id:
            continue
        if entry.get("name") not in (None, "", row.fields.get("name")):
            text = f"The host skips an override of {row.id}, since it has `name: {entry['name']}`"
            yield Diagnosis("FAIL", text, f"Remove that `name` from {layer.path}.")
            continue
        if stray := [key for key in entry if key in settings]:
            text = f"{row.id} ignores {', '.join(stray)}"
            yield Diagnosis("FAIL", text, f"In {layer.path}, indent each setting under `config:`.")
        if "config" in entry:
            configured.append((layer, entry))
    if configured and not isinstance(row.fields.get("config"), Expression):
        yield from _dropped_keys(row, configured)


def _dropped_keys(row: Row, configured: list[tuple[Layer, Entry]]) -> Iterator[Diagnosis]:
    *earlier, (last_layer, last) = configured
    for layer, entry in earlier:
        if lost := [key for key in _keys(entry) if key not in _keys(last)]:
            text = f"A later entry for {row.id} replaces the whole config, so these do not apply: {', '.join(lost)}"
            cure = f"Put all of the keys in the last entry, in {last_layer.path}."
            yield Diagnosis("FAIL" if layer is last_layer else "note", text, cure)  # Across files it may be meant.


def _keys(entry: Entry) -> list[str]:
    return list(map(str, entry["config"])) if isinstance(entry["config"], dict) else []
