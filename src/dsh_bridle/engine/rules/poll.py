"""Polls of something that is alive are spaced out, and waiting that brings nothing ends in time."""

from msgspec import Struct
from msgspec.structs import replace

from ..findings import Finding, LoopRule
from ..memory import Outcome
from ..messages import Grade, Loop, quoted
from ..observe.attempt import Attempt
from ..recent import Recent
from .base import Detector, Gauge

LONGEST_DELAY = 150
"""Times the first."""
ROOM_WHEN_MOVING = 4
STEPS_WITHOUT_WAITING = 40
_WARN_AT = 0.9


class _Subject(Struct):
    polled_at: float = 0
    stretch: float = 1


class Poll(Detector):
    name = LoopRule.POLL

    def start(self) -> None:
        self._subjects: Recent[str, _Subject] = Recent(256)
        self._told = False
        self.on_progress()

    def on_progress(self) -> None:
        self._patience, self._refusals = Gauge(_WARN_AT), Gauge()
        self._since = self._still_since = self._until = 0.0
        self._tool = self._refused = ""

    def on_call(self, attempt: Attempt) -> Finding | None:
        seen, subject = self.memory.unchanged(attempt), self._subjects.get(attempt.topic)
        if not (seen and subject and 0 < attempt.rules.repeat_threshold <= seen.times) or attempt.call.alive is False:
            return None
        delay = self.config.poll_delay_seconds * subject.stretch
        seconds = round(min(delay, delay - (self.memory.clock.time - subject.polled_at)), 3)
        if not seconds > 0:
            return None
        self._refused = quoted(attempt.tool)  # Unless its result shows that the caller waited.
        return replace(self.finding("deny", Loop.TOO_SOON, tool=self._refused, seconds=seconds), retry_after=seconds)

    def on_outcome(self, outcome: Outcome) -> Finding | None:
        attempt, times, now = outcome.attempt, outcome.sighting.times, self.memory.clock.time
        moved = outcome.evidence.moved and outcome.evidence.steady
        threshold, room = attempt.rules.repeat_threshold, ROOM_WHEN_MOVING if moved else 1
        if outcome.evidence.ended:
            self.on_progress()
        if attempt.hold:
            self._refused = ""
        if outcome.row.grade is Grade.WAITING and threshold:
            if not self._tool:
                self._since = now
            if moved or not self._tool:
                self._still_since = now
            self._until, self._tool = now, quoted(attempt.tool)
        subject = self._subjects.pop(attempt.topic, None)
        if not (outcome.evidence.poll and threshold):
            return None
        subject = subject if subject and outcome.row.grade is Grade.WAITING else _Subject()
        self._subjects.put(attempt.topic, subject)
        subject.polled_at = now
        if times > threshold:
            subject.stretch = min(subject.stretch * 2 ** (1 / room), LONGEST_DELAY)
        if times < threshold or self._told:
            return None
        self._told = True
        return self.finding("warn", Loop.SPACING, tool=quoted(attempt.tool))

    def on_step(self) -> Finding | None:
        refused, self._refused = self._refused, ""
        seconds = max(self._until - self._still_since, (self._until - self._since) / ROOM_WHEN_MOVING)
        if action := self._patience.fill_to(seconds / 60 / self.config.max_poll_minutes):
            return self.finding(action, Loop.LONG_WAIT, tool=self._tool, minutes=(self._until - self._since) / 60)
        if refused and (action := self._refusals.add(1 / STEPS_WITHOUT_WAITING)):
            return self.finding(action, Loop.NEVER_WAITS, tool=refused, steps=self._refusals.count)
        return None
