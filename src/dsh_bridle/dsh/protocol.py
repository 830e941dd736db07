"""What the bundle and the engine's process say to each other, besides the engine's own events.

A request is a JSON line `[number, message]`, and the first is `Hello`. Each is answered in order by `[number, answer]`,
perhaps with `News` as a third item. One that needs the disk or another process is answered by "later", and then again
out of order. A line with the number 0 carries news alone, or answers a request that has no number.
"""

from typing import Any

from msgspec import Struct

from ..engine.budgets import Use
from ..engine.config import Language
from ..engine.events import BaseEvent, Event, Restore
from ..engine.money import Currency
from ..engine.problems import Problem
from .facts import HostResult
from .speakers import Heard

LATER = "later"


class Hello(Struct, tag=True):
    config: Any = None
    home: str | None = None
    """Without it nothing is priced or stored, and there is no news."""


class Configure(Struct, tag=True):
    config: Any = None


class Check(Struct, tag=True):
    """Answered by the config's problems."""

    config: Any = None


class Open(BaseEvent, frozen=True):
    """Take up what is stored of a conversation and of the day. Answered by its records."""

    language: Language = "auto"


class Status(BaseEvent, frozen=True):
    """Answered by `Figures`. The conversation need not be open."""


class Keep(BaseEvent, frozen=True):
    """Store a record of the bundle's own, or with no body delete it."""

    name: str
    body: str | None = None


class Hear(BaseEvent, frozen=True):
    """A step's new messages. Answered by `Hearing`."""

    messages: list[Heard]
    is_subagent: bool
    starts_turn: bool


class Who(BaseEvent, frozen=True):
    """Answered by `Hearing`, as if these messages were heard."""

    messages: list[Heard]
    is_subagent: bool


class Logged(BaseEvent, frozen=True):
    """A session event. Answered by whether it was a person's going on."""

    kind: str
    data: dict[str, Any]
    in_turn: bool


class Stopped(BaseEvent, frozen=True):
    """The host has enforced the agent's stop for the first time. Answered by what the turn cost."""

    title: str = ""
    language: Language = "auto"


class Day(Struct, tag=True):
    """What a day has cost, while the store cannot keep it."""

    account: str
    cost: float
    currency: Currency


Request = Hello | Configure | Day | Check | Open | Status | Keep | Hear | Who | Logged | Stopped | Event | HostResult


class Hearing(Struct):
    person: bool
    keep: list[bool]
    """For each message, whether it has to outlast a stop."""
    recurs: list[bool]
    """For each message, whether one that differs from it only in its times says the same."""


class Figures(Struct):
    budgets: list[Use]
    standing: Restore
    records: dict[str, str]


class News(Struct, omit_defaults=True):
    standing: Restore | None = None
    """What the bundle is to tell an engine that replaces this one."""
    day: Day | None = None
    """Likewise."""
    problems: list[Problem] | None = None
    """All that there are now."""
