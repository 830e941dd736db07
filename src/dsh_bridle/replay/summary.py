"""Adds up any number of runs, and keeps only the worst."""

from bisect import insort
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from ..dsh.logs.items import Action
from .runs import SEVERITY, Ledger, Run, tally

_PROBLEMS_KEPT = 50

T = TypeVar("T")


class Summary:
    def __init__(self, top: int) -> None:
        self.runs = self.calls = self.flagged = 0
        self.ledger = Ledger()
        self.enforced: Counter[Action] = Counter()
        self.estimated: Counter[Action] = Counter()
        self.worst: list[Run] = []
        self._top = top

    def add(self, run: Run) -> None:
        self.runs += 1
        self.calls += run.calls
        self.ledger.add(run.ledger)
        self.enforced += tally(run.enforced)
        self.estimated += tally(run.estimated)
        if run.loops or run.ledger.total.wasted:
            self.flagged += 1
            _keep_greatest(self.worst, run, _badness, self._top)


@dataclass
class Outcome:
    """What one set of settings does to the whole history."""

    actions: Counter[Action] = field(default_factory=Counter)
    saved: int = 0

    def add(self, run: Run) -> None:
        self.actions += tally(run.interventions)
        self.saved += run.ledger.after_stop


class Comparison:
    """How the replay under the profile's settings differs from the one under the settings being tried."""

    def __init__(self, top: int) -> None:
        self.before, self.after = Outcome(), Outcome()
        self.changed = 0
        self.most_changed: list[tuple[Run, Run]] = []
        self._top = top

    def add(self, before: Run, after: Run) -> None:
        self.before.add(before)
        self.after.add(after)
        if before.interventions != after.interventions or before.ledger.total != after.ledger.total:
            self.changed += 1
            _keep_greatest(self.most_changed, (before, after), _change, self._top)


@dataclass
class Problems:
    count: int = 0
    first: list[str] = field(default_factory=list)

    def add(self, message: str) -> None:
        self.count += 1
        if len(self.first) < _PROBLEMS_KEPT:
            self.first.append(message)


@dataclass(frozen=True)
class Review:
    """All that the table and the page show."""

    summary: Summary
    comparison: Comparison | None
    problems: Problems
    settings: str
    since: float | None


def _keep_greatest(kept: list[T], item: T, size: Callable[[T], tuple[int, ...]], count: int) -> None:
    insort(kept, item, key=lambda each: [-part for part in size(each)])
    del kept[count:]


def _badness(run: Run) -> tuple[int, ...]:
    severity = max((SEVERITY[loop.worst.action] for loop in run.loops), default=0)
    return run.ledger.total.wasted, severity, len(run.interventions)


def _change(pair: tuple[Run, Run]) -> tuple[int, ...]:
    return (abs(pair[0].ledger.total.wasted - pair[1].ledger.total.wasted),)
