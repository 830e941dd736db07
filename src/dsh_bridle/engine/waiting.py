"""Measures the time that an agent spends waiting. The model's own time and a tool's real work are not waiting."""

import re

from .attempt import Attempt
from .reading import Reading, Tone

_SHORTEST_WAIT = 0.9
_SECONDS_MORE_PER_WAIT = 0.05  # A wait that never ends has to slow down.
_WAITS = re.compile(r"sleep|(?<!a)wait|watch", re.IGNORECASE)
_SLEEP = re.compile(r"sleep\W{1,8}(?:s(?:econds)?\W{1,4})?(\d{1,9}(?:\.\d{1,9})?)([mh]\b)?", re.IGNORECASE)
_UNITS = {"": 1, "m": 60, "h": 3600}
_LONGEST_WAIT_CALL = 1000


class WaitClock:
    def __init__(self) -> None:
        self.seconds = 0.0
        self._waits = 0
        self._waited_in_step = False

    def add(self, seconds: float) -> None:
        self.seconds += max(0.0, seconds)
        self._waited_in_step |= seconds >= _SHORTEST_WAIT

    def add_call(self, attempt: Attempt, reading: Reading, ended: float | None) -> None:
        started = attempt.call.time
        if started is None or ended is None:
            self.add(declared_sleep(attempt))
        elif reading.tone is Tone.SILENT or reading.pending or _WAITS.search(_summary(attempt)):
            self.add(ended - started)

    def waited_since(self, seconds: float) -> bool:
        return self.seconds - seconds >= max(_SHORTEST_WAIT, self._waits * _SECONDS_MORE_PER_WAIT)

    def next_step(self) -> None:
        self._waits += self._waited_in_step
        self._waited_in_step = False

    def on_progress(self) -> None:
        self._waits = 0


def declared_sleep(attempt: Attempt) -> float:
    return sum(float(amount) * _UNITS[unit.lower()] for amount, unit in _SLEEP.findall(_summary(attempt)))


def _summary(attempt: Attempt) -> str:
    return f"{attempt.tool} {attempt.text[:_LONGEST_WAIT_CALL]}"
