"""What each turn and each day cost, and the budgets that would fit them."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import ROUND_CEILING, Context
from itertools import accumulate
from math import ceil, inf

from msgspec import Struct

from .spend import Spend

HEADROOM = 1.5
_PERCENTILE = 0.99


class Turn(Struct, gc=False):
    """From one message of a person to the next, with the subagents."""

    number: int
    cost: float = 0
    peak: float = 0
    """The most that a budget had to allow: at any step, the cost so far and that of one more request."""
    healthy: bool = True
    in_window: bool = False


@dataclass(slots=True)
class _Day:
    """The requests of one day, in no order, packed since a history has many."""

    times: "array[float]" = field(default_factory=lambda: array("d"))
    costs: "array[float]" = field(default_factory=lambda: array("d"))
    expected: "array[float]" = field(default_factory=lambda: array("d"))
    """What a budget took the request to cost, before it was made."""
    turns: "array[int]" = field(default_factory=lambda: array("l"))
    prevented: bytearray = field(default_factory=bytearray)

    def in_order(self) -> list[int]:
        return sorted(range(len(self.times)), key=self.times.__getitem__)


@dataclass(frozen=True)
class Suggestion:
    key: str
    amount: float
    ended: int
    """The past turns that it would have ended, had nothing else ended them."""
    ended_healthy: int
    turns: int


class Spending:
    def __init__(self) -> None:
        self._turns: list[Turn] = []
        self._days: defaultdict[date, _Day] = defaultdict(_Day)

    def new_turn(self) -> Turn:
        self._turns.append(Turn(len(self._turns)))
        return self._turns[-1]

    def add(
        self, turn: Turn, on: date | None, time: float, cost: float, expected: float | None, prevented: bool
    ) -> None:
        """`expected` is None for a request that no budget holds back, such as a compaction."""
        turn.cost += cost
        if on:
            day = self._days[on]
            day.times.append(time)
            day.costs.append(cost)
            day.expected.append(-inf if expected is None else expected)
            day.turns.append(turn.number)
            day.prevented.append(prevented)

    def day_totals(self) -> "DayTotals":
        return DayTotals(self._days)

    def suggestions(self, by_day: dict[date | None, Spend]) -> Iterator[Suggestion]:
        turns = [turn for turn in self._turns if turn.in_window and turn.cost]
        healthy = [max(turn.cost, turn.peak) for turn in turns if turn.healthy]
        if not healthy:
            return
        per_turn = _budget_for(healthy)
        yield _suggestion("maxCostPerTurn", per_turn, [turn for turn in turns if turn.peak >= per_turn], turns)
        if days := [spend.cost - spend.wasted_cost for day, spend in by_day.items() if day]:
            per_day = max(_budget_for(days), per_turn)
            ended = {number for day in self._days.values() for number in _turns_past(day, per_day)}
            yield _suggestion("maxCostPerDay", per_day, [turn for turn in turns if turn.number in ended], turns)


class DayTotals:
    """What all conversations together had spent on a day, at any time of it."""

    def __init__(self, days: dict[date, _Day]) -> None:
        self._days = {}
        for name, day in days.items():
            made = [index for index in day.in_order() if not day.prevented[index]]
            totals = accumulate((day.costs[index] for index in made), initial=0.0)
            self._days[name] = array("d", (day.times[index] for index in made)), array("d", totals)

    def before(self, time: float) -> float:
        times, totals = self._days.get(date.fromtimestamp(time), ((), (0.0,)))
        return totals[bisect_left(times, time)]


def _budget_for(costs: list[float]) -> float:
    """Room above nearly all of them, rounded up to two digits."""
    usual = sorted(costs)[ceil(_PERCENTILE * len(costs)) - 1]
    return float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(f"{usual * HEADROOM:.9g}"))


def _turns_past(day: _Day, budget: float) -> Iterator[int]:
    """What a stop would have saved counts against its own turn alone, since the others would not have met it."""
    spent, past_own_stop = 0.0, defaultdict[int, float](float)
    for index in day.in_order():
        turn = day.turns[index]
        if spent + past_own_stop[turn] + day.expected[index] >= budget:
            yield turn
        if day.prevented[index]:
            past_own_stop[turn] += day.costs[index]
        else:
            spent += day.costs[index]


def _suggestion(key: str, amount: float, ended: list[Turn], turns: list[Turn]) -> Suggestion:
    return Suggestion(key, amount, len(ended), sum(turn.healthy for turn in ended), len(turns))
