"""Keeps short excerpts of a run's worst loops, however long the run is."""

import json
from collections import deque

from ..engine.events import Call
from .runs import SEVERITY, CallRow, Loop, Note

_LOOPS_KEPT = 3
_HEAD, _TAIL = 30, 15
_BEFORE_LOOP, _AFTER_STOP = 2, 3
_PREVIEW = 160


class Timeline:
    def __init__(self) -> None:
        self.loops: list[Loop] = []
        self._recent: deque[CallRow] = deque(maxlen=_HEAD)
        self._loop: Loop | None = None
        self._tail: deque[CallRow | Note] = deque(maxlen=_TAIL)
        self._next_unkept = 0
        self._kept_after_stop = 0

    def add_call(self, row: CallRow) -> None:
        self._recent.append(row)
        if row.after_stop and self._loop:
            self._loop.last = row.number
            if self._kept_after_stop < _AFTER_STOP:
                self._kept_after_stop += 1
                self._keep_recent(self._loop)

    def add_note(self, note: Note, first: int, last: int) -> None:
        """`note` is about the calls from `first` to `last`. It joins the current loop if they touch it."""
        if self._loop and first > self._loop.last + 1:
            self._end_loop()
        loop = self._loop = self._loop or Loop(self._first_round(first), last, note)
        loop.last = max(loop.last, last)
        if (SEVERITY[note.action], note.real) > (SEVERITY[loop.worst.action], loop.worst.real):
            loop.worst = note
        if self._kept_after_stop < _AFTER_STOP or note.action == "stop":
            self._keep_recent(loop)
            if note.action != "deny":  # A denial shows in its call's row.
                self._keep(loop, note)

    def add_waste(self, tokens: int) -> None:
        if self._loop:
            self._loop.wasted += tokens

    def end_turn(self) -> None:
        self._end_loop()
        self._recent.clear()

    def _first_round(self, first: int) -> int:
        """A loop's first round counts as progress, but belongs to the loop all the same."""
        repeated = {row.identity for row in self._recent if row.number >= first}
        for row in reversed(self._recent):
            if row.number == first - 1 and row.identity in repeated:
                first -= 1
        return first

    def _end_loop(self) -> None:
        if self._loop:
            self._loop.entries.extend(self._tail)
            self.loops.append(self._loop)
            self.loops.sort(key=lambda loop: (loop.wasted, SEVERITY[loop.worst.action]), reverse=True)
            del self.loops[_LOOPS_KEPT:]
        self._loop, self._next_unkept, self._kept_after_stop = None, 0, 0
        self._tail.clear()

    def _keep_recent(self, loop: Loop) -> None:
        for row in self._recent:
            if row.number >= max(self._next_unkept, loop.first - _BEFORE_LOOP):
                self._keep(loop, row)
                self._next_unkept = row.number + 1

    def _keep(self, loop: Loop, entry: CallRow | Note) -> None:
        (loop.entries if len(loop.entries) < _HEAD else self._tail).append(entry)


def row_of(call: Call, number: int) -> CallRow:
    arguments = call.arguments
    if isinstance(arguments, dict):
        arguments = {key: arguments[key] for key in sorted(arguments) if key != "description"} or arguments
        if len(arguments) == 1 and isinstance(only := next(iter(arguments.values())), str):
            arguments = only
    try:
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    except RecursionError:
        text = "(deeply nested)"
    return CallRow(number, preview(call.tool), preview(text), hash((call.tool, text)), call.time, bool(call.parent))


def preview(text: str) -> str:
    line = " ".join(text[:_PREVIEW].split())
    return line if len(text) <= _PREVIEW else line + "..."
