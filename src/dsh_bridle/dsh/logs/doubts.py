"""Keeps count of what a session's log holds that was not understood, so that such a log passes for no healthy run."""

import reprlib
from pathlib import Path

from .lines import LogError

_FEWEST_STEPS = 3  # One odd step says nothing of a short log.

_Doubt = tuple[str, int]


class Doubts:
    """A step is in doubt if a part of it lacks its content, or if it has unknown events in place of calls."""

    def __init__(self) -> None:
        self.line = 0
        """The line that is being read."""
        self._unknown = self._steps = self._doubted = 0
        self._first_unknown: _Doubt | None = None
        self._first_doubt: _Doubt | None = None
        self._misread: _Doubt | None = None
        self._stranger: _Doubt | None = None
        self._answered = False

    def unknown(self, kind: str) -> None:
        self._unknown += 1
        self._first_unknown = self._first_unknown or (reprlib.repr(kind), self.line)
        self._stranger = self._stranger or (f"an event of the unknown type {reprlib.repr(kind)}", self.line)

    def misread(self, what: str) -> None:
        self._misread = self._misread or (what, self.line)

    def call_answered(self) -> None:
        self._answered = True

    def next_step(self) -> None:
        self._end_step()
        self._steps += 1

    def raise_if_most(self, path: Path, events: int) -> None:
        self._end_step()
        if self._first_unknown and 2 * self._unknown > events:
            kind, line = self._first_unknown
            part = f"{self._unknown:,} of its {events:,} events"
            cause = f"{part} are of types that DSH does not write, such as {kind}"
        elif self._first_doubt and self._doubted >= _FEWEST_STEPS and 2 * self._doubted > self._steps:
            what, line = self._first_doubt
            cause = f"{self._doubted:,} of its {self._steps:,} steps are not as DSH writes them; the first has {what}"
        else:
            return
        raise LogError(path, f"most of this file was not understood: {cause}", line)

    def _end_step(self) -> None:
        if self._steps and (doubt := self._misread or (None if self._answered else self._stranger)):
            self._doubted += 1
            self._first_doubt = self._first_doubt or doubt
        self._misread, self._stranger, self._answered = None, None, False
