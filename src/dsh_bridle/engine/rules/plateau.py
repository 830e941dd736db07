"""Edit follows edit, and a check still says the same, or fails in ways that it has failed before."""

from msgspec import Struct
from msgspec.structs import replace

from ..findings import Finding, LoopRule, gravest
from ..memory import Outcome
from ..messages import Grade, Loop, quoted
from ..observe.likeness import places_of
from ..observe.novelty import News
from ..recent import Recent
from .base import Detector, Gauge

ROUNDS_IF_FAILING = 20
ROUNDS_OF_KNOWN_FAILURES = 40
ROUNDS_OTHERWISE = 140
_FAILURES_KEPT = 4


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
        self._at_failure = self._edits, self._places
        self._edited: tuple[str, ...] = ()
        self._failures: Recent[str, bool] = Recent(_FAILURES_KEPT)
        self._relapses = Gauge()
        self._finding: Finding | None = None

    def on_outcome(self, outcome: Outcome) -> None:
        attempt, reading = outcome.attempt, outcome.reading
        if outcome.is_edit:
            self._edits += 1
            self._edited = tuple(places_of(attempt))
            self._places += sum(not self._known_places.put(place, True) for place in self._edited)
        check, result = self._checks.get(attempt.key), (outcome.sighting.status, outcome.sighting.exact)
        if outcome.row.grade is not Grade.WAITING and reading.is_command:
            self._count_relapse(outcome, check)
        if check is None or check.result != result or outcome.row.grade is Grade.WAITING:
            check = _Check(result, self._edits, self._places, Gauge())
        elif check.edits != self._edits and check.places == self._places:
            rounds = ROUNDS_IF_FAILING if reading.failed or reading.says_no or reading.complains else ROUNDS_OTHERWISE
            if action := check.gauge.add(attempt.rules.idle_weight / rounds):
                finding = self.finding(action, Loop.PLATEAU, tool=quoted(attempt.tool), rounds=check.gauge.count)
                self._finding = gravest(replace(finding, calls=(attempt.looped(check.gauge.count + 1),)), self._finding)
        check.edits, check.places = self._edits, self._places
        self._checks.put(attempt.key, check)

    def on_step(self) -> Finding | None:
        finding, self._finding = self._finding, None
        return finding

    def _count_relapse(self, outcome: Outcome, earlier: _Check | None) -> None:
        """For what no single check shows: two failures in turn, one that moves down a file, or ever-new scripts."""
        attempt, reading = outcome.attempt, outcome.reading
        if outcome.evidence.news is News.WORDS or not (reading.failed or reading.complains):
            if reading.text or earlier:  # A new command that prints nothing is an edit, and no check that passes.
                self._relapses = Gauge()
            return
        (edits, places), self._at_failure = self._at_failure, (self._edits, self._places)
        if not self._failures.put(reading.failure, True):
            self._relapses = Gauge()
            return
        runs_its_edit = earlier is None and any(path.endswith(tuple(places_of(attempt))) for path in self._edited)
        is_round = edits != self._edits and (places == self._places or runs_its_edit)
        if is_round and (action := self._relapses.add(attempt.rules.idle_weight / ROUNDS_OF_KNOWN_FAILURES)):
            finding = self.finding(action, Loop.RELAPSE, tool=quoted(attempt.tool), rounds=self._relapses.count)
            self._finding = gravest(self._finding, finding)
