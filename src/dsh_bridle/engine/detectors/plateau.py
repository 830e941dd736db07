"""Edit follows edit in the same places, and a check still says the same."""

import re
from dataclasses import dataclass

from ..findings import Finding
from ..ledger import Outcome
from ..recent import Recent
from ..text import quoted
from .base import Detector, Gauge

ROUNDS_IF_FAILING = 20
ROUNDS_OTHERWISE = 40

_FILE_NAME = re.compile(r"(?<![\w-])[\w-]++\.[a-z]{1,5}\b")
_WHERE_TARGETS_ARE_NAMED = 200
_ADVICE = "These edits are not reaching the cause. Check your assumptions, or tell the user where you are stuck."


@dataclass(slots=True)
class _Check:
    result: int
    edits: int
    places: int
    gauge: Gauge


class Plateau(Detector):
    name = "plateau"

    def start(self) -> None:
        self._checks: Recent[int, _Check] = Recent(256)
        self._known_places: Recent[str, bool] = Recent()
        self._edits = self._places = 0
        self._finding: Finding | None = None

    def on_outcome(self, outcome: Outcome) -> None:
        attempt, reading = outcome.attempt, outcome.reading
        if outcome.first_time and not reading.fault and (reading.is_receipt or "\\n" in attempt.text):
            self._count_edit(attempt.arguments)
        failing = reading.fault or reading.complains
        if not failing and (reading.is_receipt or reading.passes or reading.pending):
            self._checks.pop(attempt.key, None)
            return
        check = self._checks.get(attempt.key)
        if check is None or check.result != reading.exact:
            check = _Check(reading.exact, self._edits, self._places, Gauge())
        elif check.edits != self._edits and check.places == self._places:
            check.gauge.add(attempt.rules.idle_weight / (ROUNDS_IF_FAILING if failing else ROUNDS_OTHERWISE))
            if action := check.gauge.action():
                reason = (
                    f"{quoted(attempt.tool)} has repeated the same result through {check.gauge.count} rounds of edits."
                )
                self._finding = self.finding(action, reason, _ADVICE)
        check.edits, check.places = self._edits, self._places
        self._checks.put(attempt.key, check)

    def on_step(self) -> Finding | None:
        finding, self._finding = self._finding, None
        return finding

    def _count_edit(self, arguments: object) -> None:
        self._edits += 1
        for name, value in arguments.items() if isinstance(arguments, dict) else ():
            if isinstance(value, str):
                first_line = value[:_WHERE_TARGETS_ARE_NAMED].partition("\n")[0]
                for place in [first_line] if str(name).lower().endswith("path") else _FILE_NAME.findall(first_line):
                    self._places += not self._known_places.put(place, True)
