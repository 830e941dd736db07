"""The `strict` policy: plain counts since a person's latest message."""

from ..attempt import Attempt
from ..findings import Finding
from ..ledger import Outcome
from ..recent import Recent
from ..text import quoted
from .base import Detector

_ADVICE = "Try something different, or tell the user what blocks you."


class StrictRepeat(Detector):
    name = "repeat"

    def start(self) -> None:
        self._times: Recent[int, int] = Recent(4096)

    def on_call(self, attempt: Attempt) -> Finding | None:
        times = self._times.get(attempt.key, 0)
        if 0 < attempt.rules.repeat_threshold <= times:
            reason = f"{quoted(attempt.tool)} was repeated with the same arguments, and the limit is {times}."
            return self.finding("deny", reason, _ADVICE)
        self._times.put(attempt.key, times + 1)
        return None


class StrictFailure(Detector):
    name = "failure"

    def start(self) -> None:
        self._failures: Recent[str, int] = Recent()

    def on_call(self, attempt: Attempt) -> Finding | None:
        failures = self._failures.get(attempt.tool, 0)
        if 0 < attempt.rules.consecutive_failure_threshold <= failures:
            reason = f"{quoted(attempt.tool)} is paused: it failed {failures} times in a row."
            return self.finding("deny", reason, _ADVICE)
        return None

    def on_outcome(self, outcome: Outcome) -> None:
        tool = outcome.attempt.tool
        self._failures.put(tool, self._failures.get(tool, 0) + 1 if outcome.reading.is_error else 0)
