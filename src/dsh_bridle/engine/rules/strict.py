"""The `strict` policy: plain counts since a person's latest message."""

from ..findings import Finding, LoopRule
from ..memory import Outcome
from ..messages import Loop, quoted
from ..observe.attempt import Attempt
from ..recent import Recent
from .base import Detector

_CALLS_KEPT = 4096


class StrictRepeat(Detector):
    name = LoopRule.REPEAT

    def start(self) -> None:
        self._times: Recent[str, int] = Recent(_CALLS_KEPT)

    def on_call(self, attempt: Attempt) -> Finding | None:
        times = self._times.get(attempt.key, 0)
        if 0 < attempt.rules.repeat_threshold <= times:
            return self.finding("deny", Loop.STRICT_REPEAT, tool=quoted(attempt.tool), times=times)
        self._times.put(attempt.key, times + 1)
        return None


class StrictFailure(Detector):
    name = LoopRule.FAILURE

    def start(self) -> None:
        self._failures: Recent[str, int] = Recent()

    def on_call(self, attempt: Attempt) -> Finding | None:
        failures = self._failures.get(attempt.tool, 0)
        if 0 < attempt.rules.consecutive_failure_threshold <= failures:
            return self.finding("deny", Loop.STRICT_PAUSED, tool=quoted(attempt.tool), times=failures)
        return None

    def on_outcome(self, outcome: Outcome) -> None:
        tool = outcome.attempt.tool
        self._failures.put(tool, self._failures.get(tool, 0) + 1 if outcome.reading.is_error else 0)
