"""One kind of failure keeps coming back, however the calls vary."""

from dataclasses import dataclass, field

from ..attempt import Attempt
from ..findings import Finding
from ..ledger import Outcome
from ..reading import Fault
from ..recent import Recent
from ..text import quoted
from .base import Detector, Gauge
from .repeat import TRANSIENT_ROOM

STEPS_ALLOWED = {Fault.GENERAL: 8, Fault.SPECIFIC: 12, Fault.TRANSIENT: 16}
STEPS_OF_ANY_ERRORS = 24
ROOM_WHEN_WAITING = 4

_ANY_ERROR, _ANY_TRANSIENT = 0, 1
_ADVICE = "Read the error and mend its cause, use another tool, or tell the user what blocks you."


@dataclass(slots=True)
class _Streak:
    """A tool's structured failures in a row. Those of one step count once."""

    steps: int = 0
    weight: float = 0
    latest_step: int = -1
    calls: Recent[int, None] = field(default_factory=lambda: Recent(64))


class Failure(Detector):
    name = "failure"

    def start(self) -> None:
        self._streaks: Recent[str, _Streak] = Recent(64)
        self._gauges: Recent[int, Gauge] = Recent(64)
        self._shares: Recent[int, tuple[float, str]] = Recent(64)
        self._progress = self.ledger.last_progress
        self._wait_clock = self.ledger.clock.seconds

    def on_call(self, attempt: Attempt) -> Finding | None:
        streak = self._streaks.get(attempt.tool)
        if streak is None or round(streak.weight, 6) < attempt.rules.consecutive_failure_threshold:
            return None
        if attempt.key not in streak.calls or self.ledger.unchanged(attempt) is None:
            return None  # A trial.
        reason = f"{quoted(attempt.tool)} is paused: it failed {streak.steps} times in a row, also on this very call."
        return self.finding("deny", reason, f"A different call may still run. {_ADVICE}")

    def on_outcome(self, outcome: Outcome) -> None:
        attempt, reading = outcome.attempt, outcome.reading
        if self._progress != self.ledger.last_progress:
            self.start()
        if not reading.is_error:
            self._streaks.pop(attempt.tool, None)
        if reading.fault is None or not attempt.rules.failure_weight or attempt.had_denial:
            return
        transient = reading.fault is Fault.TRANSIENT
        weight = attempt.rules.failure_weight
        if self.ledger.clock.waited_since(self._wait_clock):
            weight /= ROOM_WHEN_WAITING
        self._wait_clock = self.ledger.clock.seconds
        kind = _ANY_TRANSIENT if transient else reading.fault_kind
        self._shares.put(kind, (weight / STEPS_ALLOWED[reading.fault], attempt.tool))
        if reading.is_error:
            self._shares.put(_ANY_ERROR, (weight / STEPS_OF_ANY_ERRORS, attempt.tool))
            self._extend_streak(attempt, transient)

    def on_step(self) -> Finding | None:
        if self._progress != self.ledger.last_progress:
            self.start()
        finding = None
        while self._shares:
            kind, (share, tool) = self._shares.popitem(last=False)
            self._gauges.put(kind, gauge := self._gauges.get(kind) or Gauge())
            gauge.add(share)
            if (action := gauge.action()) and (finding is None or action == "wrap_up"):
                what = "Errors have" if kind == _ANY_ERROR else "The same kind of failure has"
                reason = f"{what} come back in {gauge.count} steps with no progress, last from {quoted(tool)}."
                finding = self.finding(action, reason, _ADVICE)
        return finding

    def _extend_streak(self, attempt: Attempt, transient: bool) -> None:
        self._streaks.put(attempt.tool, streak := self._streaks.get(attempt.tool) or _Streak())
        streak.calls.put(attempt.key, None)
        if streak.latest_step != self.ledger.step:
            streak.latest_step = self.ledger.step
            streak.steps += 1
            streak.weight += 1 / TRANSIENT_ROOM if transient else 1
