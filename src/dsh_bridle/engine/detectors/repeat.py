"""The same call gives the same result, with no change and no wait in between."""

from ..attempt import Attempt
from ..findings import Finding
from ..ledger import Outcome, Sighting
from ..reading import Fault
from ..text import quoted
from .base import Detector

TRANSIENT_ROOM = 3
ADVICE = (
    "Use the result that you have, or try something different. "
    "If you are polling, wait between checks (such as `sleep 30`), and longer each time."
)


class Repeat(Detector):
    name = "repeat"

    def start(self) -> None:
        self._warned_at = -1

    def on_call(self, attempt: Attempt) -> Finding | None:
        if not attempt.rules.repeat_threshold:
            return None
        seen = self.ledger.unchanged(attempt)
        running = sum(other.key == attempt.key and not other.denied for other in self.ledger.open_calls.values())
        times = running + (seen.times if seen else 0)
        if times < _allowed(attempt, seen):
            return None
        if running:
            return self.finding(
                "deny", f"{quoted(attempt.tool)} was called {times} times with the same arguments.", ADVICE
            )
        return self.finding("deny", _reason(attempt, times), ADVICE)

    def on_outcome(self, outcome: Outcome) -> Finding | None:
        times = outcome.sighting.times
        at_limit = times > 1 and times == _allowed(outcome.attempt, outcome.sighting)
        if not at_limit or self._warned_at == self.ledger.last_advance:
            return None
        self._warned_at = self.ledger.last_advance
        return self.finding("warn", _reason(outcome.attempt, times), ADVICE)


def _allowed(attempt: Attempt, latest: Sighting | None) -> int:
    may_differ = latest is not None and (latest.sampling or latest.reading.fault is Fault.TRANSIENT)
    return attempt.rules.repeat_threshold * (TRANSIENT_ROOM if may_differ else 1)


def _reason(attempt: Attempt, times: int) -> str:
    often = "once" if times == 1 else f"{times} times"
    return (
        f"{quoted(attempt.tool)} repeated the same result for the same arguments {often}, with no progress in between."
    )
