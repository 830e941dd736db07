"""Measures the time that an agent spends waiting. The model's own time and a tool's real work are not waiting."""

import re
from math import isclose

from .attempt import Attempt
from .reading import Fault, Reading, Tone

_SHORTEST_WAIT = 0.9
_SECONDS_MORE_PER_WAIT = 0.05  # A wait that never ends has to slow down.
_SHORTEST_PAUSE_IN_A_PROGRAM = 0.25
PATIENT_SECONDS = 20
_WAITS = re.compile(r"sleep|(?<!a)(?:wait|watch|pause|delay)(?!\w*[/\\])", re.IGNORECASE)  # But not as a folder.
_POLLS = re.compile(r"poll|stat(?:us|e)|event|listen|receive", re.IGNORECASE)
_TIME_LIMIT = re.compile(r"(?:timeout|duration|seconds|ping)\D{1,12}(\d{1,9})", re.IGNORECASE)
_SLEEP = re.compile(r"sleep\W{1,8}(?:s(?:econds)?\W{1,4})?(\d{1,9}(?:\.\d{1,9})?)([mh]\b)?", re.IGNORECASE)
_UNITS = {"": 1, "m": 60, "h": 3600}
_LONGEST_WAIT_CALL = 1000


class WaitClock:
    def __init__(self) -> None:
        self.seconds = 0.0
        self._waits = 0
        self._waited_in_step = self._job_is_pending = False

    def add(self, seconds: float) -> None:
        self.seconds += max(0.0, seconds)
        self._waited_in_step |= seconds >= _SHORTEST_WAIT

    def add_call(self, attempt: Attempt, reading: Reading, ended: float | None) -> None:
        started = attempt.call.time
        if started is None or ended is None:
            self.add(declared_sleep(attempt))
        elif (self._job_is_pending and reading.tone is Tone.SILENT) or _only_waited(attempt, reading, ended - started):
            self.add(ended - started)
        self._job_is_pending = reading.pending

    def add_pause_in_program(self, seconds: float) -> None:
        """A program's polls cost no tokens, so a short pause is patience enough."""
        self.add(max(seconds, 1) if seconds >= _SHORTEST_PAUSE_IN_A_PROGRAM else seconds)

    def waited_since(self, seconds: float) -> bool:
        return self.seconds - seconds >= max(_SHORTEST_WAIT, self._waits * _SECONDS_MORE_PER_WAIT)

    def next_step(self) -> None:
        self._waits += self._waited_in_step
        self._waited_in_step = False

    def on_progress(self) -> None:
        self._waits = 0


def declared_sleep(attempt: Attempt) -> float:
    return sum(float(amount) * _UNITS[unit.lower()] for amount, unit in _SLEEP.findall(_summary(attempt)))


def _only_waited(attempt: Attempt, reading: Reading, seconds: float) -> bool:
    summary = _summary(attempt)
    if reading.pending or _WAITS.search(summary):
        return True
    if reading.passes or reading.complains or reading.is_error or reading.fault is Fault.TRANSIENT:
        return False
    if seconds >= PATIENT_SECONDS and (reading.tone is Tone.SILENT or _POLLS.search(summary)):
        return True
    # It ran for as long as it asked to, in seconds or milliseconds.
    named = [int(number) / per_second for number in _TIME_LIMIT.findall(summary) for per_second in (1, 1000)]
    return any(isclose(seconds, length, rel_tol=0.25) for length in named)


def _summary(attempt: Attempt) -> str:
    return f"{attempt.tool} {attempt.text[:_LONGEST_WAIT_CALL]}"
