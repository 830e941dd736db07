"""One kind of failure keeps coming back, however the calls vary."""

from msgspec import Struct, field

from ..findings import Finding, LoopRule, gravest
from ..memory import Outcome
from ..messages import Loop, quoted
from ..observe.attempt import Attempt
from ..observe.reading import Fault
from ..recent import Recent
from .base import Detector, Gauge
from .repeat import TRANSIENT_ROOM

STEPS_ALLOWED = {Fault.GENERAL: 8, Fault.SPECIFIC: 12, Fault.TRANSIENT: 16}
STEPS_OF_ANY_ERRORS = 24
ROOM_WHEN_WAITING = 4

_ANY_ERROR, _ANY_TRANSIENT = "any error", "any transient failure"
_KEPT = 64


class _Streak(Struct):
    """A tool's errors in a row. Those of one step count once."""

    steps: int = 0
    weight: float = 0
    latest_step: int | None = None
    calls: Recent[str, None] = field(default_factory=lambda: Recent(_KEPT))


class Failure(Detector):
    name = LoopRule.FAILURE

    def start(self) -> None:
        self._streaks: Recent[str, _Streak] = Recent(_KEPT)
        self._gauges: Recent[str, Gauge] = Recent(_KEPT)
        self._shares: Recent[str, tuple[float, str]] = Recent(_KEPT)
        self._wait_clock = 0.0

    def on_progress(self) -> None:
        for counts in (self._streaks, self._gauges, self._shares):
            counts.clear()
        self._wait_clock = self.memory.clock.named_seconds

    def on_call(self, attempt: Attempt) -> Finding | None:
        streak = self._streaks.get(attempt.tool)
        if streak is None or not 0 < attempt.rules.consecutive_failure_threshold <= round(streak.weight, 6):
            return None
        seen = self.memory.unchanged(attempt)
        if attempt.key not in streak.calls or seen is None or seen.varies:
            return None  # A trial.
        return self.finding("deny", Loop.PAUSED, tool=quoted(attempt.tool), times=streak.steps)

    def on_outcome(self, outcome: Outcome) -> None:
        attempt, reading, weight = outcome.attempt, outcome.reading, outcome.attempt.rules.failure_weight
        if outcome.evidence.acts and not reading.failed:
            self.on_progress()  # It may have been the mend, and the stall rule bounds such calls.
        if not reading.is_error:
            self._streaks.pop(attempt.tool, None)
        if reading.fault is None or not weight or attempt.had_denial:
            return
        clock, transient = self.memory.clock, reading.fault is Fault.TRANSIENT
        if clock.is_a_wait(clock.named_seconds - self._wait_clock):
            weight /= ROOM_WHEN_WAITING
        self._wait_clock = clock.named_seconds
        kind = _ANY_TRANSIENT if transient else reading.fault_kind
        self._shares.put(kind, (weight / STEPS_ALLOWED[reading.fault], attempt.tool))
        self._shares.put(_ANY_ERROR, (weight / STEPS_OF_ANY_ERRORS, attempt.tool))
        if reading.is_error:
            self._extend_streak(attempt, transient)

    def on_step(self) -> Finding | None:
        finding = None
        while self._shares:
            kind, (share, tool) = self._shares.popitem(last=False)
            self._gauges.put(kind, gauge := self._gauges.get(kind) or Gauge())
            if action := gauge.add(share):
                code = Loop.ANY_FAILURE if kind == _ANY_ERROR else Loop.SAME_FAILURE
                finding = gravest(finding, self.finding(action, code, steps=gauge.count, tool=quoted(tool)))
        return finding

    def _extend_streak(self, attempt: Attempt, transient: bool) -> None:
        self._streaks.put(attempt.tool, streak := self._streaks.get(attempt.tool) or _Streak())
        streak.calls.put(attempt.key, None)
        if streak.latest_step != self.memory.step:
            streak.latest_step = self.memory.step
            streak.steps += 1
            streak.weight += 1 / TRANSIENT_ROOM if transient else 1
