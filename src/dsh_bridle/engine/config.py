"""The governor's settings. Users write the keys in camelCase."""

import reprlib
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=0)]
_LARGEST = 1e15  # A bound also refuses infinity.
Amount = Annotated[float, Meta(ge=0, le=_LARGEST)]
Positive = Annotated[float, Meta(gt=0, le=_LARGEST)]
Language = Literal["auto", "en", "zh"]
DetectorName = Literal["repeat", "poll", "stall", "plateau", "failure", "stream", "turns", "recursion"]

_COUNT = "a whole number, 0 or more (0 turns it off)"
_AMOUNT = "a number, 0 or more (0 turns it off)"
_ALLOWED = {
    **dict.fromkeys(("maxCostPerTurn", "maxCostPerSession", "maxCostPerDay", "maxMinutesPerTurn"), _AMOUNT),
    **dict.fromkeys(("pollDelaySeconds", "maxPollMinutes", "usdRate"), "a number above 0"),
    "prices": "a mapping from model globs to {input, cacheRead, output}, each a price per million tokens",
    "currency": "a code of three capital letters, such as USD or CNY",
    "notify": "a list of Apprise URLs",
    "language": "'auto', 'en' or 'zh'",
    "poll": "true or false",
    "exemptCommands": "a list of globs, such as ['pytest *']",
    "denyTools": "a list of globs, such as ['mcp__pw__browser_*']",
    "denyMessage": "text",
    "policy": "'progress' or 'strict'",
    "mode": "'enforce' or 'observe'",
    "tools": "a mapping from globs to settings",
    "detectors": "a mapping from repeat, poll, stall, plateau, failure, stream, turns or recursion to true or false",
    "exempt": "true or false",
    "ignoreArguments": "a list of argument names",
}


class _Checked(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """Settings that refuse a bad value when they are made."""

    def __post_init__(self) -> None:
        for key, spec in _fields(type(self)).items():
            value = getattr(self, spec.name)
            try:
                msgspec.structs.force_setattr(self, spec.name, msgspec.convert(value, spec.type))
            except msgspec.ValidationError:
                raise ValueError(_bad_value(spec.name, key, value)) from None


class ToolConfig(_Checked, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Settings for the tools that one glob matches. None keeps the general value."""

    repeat_threshold: Count | None = None
    consecutive_failure_threshold: Count | None = None
    ignore_arguments: tuple[str, ...] | None = None
    exempt: bool | None = None
    exempt_commands: tuple[str, ...] | None = None
    poll: bool | None = None


class Price(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True, forbid_unknown_fields=True):
    """Of a million tokens."""

    input: Amount
    cache_read: Amount
    output: Amount
    cache_write: Amount | None = None


class Config(_Checked, frozen=True, kw_only=True):
    repeat_threshold: Count = 3
    consecutive_failure_threshold: Count = 3
    max_tool_calls_per_turn: Count = 0
    max_steps_per_turn: Count = 0
    max_tokens_per_turn: Count = 0
    max_subagents_per_turn: Count = 0
    deny_tools: tuple[str, ...] = ()
    deny_message: str = ""
    policy: Literal["progress", "strict"] = "progress"
    mode: Literal["enforce", "observe"] = "enforce"
    tools: dict[str, ToolConfig] = field(default_factory=dict)
    detectors: dict[DetectorName, bool] = field(default_factory=dict)
    poll_delay_seconds: Positive = 2.0
    max_poll_minutes: Positive = 240.0
    max_cost_per_turn: Amount = 0.0
    max_cost_per_session: Amount = 0.0
    max_cost_per_day: Amount = 0.0
    max_minutes_per_turn: Amount = 0.0
    prices: dict[str, Price] = field(default_factory=dict)
    currency: Annotated[str, Meta(pattern="^[A-Z]{3}$")] = "USD"
    usd_rate: Positive | None = None
    notify: tuple[str, ...] = ()
    language: Language = "auto"


def load_config(raw: object) -> tuple[Config, list[str]]:
    """Read a row's `config`. Each bad or unknown key is described in the list, and keeps its default."""
    problems: list[str] = []
    if isinstance(raw, Mapping) and isinstance(tools := raw.get("tools"), Mapping):
        overrides = {
            str(glob): ToolConfig(**_valid_keys(ToolConfig, settings, f"tools.{glob}.", problems))
            for glob, settings in tools.items()
        }
        raw = {**raw, "tools": overrides}
    return Config(**_valid_keys(Config, raw, "", problems)), problems


def _valid_keys(kind: type[_Checked], raw: object, path: str, problems: list[str]) -> dict[str, Any]:
    fields = _fields(kind)
    if raw is None:
        return {}
    if not isinstance(raw, Mapping):
        problems.append(f"{path[:-1] or 'config'} is {reprlib.repr(raw)}; allowed: a mapping of {', '.join(fields)}")
        return {}
    valid = {}
    for key, value in raw.items():
        if key not in fields:
            problems.append(f"{path}{key} is not a known key; allowed: {', '.join(fields)}")
            continue
        try:
            valid[fields[key].name] = msgspec.convert(value, fields[key].type)
        except msgspec.ValidationError:
            problems.append(_bad_value(path + key, key, value))
    return valid


@cache
def _fields(kind: type[_Checked]) -> dict[str, msgspec.structs.FieldInfo]:
    return {spec.encode_name: spec for spec in msgspec.structs.fields(kind)}


def _bad_value(name: str, key: str, value: object) -> str:
    shown = "not valid" if key == "notify" else reprlib.repr(value)  # Its URLs hold secrets.
    return f"{name} is {shown}; allowed: {_ALLOWED.get(key, _COUNT)}"
