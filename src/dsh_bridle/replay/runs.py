"""What a replay found in one run. The table, the JSON and the page all show these records."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date

from msgspec import Struct

from ..dsh.logs.items import Action, Opened

SEVERITY: dict[Action, int] = {"warn": 1, "deny": 2, "stop": 3}


class Intervention(Struct, frozen=True, gc=False):
    call: int
    action: Action
    rule: str


@dataclass(frozen=True, slots=True)
class Note:
    """An intervention in a timeline. `real` ones are in the log, and the others come from the replay."""

    action: Action
    rule: str
    real: bool
    reason: str = ""


@dataclass(slots=True)
class CallRow:
    number: int
    tool: str
    arguments: str
    identity: int
    time: float | None
    nested: bool
    result: str = ""
    failed: bool = False
    after_stop: bool = False
    denial: Note | None = None
    """The real one, if the replay denies the call too."""


@dataclass(slots=True)
class Loop:
    """Calls `first` to `last`, where the governor stepped in. A loop of replies has `last` below `first`."""

    first: int
    last: int
    worst: Note
    wasted: int = 0
    entries: list[CallRow | Note] = field(default_factory=list)
    """An excerpt, in order, with a few calls from before the loop."""


@dataclass(slots=True)
class Spend:
    tokens: int = 0
    really_denied: int = 0
    """Tokens of steps whose calls the governor did deny."""
    estimated: int = 0
    """Tokens of the other steps that the replay finds wasted."""

    @property
    def wasted(self) -> int:
        return self.really_denied + self.estimated

    def add(self, other: "Spend") -> None:
        self.tokens += other.tokens
        self.really_denied += other.really_denied
        self.estimated += other.estimated


@dataclass(slots=True)
class Ledger:
    """Tokens, and what they were wasted on."""

    total: Spend = field(default_factory=Spend)
    after_stop: int = 0
    by_day: dict[date | None, Spend] = field(default_factory=dict)
    by_rule: dict[str, Spend] = field(default_factory=dict)
    by_tool: dict[str, Spend] = field(default_factory=dict)

    def add(self, other: "Ledger") -> None:
        self.total.add(other.total)
        self.after_stop += other.after_stop
        for day, spend in other.by_day.items():
            self.by_day.setdefault(day, Spend()).add(spend)
        for mine, theirs in ((self.by_rule, other.by_rule), (self.by_tool, other.by_tool)):
            for name, spend in theirs.items():
                mine.setdefault(name, Spend()).add(spend)


@dataclass(slots=True)
class Run:
    log: Opened
    title: str = ""
    last_time: float | None = None
    calls: int = 0
    ledger: Ledger = field(default_factory=Ledger)
    interventions: list[Intervention] = field(default_factory=list)
    """What the replay finds."""
    enforced: list[Intervention] = field(default_factory=list)
    """What the log says that dsh-bridle did."""
    loops: list[Loop] = field(default_factory=list)
    """The few worst, worst first."""

    @property
    def estimated(self) -> list[Intervention]:
        """The replay's interventions, less those that really happened."""
        unmatched = Counter((real.action, real.rule) for real in self.enforced)
        estimated = []
        for intervention in self.interventions:
            unmatched[intervention.action, intervention.rule] -= 1
            if unmatched[intervention.action, intervention.rule] < 0:
                estimated.append(intervention)
        return estimated


def tally(interventions: list[Intervention]) -> Counter[Action]:
    return Counter(intervention.action for intervention in interventions)
