"""Step after step learns nothing and changes nothing, in whatever order the calls come."""

from ..findings import Finding, LoopRule
from ..memory import Outcome
from ..messages import Grade, Loop, Why, quoted
from ..progress import Row
from ..recent import Recent
from ..tools import idle_weight
from .base import Detector, Gauge
from .repeat import KEY_ROOM

STEPS_ALLOWED = {Grade.REPEAT: 12, Grade.STALE: 24, Grade.EMPTY: 36, Grade.UNCLEAR: 140}
_TOOLS_NAMED = 3


class Stall(Detector):
    name = LoopRule.STALL

    def start(self) -> None:
        self._tools: Recent[str, None] = Recent(_TOOLS_NAMED)
        self.on_progress()

    def on_progress(self) -> None:
        self._gauge = Gauge()
        self._tools.clear()
        self._share, self._code = 0.0, Loop.STALLED

    def on_report(self, row: Row) -> None:
        self._count(row, idle_weight(self.config.repeat_threshold))

    def on_outcome(self, outcome: Outcome) -> None:
        attempt, row = outcome.attempt, outcome.row
        if row.grade in STEPS_ALLOWED:
            is_key = row.grade is not Grade.UNCLEAR and attempt.presses_a_key
            self._count(row, attempt.rules.idle_weight / (KEY_ROOM if is_key else 1))
            self._tools.put(attempt.tool, None)

    def on_step(self) -> Finding | None:
        share, self._share = self._share, 0.0
        if share and (action := self._gauge.add(share)):
            return self.finding(action, self._code, steps=self._gauge.count, tools=", ".join(map(quoted, self._tools)))
        return None

    def _count(self, row: Row, weight: float) -> None:
        """A step counts as its worst outcome does."""
        if row.grade in STEPS_ALLOWED and (share := weight / STEPS_ALLOWED[row.grade]) > self._share:
            self._share = share
            self._code = (
                Loop.CHATTER
                if row.why is Why.CHATTER
                else Loop.ONE_ANSWER
                if row.grade is Grade.UNCLEAR
                else Loop.STALLED
            )
