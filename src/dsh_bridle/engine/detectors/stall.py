"""Step after step learns nothing and changes nothing, in whatever order the calls come."""

from ..findings import Finding
from ..ledger import Grade, Outcome
from ..recent import Recent
from ..text import quoted
from .base import Detector, Gauge
from .repeat import ADVICE

STEPS_ALLOWED = {Grade.REPEAT: 12, Grade.STALE: 36, Grade.COUNTER: 120}


class Stall(Detector):
    name = "stall"

    def start(self) -> None:
        self._gauge = Gauge()
        self._tools: Recent[str, None] = Recent(3)
        self._share = 0.0
        self._progress = self.ledger.last_progress

    def on_outcome(self, outcome: Outcome) -> None:
        if outcome.grade in STEPS_ALLOWED:
            share = outcome.attempt.rules.idle_weight / STEPS_ALLOWED[outcome.grade]
            self._share = max(self._share, share)
            self._tools.put(outcome.attempt.tool, None)

    def on_step(self) -> Finding | None:
        if self._progress != self.ledger.last_progress:
            self.start()
        share, self._share = self._share, 0.0
        if not share:
            return None
        self._gauge.add(share)
        if action := self._gauge.action():
            tools = ", ".join(map(quoted, self._tools))
            reason = f"{self._gauge.count} steps have repeated earlier work ({tools}) and brought nothing new."
            return self.finding(action, reason, ADVICE)
        return None
