"""Measures waiting that was asked for and took place. The model's latency and a tool's work are not waiting."""

import re
from math import isclose

from ..patterns import lazy
from . import cues
from .attempt import Attempt
from .reading import Reading

_SHORTEST_WAIT = 0.9
_SECONDS_MORE_PER_WAIT = 0.05  # A wait that never ends has to slow down, until it is patient.
PATIENT_SECONDS = 20
_BLOCKING_SECONDS = 4
_SILENT_SECONDS = 10
_SHORTEST_PAUSE_IN_A_PROGRAM = 0.25

_ASKED = lazy(
    r"""(sleep|timeout|wait|delay|duration|seconds|ping|"time)(?:_?(?:m?s|sec(?:ond)?s?))?
    (?:"?[:=(]\ ?"?|\ )(?:\w{1,20},\ ?|[-/]\w{1,12}\ )?     # up to the value, as in `setTimeout(done, ` or `ping -n `
    (\d{1,9}(?:\.\d{1,9})?)([smh]?)(?![\w/]|\.\w)""",
    re.VERBOSE,
)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
_WHERE_WAITS_ARE_NAMED = 4000


class WaitClock:
    def __init__(self) -> None:
        self.seconds = 0.0
        """How long the agent has waited."""
        self._now: float | None = None
        self._gap = self._held = self._idle_since = 0.0
        self._waits = 0
        self._waited_in_step = self._model_runs = False

    @property
    def time(self) -> float:
        """Where events have no times, only waits and holds make it pass."""
        return self.seconds + self._held if self._now is None else self._now

    def tick(self, now: float | None) -> None:
        self._gap = 0 if now is None or self._now is None or self._model_runs else now - self._now
        self._model_runs = False
        if self._now is None and now is not None:
            self._idle_since = now
        self._now = now

    def add_gap(self) -> None:
        """The agent was idle until this event."""
        self._add(self._gap)

    def add_pause(self, program: Attempt | None, *, before_poll: bool) -> None:
        """For the time that led up to a call."""
        pause = 0 if self._now is None else self._now - self._idle_since
        self._idle_since = self.time
        if before_poll and pause >= PATIENT_SECONDS:
            self._add(pause)
        elif program and pause >= _SHORTEST_PAUSE_IN_A_PROGRAM and (before_poll or _asked_wait(program, pause)):
            self._add(max(pause, 1))  # A program's polls cost no tokens, so a short pause is patience enough.

    def add_call(self, reading: Reading, *, is_poll: bool) -> None:
        attempt, ended = reading.attempt, reading.result.time
        self._held += attempt.hold
        self._idle_since = self.time
        if attempt.made_calls:
            return
        if attempt.call.time is None or ended is None:
            self._add(_declared_sleep(attempt))
        elif (seconds := ended - attempt.call.time - attempt.hold) >= _SHORTEST_WAIT and not reading.is_error:
            self._add(seconds if _blocked(reading, seconds, is_poll) else _asked_wait(attempt, seconds))

    def waited_since(self, seconds: float) -> bool:
        least = min(max(_SHORTEST_WAIT, self._waits * _SECONDS_MORE_PER_WAIT), PATIENT_SECONDS)
        return self.seconds - seconds >= least

    def next_step(self) -> None:
        self._waits += self._waited_in_step
        self._waited_in_step, self._model_runs = False, True

    def on_progress(self) -> None:
        self._waits = 0

    def _add(self, seconds: float) -> None:
        if seconds >= _SHORTEST_WAIT:
            self.seconds += seconds
            self._waited_in_step = True


def _blocked(reading: Reading, seconds: float, is_poll: bool) -> bool:
    """Whether the call is of a kind that does nothing but wait."""
    effect, tool = reading.attempt.call.effect, reading.attempt.tool
    if reading.result.alive is False:
        return False  # It saw a job to its end, so the time was the job's work.
    if effect:
        return effect == "poll" and seconds >= _BLOCKING_SECONDS
    return (
        (seconds >= _BLOCKING_SECONDS and ((is_poll and not reading.attempt.command) or cues.WAIT.is_in(tool)))
        or (seconds >= PATIENT_SECONDS and cues.STATUS.is_in(tool))
        or (seconds >= _SILENT_SECONDS and not (reading.text or reading.failed))
    )


def _asked_wait(attempt: Attempt, seconds: float) -> float:
    """A call has waited if it ran for as long as it names, in seconds or milliseconds, or for a sleep that it holds."""
    if any(
        isclose(seconds * per_second, length, rel_tol=0.25) for _, length in _named(attempt) for per_second in (1, 1000)
    ):
        return seconds
    return max((length for word, length in _named(attempt) if word == "sleep" and length <= seconds), default=0)


def _declared_sleep(attempt: Attempt) -> float:
    if "sleep" not in _summary(attempt):
        return 0
    return sum(length for word, length in _named(attempt) if word == "sleep" or "sleep" in attempt.tool.lower())


def _named(attempt: Attempt) -> list[tuple[str, float]]:
    return [(word, float(amount) * _UNITS[unit]) for word, amount, unit in _ASKED.findall(_summary(attempt))]


def _summary(attempt: Attempt) -> str:
    return f"{attempt.tool} {attempt.text[:_WHERE_WAITS_ARE_NAMED]}".lower()
