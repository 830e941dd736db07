"""One agent's memory of its work. It grades each result; the detectors count the grades."""

from dataclasses import dataclass
from enum import Enum, auto

from .attempt import Attempt
from .events import Result
from .reading import Reading, read
from .recent import Recent
from .text import clip, denoise
from .waiting import PATIENT_SECONDS, WaitClock, declared_sleep

_LONGEST_BARE_SLEEP = 40


class Grade(Enum):
    PROGRESS = auto()
    """It learned something, or may have changed something."""
    COUNTER = auto()
    """Barely new: the same call gave the same text with other numbers, or the model printed its own words."""
    NEUTRAL = auto()
    STALE = auto()
    """A new question with a known answer, or a first look back."""
    REPEAT = auto()


@dataclass(slots=True)
class Sighting:
    """The latest result of a call."""

    reading: Reading
    times: int
    """How often in a row it was the same, with no change and no wait in between."""
    number: int
    wait_clock: float
    time: float | None
    sampling: bool
    """It is nothing but an id or a time, and not the one before."""


@dataclass(slots=True)
class Outcome:
    attempt: Attempt
    grade: Grade
    sighting: Sighting
    first_time: bool

    @property
    def reading(self) -> Reading:
        return self.sighting.reading


class Ledger:
    def __init__(self) -> None:
        self.clock = WaitClock()
        self.step = 0
        self.open_calls: Recent[str, Attempt] = Recent()
        self.idle_calls = 0
        # Results and reports are numbered, and these say which was the latest of its kind.
        self.number = self.last_progress = self.last_advance = self.last_change = 0
        self._last_compaction = 0
        self._sightings: Recent[int, Sighting] = Recent()
        self._gists: Recent[int, bool] = Recent()
        self._alike: Recent[int, float] = Recent(2048)

    def next_step(self) -> None:
        self.step += 1
        self.open_calls.clear()
        self.clock.next_step()

    def unchanged(self, attempt: Attempt) -> Sighting | None:
        """The call's latest result, if nothing since gives cause to expect another."""
        seen = self._sightings.get(attempt.key)
        if seen is None or seen.number < self.last_change or self._forgotten(seen):
            return None
        return None if self._waited(seen, attempt.call.time) else seen

    def add_compaction(self) -> None:
        # Only progress earns another rereading.
        if self.last_progress >= self._last_compaction:
            self.number += 1
            self._last_compaction = self.number

    def add_report(self, text: str) -> None:
        if not self._gists.put(hash(denoise(clip(text).lower())), True):
            self.number += 1
            self._book(Grade.PROGRESS)

    def add_result(self, attempt: Attempt, result: Result) -> Outcome:
        reading = read(attempt, result)
        clock_before = self.clock.seconds
        if not attempt.made_calls:
            self.clock.add_call(attempt, reading, result.time)
        novel = not self._gists.put(reading.gist, True)
        same = self.unchanged(attempt)
        seen = self._sightings.get(attempt.key)
        if seen and seen.reading.is_error and not reading.is_error:
            seen = None  # It has worked for the first time.
        waited = self._waited(seen, attempt.call.time) if seen else self.clock.waited_since(clock_before)
        if attempt.made_calls and (attempt.had_denial or not novel):
            grade = Grade.NEUTRAL  # A program is judged by the calls that it made.
        elif seen:
            grade = self._grade_again(seen, reading, novel, waited)
        else:
            grade = self._grade_new(attempt, reading, novel, waited)
        self.number += 1
        self._book(grade)
        if not (seen or reading.is_error or attempt.made_calls):
            self.last_change = self.number
        times = same.times + 1 if same and same.reading.exact == reading.exact else int(not waited)
        sampling = seen is not None and seen.reading.sample != reading.sample
        sighting = Sighting(reading, times, self.number, self.clock.seconds, result.time, sampling)
        self._sightings.put(attempt.key, sighting)
        return Outcome(attempt, grade, sighting, seen is None)

    def _grade_again(self, seen: Sighting, reading: Reading, novel: bool, waited: bool) -> Grade:
        if novel and not reading.is_error:
            only_numbers = seen.reading.skeleton == reading.skeleton and seen.number >= self.last_progress
            return Grade.COUNTER if only_numbers and not waited else Grade.PROGRESS
        if novel or waited or self._forgotten(seen):
            return Grade.NEUTRAL
        return Grade.STALE if seen.number < self.last_advance else Grade.REPEAT

    def _grade_new(self, attempt: Attempt, reading: Reading, novel: bool, waited: bool) -> Grade:
        if reading.fault:
            return Grade.PROGRESS if novel and not reading.is_error else Grade.NEUTRAL
        if plan := attempt.plan_statuses():
            same_words = same_but_numbers = hash((attempt.tool, plan))
            novel = novel and same_words not in self._alike  # The result may echo the new wording.
        else:
            same_words, same_but_numbers = (hash((key, reading.gist)) for key in attempt.likeness())
        twin = self._alike.put(same_words, self.clock.seconds)
        near = self._alike.put(same_but_numbers, self.clock.seconds)
        if novel or (reading.is_receipt and twin is None and not _only_sleeps(attempt)):
            return Grade.COUNTER if attempt.only_prints() else Grade.PROGRESS
        if waited or (near is not None and self.clock.waited_since(near)):
            return Grade.NEUTRAL
        return Grade.STALE if near is None else Grade.REPEAT

    def _book(self, grade: Grade) -> None:
        self.idle_calls += 1
        if grade in (Grade.PROGRESS, Grade.COUNTER):
            self.last_advance = self.last_change = self.number
        if grade is Grade.PROGRESS:
            self.last_progress, self.idle_calls = self.number, 0
            self.clock.on_progress()

    def _forgotten(self, seen: Sighting) -> bool:
        return seen.number < self._last_compaction

    def _waited(self, seen: Sighting, now: float | None) -> bool:
        gap = 0 if now is None or seen.time is None else now - seen.time
        patient = seen.reading.pending and gap >= PATIENT_SECONDS
        return patient or self.clock.waited_since(seen.wait_clock)


def _only_sleeps(attempt: Attempt) -> bool:
    return len(attempt.text) <= _LONGEST_BARE_SLEEP and declared_sleep(attempt) > 0
