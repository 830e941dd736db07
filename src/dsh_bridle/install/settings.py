"""Checks the config of the bundle's two rows."""

import json
import reprlib

from ..engine.config import load_config
from ..home.documents import Expression, has_expression
from ..host.launch import BUNDLE

GOVERNOR = "bridle-governor"
PERF = "bridle-perf"
_UNKNOWN = "not a known key"


def config_problems(row_id: str, config: object) -> list[str]:
    """What the row would complain of in the host. Only the host can judge a `!!js` value, so those pass."""
    if config is None or isinstance(config, Expression):
        return []
    check = _perf_problems if row_id == PERF else _governor_problems
    if not isinstance(config, dict):
        return check(config)
    problems = []
    for key, value in config.items():
        found = check({key: value})
        problems += [problem for problem in found if not has_expression(value) or _UNKNOWN in problem]
    return problems


def is_setting(row_id: str, key: object) -> bool:
    return not any(_UNKNOWN in problem for problem in config_problems(row_id, {key: None}))


def _governor_problems(config: object) -> list[str]:
    return load_config(config)[1]


def _perf_problems(config: object) -> list[str]:
    keys = json.loads((BUNDLE / "perf" / "defaults.json").read_bytes())
    if not isinstance(config, dict):
        return [f"config is {reprlib.repr(config)}; allowed: a mapping of {', '.join(keys)}"]
    return [
        f"{key} is {reprlib.repr(value)}; allowed: true or false"
        if key in keys
        else f"{key} is not a known key; allowed: {', '.join(keys)}"
        for key, value in config.items()
        if key not in keys or not isinstance(value, bool)
    ]
