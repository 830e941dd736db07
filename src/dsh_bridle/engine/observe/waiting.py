"""Measures waiting that was asked for and took place. The model's latency and a tool's work are not waiting."""

import re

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
_LONGEST_REPLY_SECONDS = 120
_NEARLY, _A_LITTLE_OVER = 0.9, 1.33

_ASKED = lazy(
    r"""(sleep|timeout|wait|delay|duration|seconds|ping|"time)(?:_?(?:m?s|sec(?:ond)?s?))?
    (?:"?[:=(]\ ?"?|\ )(?:\w{1,20},\ ?|[-/]\w{1,12}\ )?     # up to the value, as in `setTimeout(done, ` or `ping -n `
    (\d{1,9}(?:\.\d{1,9})?)([smh]?)(?![\w/]|\.\w)""",
    re.VERBOSE,
)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
_WHERE_WAITS_ARE_NAMED = 4000
_SLEEP = lazy(r"(?<![\w./-])sleep[ (][\d$(\\]")
_LOOP_OR_VARIABLE = lazy(r"(?<![\w./-])(?:for|while|until)[ (]|sleep \W{0,2}[$(]")


class WaitClock:
    def __init__(self) -> None:
        self.seconds = 0.0
        """How long the agent has waited."""
        self.named_seconds = 0.0
        """The same, less silent calls, which may as well have been work."""
        self._now: float | None = None
        self._gap = self._held = self._idle_since = 0.0
        self._waits = 0
        self._waited_in_step = self._model_runs = False

    @property
    def time(self) -> float:
        """Where events have no times, only waits and holds make it pass."""
        return self.seconds + self._held if self._now is None else self._now

    def tick(self, now: float | None) -> None:
        self._gap = 0 if now is None or self._now is None else now - self._now
        if self._model_runs:  # Nothing has told when its reply ended.
            self._gap -= _LONGEST_REPLY_SECONDS
        self._model_runs = False
        if self._now is None and now is not None:
            self._idle_since = now
        self._now = now

    def add_gap(self) -> None:
        """The agent was idle until this event. A busy host may take a moment to start the next turn."""
        if self._gap >= _BLOCKING_SECONDS:
            self._add(self._gap)

    def add_pause(self, program: Attempt | None, *, before_poll: bool) -> None:
        """For the time that led up to a call."""
        pause = 0 if self._now is None else self._now - self._idle_since
        self._idle_since = self.time
        if before_poll and pause >= PATIENT_SECONDS:
            self._add(pause)
        elif program and pause >= _SHORTEST_PAUSE_IN_A_PROGRAM and (before_poll or _asked_wait(program, pause)):
            self._add(max(pause, 1))  # A program's polls cost no tokens, so a short pause is patience enough.

    def add_call(self, reading: Reading, *, is_poll: bool, again: bool) -> bool:
        """Returns whether only its silence suggests that it waited."""
        attempt, seconds = reading.attempt, reading.seconds
        self._held += attempt.hold
        self._idle_since = self.time
        if attempt.made_calls:
            return False
        if seconds is None:
            self._add(_declared_sleep(attempt))
        elif seconds < _SHORTEST_WAIT or reading.is_error:
            return False
        elif _blocked(reading, seconds, is_poll):
            self._add(seconds)
        elif waited := _asked_wait(attempt, seconds, reading.failed):
            self._add(waited)
        elif again and _is_silent_wait(reading, seconds):
            self._add(seconds, named=False)
            return True
        return False

    def waited_since(self, seconds: float) -> bool:
        return self.is_a_wait(self.seconds - seconds)

    def is_a_wait(self, seconds: float) -> bool:
        return seconds >= min(max(_SHORTEST_WAIT, self._waits * _SECONDS_MORE_PER_WAIT), PATIENT_SECONDS)

    def next_step(self) -> None:
        self._waits += self._waited_in_step
        self._waited_in_step, self._model_runs = False, True

    def on_progress(self) -> None:
        self._waits = 0

    def _add(self, seconds: float, *, named: bool = True) -> None:
        if seconds >= _SHORTEST_WAIT:
            self.seconds += seconds
            self.named_seconds += seconds * named
            self._waited_in_step = True


def _blocked(reading: Reading, seconds: float, is_poll: bool) -> bool:
    """Whether the call is of a kind that does nothing but wait."""
    effect, tool = reading.attempt.call.effect, reading.attempt.tool
    if reading.result.alive is False:
        return False  # It saw a job to its end, so the time was the job's work.
    if effect:
        return effect == "poll" and seconds >= _BLOCKING_SECONDS
    if seconds >= _BLOCKING_SECONDS and ((is_poll and not reading.attempt.command) or cues.WAIT.is_in(tool)):
        return True
    return seconds >= PATIENT_SECONDS and cues.STATUS.is_in(tool)


def _is_silent_wait(reading: Reading, seconds: float) -> bool:
    known = reading.attempt.call.effect or reading.result.alive is False
    return seconds >= _SILENT_SECONDS and not (known or reading.text or reading.failed)


def _asked_wait(attempt: Attempt, seconds: float, failed: bool = False) -> float:
    """A call has waited if it ran for as long as it names, or for a sleep that it holds."""
    # A command that was killed at the tool's time limit did not ask for that time.
    text = attempt.command.lower()[:_WHERE_WAITS_ARE_NAMED] if failed and attempt.command else _summary(attempt)
    if _SLEEP.search(text) and _LOOP_OR_VARIABLE.search(text):
        return seconds
    named = _named(text)
    lengths = [length / per_second for _, length in named for per_second in (1, 1000)]
    match list(attempt.named.values()):
        case [int() | float() as only] if seconds >= _SILENT_SECONDS and 0 < only < 1e9:  # In any unit, by any name.
            lengths += [only / 1000, only, only * 60]
    if any(_NEARLY * length <= seconds <= _A_LITTLE_OVER * length for length in lengths):
        return seconds
    return max((length for word, length in named if word == "sleep" and length <= seconds), default=0)


def _declared_sleep(attempt: Attempt) -> float:
    if "sleep" not in (text := _summary(attempt)):
        return 0
    return sum(length for word, length in _named(text) if word == "sleep" or "sleep" in attempt.tool.lower())


def _named(text: str) -> list[tuple[str, float]]:
    return [(word, float(amount) * _UNITS[unit]) for word, amount, unit in _ASKED.findall(text)]


def _summary(attempt: Attempt) -> str:
    return f"{attempt.tool} {attempt.text[:_WHERE_WAITS_ARE_NAMED]}".lower()
