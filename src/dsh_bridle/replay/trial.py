"""The settings that a replay runs under: the profile's, and those being tried."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ..dsh.home import choose_profile, dsh_home, read_yaml, row_config
from ..dsh.home.documents import parse_yaml
from ..dsh.home.profiles import Profile
from ..engine.config import Config, load_config
from ..errors import BridleError

_ROW = "bridle-governor"
_BARE_GLOB = re.compile(r"([\[,]\s*)([*?][\w*?.-]*)(?=\s*[,\]])")  # YAML would take it for an alias.


@dataclass(frozen=True)
class Trial:
    current: Config
    tried: Config | None
    description: str


def load_trial(
    profile: str | None, file: Path | None, assignments: Sequence[str], warn: Callable[[str], None]
) -> Trial:
    """`file` replaces the profile's config, as an override does in the host. `assignments` change single keys."""
    home = dsh_home()
    name = choose_profile(home, profile)
    if profile is not None and not Profile(home, name).exists():
        raise BridleError(f"{home} has no profile named {name}.")
    current, problems = load_config(row_config(home, name, _ROW, warn))
    for problem in problems:
        warn(f"Profile {name}: {problem}. The default is used, as the governor does.")
    origin = "the default settings" if current == Config() else f"the settings of profile {name}"
    if file is None and not assignments:
        return Trial(current, None, origin)
    tried = current if file is None else _checked(_governor_config(read_yaml(file), file), str(file))
    for assignment in assignments:
        tried = _checked(_assigned(_as_written(tried), assignment), f"--set {assignment}")
    return Trial(current, tried, " and ".join([str(file or origin), *assignments]))


def _governor_config(document: Any, file: Path) -> object:
    """A file holds the settings themselves, the governor's row, or a patch with that row."""
    if isinstance(document, dict) and document.get("id") == _ROW:
        document = [document]
    if not isinstance(document, list):
        return document
    entries = [entry for entry in document if isinstance(entry, dict)]
    rows = [row for entry in entries for row in (entry["insert"] if isinstance(entry.get("insert"), list) else [entry])]
    found = [row for row in rows if isinstance(row, dict) and row.get("id") == _ROW]
    if not found:
        raise BridleError(f"{file} is a list with no row `id: {_ROW}`. Give that row, or its settings as a mapping.")
    return next((row["config"] for row in reversed(found) if "config" in row), None)


def _as_written(config: Config) -> dict[str, Any]:
    written: dict[str, Any] = msgspec.to_builtins(config)
    return written


def _assigned(settings: dict[str, Any], assignment: str) -> dict[str, Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise BridleError(f"--set takes KEY=VALUE, such as repeatThreshold=5, and not {assignment!r}.")
    value = text if key == "denyMessage" else parse_yaml(_BARE_GLOB.sub(r'\1"\2"', text), Path(f"--set {key}"))
    group, _, rest = key.partition(".")
    if group == "tools" and "." in rest:
        glob, _, name = rest.rpartition(".")  # A glob may hold dots.
        settings.setdefault(group, {}).setdefault(glob, {})[name] = value
    elif group in ("tools", "detectors") and rest:
        settings.setdefault(group, {})[rest] = value
    else:
        settings[key] = value
    return settings


def _checked(raw: object, origin: str) -> Config:
    config, problems = load_config(raw)
    if problems:
        raise BridleError("\n".join(f"{origin}: {problem}" for problem in problems))
    return config
