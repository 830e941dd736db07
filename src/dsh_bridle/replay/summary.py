"""Adds up any number of runs, and keeps only the worst."""

from collections import Counter

from ..logs.items import Action
from .runs import SEVERITY, Ledger, Run, tally


class Summary:
    def __init__(self, top: int) -> None:
        self.runs = self.calls = self.flagged = 0
        self.ledger = Ledger()
        self.would: Counter[Action] = Counter()
        self.did: Counter[Action] = Counter()
        self.worst: list[Run] = []
        self._top = top

    def add(self, run: Run) -> None:
        self.runs += 1
        self.calls += run.calls
        self.ledger.add(run.ledger)
        self.would += tally(run.interventions)
        self.did += tally(run.enforced)
        if run.loops or run.ledger.total.wasted:
            self.flagged += 1
            self.worst = sorted([*self.worst, run], key=_badness, reverse=True)[: self._top]


class Comparison:
    """How the replay under the profile's settings differs from the one under the settings being tried."""

    def __init__(self, top: int) -> None:
        self.before = Summary(top=0)
        self.changed = 0
        self.most_changed: list[tuple[Run, Run]] = []
        self._top = top

    def add(self, before: Run, after: Run) -> None:
        self.before.add(before)
        if before.interventions != after.interventions or before.ledger.total != after.ledger.total:
            self.changed += 1
            self.most_changed = sorted([*self.most_changed, (before, after)], key=_change, reverse=True)[: self._top]


def _badness(run: Run) -> tuple[int, int, int]:
    severity = max((SEVERITY[loop.worst.action] for loop in run.loops), default=0)
    return run.ledger.total.wasted, severity, len(run.interventions)


def _change(pair: tuple[Run, Run]) -> int:
    return abs(pair[0].ledger.total.wasted - pair[1].ledger.total.wasted)
