"""Turns that no person started follow each other and achieve nothing."""

from ..findings import Finding, LoopRule
from ..messages import Loop
from ..observe.attempt import Attempt
from ..progress import Row
from ..tools import idle_weight
from .base import Detector, Gauge

IDLE_TURNS = 6


class Turns(Detector):
    name = LoopRule.TURNS
    _weight: float | None
    """The least of this turn's calls, if it made any."""

    def start(self) -> None:
        self._gauge = Gauge()
        self._finding: Finding | None = None
        self._heard_report = False
        self._begin_turn(expected=True)

    def on_report(self, row: Row) -> None:
        self._heard_report = True

    def on_turn(self, said_much: bool) -> None:
        memory, made_calls = self.memory, self._weight is not None
        weight = idle_weight(self.config.repeat_threshold) if self._weight is None else self._weight
        went_on = max(memory.last_advance, memory.last_wait) > self._number or memory.clock.waited_since(
            self._wait_clock
        )
        if went_on or (said_much and not made_calls):
            self._gauge = Gauge()
        elif weight and (made_calls or not self._expected) and (action := self._gauge.add(weight / IDLE_TURNS)):
            self._finding = self.finding(action, Loop.IDLE_TURNS, turns=self._gauge.count)
        self._begin_turn(expected=self._heard_report)

    def on_step(self) -> Finding | None:
        finding, self._finding, self._heard_report = self._finding, None, False
        return finding

    def on_call(self, attempt: Attempt) -> None:
        weight = attempt.rules.idle_weight
        self._weight = weight if self._weight is None else min(self._weight, weight)

    def _begin_turn(self, *, expected: bool) -> None:
        self._expected = expected  # Taking note of a report needs no progress.
        self._number, self._wait_clock = self.memory.number, self.memory.clock.seconds
        self._weight = None
