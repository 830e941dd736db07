"""Edit follows edit in the same places, and a check still says the same."""

from msgspec import Struct
from msgspec.structs import replace

from ..findings import Finding, LoopRule
from ..memory import Outcome
from ..messages import Grade, Loop, quoted
from ..observe.likeness import places_of
from ..recent import Recent
from .base import Detector, Gauge

ROUNDS_IF_FAILING = 20
ROUNDS_OTHERWISE = 140


class _Check(Struct):
    result: tuple[str, int]
    edits: int
    places: int
    gauge: Gauge


class Plateau(Detector):
    name = LoopRule.PLATEAU

    def start(self) -> None:
        self._checks: Recent[str, _Check] = Recent(256)
        self._known_places: Recent[str, bool] = Recent()
        self._edits = self._places = 0
        self._finding: Finding | None = None

    def on_outcome(self, outcome: Outcome) -> None:
        attempt, reading = outcome.attempt, outcome.reading
        if outcome.is_edit:
            self._edits += 1
            self._places += sum(not self._known_places.put(place, True) for place in places_of(attempt))
        check, result = self._checks.get(attempt.key), (outcome.sighting.status, outcome.sighting.exact)
        if check is None or check.result != result or outcome.row.grade is Grade.WAITING:
            check = _Check(result, self._edits, self._places, Gauge())
        elif check.edits != self._edits and check.places == self._places:
            rounds = ROUNDS_IF_FAILING if reading.failed or reading.says_no or reading.complains else ROUNDS_OTHERWISE
            if action := check.gauge.add(attempt.rules.idle_weight / rounds):
                finding = self.finding(action, Loop.PLATEAU, tool=quoted(attempt.tool), rounds=check.gauge.count)
                self._finding = replace(finding, calls=(attempt.looped(check.gauge.count + 1),))
        check.edits, check.places = self._edits, self._places
        self._checks.put(attempt.key, check)

    def on_step(self) -> Finding | None:
        finding, self._finding = self._finding, None
        return finding
