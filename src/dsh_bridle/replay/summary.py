"""Adds up any number of runs, and keeps those that will be shown."""

from bisect import insort
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..dsh.logs.items import Action
from .runs import Mark, Run, tally
from .selection import ORDERS, Family, families, severity
from .spend import Ledger, Spend
from .trial import Trial
from .turns import Suggestion
from .words import Words

_PROBLEMS_KEPT = 50


@dataclass(frozen=True)
class Listing:
    """Which runs a table has. With no `order` given, it has only those in which the governor stepped in."""

    order: str | None
    most: int | None


class Summary:
    def __init__(self, listing: Listing, timelines: int = 0) -> None:
        self.runs = self.blank = self.flagged = self.wasteful = self.listable = self.copies = 0
        self._ids: set[str] = set()
        self.ledger = Ledger()
        self.by_project: defaultdict[str, Spend] = defaultdict(Spend)
        self.enforced: Counter[Action] = Counter()
        self.estimated: Counter[Action] = Counter()
        self.listed: list[Family] = []
        self.worst: list[Run] = []
        """The runs that get a timeline."""
        self.listing, self._timelines = listing, timelines

    def add(self, tree: list[Run]) -> None:
        for run in tree:
            self._count(run)
        for family in families(tree):
            if self.listing.order or family.severity or family.spend.is_affected:
                self.listable += 1
                insort(self.listed, family, key=ORDERS[self.listing.order or "wasted"])
                if self.listing.most:
                    del self.listed[self.listing.most :]

    def _count(self, run: Run) -> None:
        self.runs += 1
        if run.log.time:  # The host's ids are unique, and another harness's need not be.
            self.copies += run.log.id in self._ids
            self._ids.add(run.log.id)
        self.blank += not (run.window.calls or run.window.by_model)
        self.ledger.add(run.window)
        self.by_project[run.log.cwd].add(run.window.total)
        self.wasteful += run.window.total.has_waste
        if run.episodes:
            self.flagged += 1
            self.enforced += tally(run.marks, real=True)
            self.estimated += tally(run.marks, real=False)
            if self._timelines:
                insort(self.worst, run, key=_badness)
                if len(self.worst) > self._timelines:
                    self.worst.pop().drop_excerpts()


@dataclass
class Outcome:
    """What one set of settings does to a run, or to all of them."""

    actions: Counter[Action] = field(default_factory=Counter)
    spend: Spend = field(default_factory=Spend)
    first: Mark | None = None

    def add(self, other: "Outcome") -> None:
        self.actions += other.actions
        self.spend.add(other.spend)


@dataclass(frozen=True)
class Change:
    id: str
    title: str
    project: str
    time: float | None
    before: Outcome
    after: Outcome


class Comparison:
    """How the replay under the profile's settings differs from the one under the settings being tried."""

    def __init__(self) -> None:
        self.before, self.after = Outcome(), Outcome()
        self._changes: list[Change] = []

    def add(self, before: Run, after: Run) -> None:
        old, new = ([mark for mark in run.found if mark.in_window] for run in (before, after))
        was, now = _outcome(before, old), _outcome(after, new)
        self.before.add(was)
        self.after.add(now)
        if _places(old) != _places(new) or was.spend.tokens_after_stop != now.spend.tokens_after_stop:
            self._changes.append(Change(after.log.id, after.title, after.log.cwd, after.last_time, was, now))

    @property
    def changes(self) -> list[Change]:
        """The largest first."""
        return sorted(self._changes, key=_size, reverse=True)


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
    """All that the table, the page and the summary in JSON show."""

    summary: Summary
    comparison: Comparison | None
    budgets: list[Suggestion]
    unpriced: list[str]
    """The models that are counted at the fallback price."""
    problems: Problems
    trial: Trial
    since: float | None
    filters: str

    @property
    def words(self) -> Words:
        return self.trial.words


def _badness(run: Run) -> tuple[float, ...]:
    return -run.window.total.wasted_cost, -run.window.total.wasted_tokens, -severity(run), -len(run.marks)


def _outcome(run: Run, marks: list[Mark]) -> Outcome:
    return Outcome(tally(marks), run.window.total, next(iter(marks), None))


def _places(marks: list[Mark]) -> list[tuple[int, str, str]]:
    return [(mark.call, mark.action, mark.rule) for mark in marks]


def _size(change: Change) -> tuple[float, ...]:
    before, after = change.before, change.after
    stops = abs(before.actions["stop"] - after.actions["stop"])
    return stops, abs(before.spend.cost_after_stop - after.spend.cost_after_stop)
