"""The same call gives the same result, with no change and no wait in between."""

from ..findings import Finding, LoopRule
from ..memory import Outcome, Sighting
from ..messages import Loop, quoted
from ..observe.attempt import Attempt
from ..observe.reading import Fault
from .base import Detector

TRANSIENT_ROOM = 3
KEY_ROOM = 10


class Repeat(Detector):
    name = LoopRule.REPEAT

    def start(self) -> None:
        self._warned_at: int | None = None

    def on_call(self, attempt: Attempt) -> Finding | None:
        if not attempt.rules.repeat_threshold:
            return None
        seen = self.memory.unchanged(attempt)
        running = sum(other.key == attempt.key and not other.denied for other in self.memory.open_calls.values())
        times = running + (seen.times if seen and not (seen.poll or attempt.call.alive) else 0)
        if times < _allowed(attempt, seen):
            return None
        code = Loop.SAME_RESULT_ONCE if times == 1 else Loop.COPIES if running else Loop.SAME_RESULT
        return self.finding("deny", code, tool=quoted(attempt.tool), times=times)

    def on_outcome(self, outcome: Outcome) -> Finding | None:
        seen = outcome.sighting
        at_limit = seen.times > 1 and not seen.poll and seen.times == _allowed(outcome.attempt, seen)
        if not at_limit or self._warned_at == self.memory.last_advance:
            return None
        self._warned_at = self.memory.last_advance
        return self.finding("warn", Loop.SAME_RESULT, tool=quoted(outcome.attempt.tool), times=seen.times)


def _allowed(attempt: Attempt, latest: Sighting | None) -> int:
    if latest and (latest.varies or latest.fault is Fault.TRANSIENT):
        return attempt.rules.repeat_threshold * TRANSIENT_ROOM
    is_key = attempt.presses_a_key and not (latest and latest.fault)
    return attempt.rules.repeat_threshold * (KEY_ROOM if is_key else 1)
