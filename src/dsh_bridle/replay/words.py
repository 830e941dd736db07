"""Figures and review in words, shared by the table and the page."""

from collections import Counter
from datetime import datetime

from ..dsh.logs.items import Action
from .runs import CallRow, Intervention, Loop, Note, Run, tally

NO_LOOP = "this subagent would not have been started"

_NOUNS: dict[Action, str] = {"stop": "stop", "deny": "denial", "warn": "warning"}
_DONE: dict[Action, str] = {"stop": "stopped", "deny": "denied", "warn": "warned"}


def short(number: float) -> str:
    """Three significant digits: 950, 12.3k, 4.56M."""
    number = float(f"{number:.3g}")
    for size, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:g}{unit}"
    return f"{number:g}"


def share(part: int, whole: int) -> str:
    percent = 100 * part / whole if whole else 0
    return "<0.1%" if 0 < percent < 0.1 else f"{percent:.1f}%".replace(".0%", "%")


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def actions(counts: Counter[Action]) -> str:
    return ", ".join(plural(counts[action], noun) for action, noun in _NOUNS.items() if counts[action]) or "nothing"


def tallied(interventions: list[Intervention]) -> str:
    return actions(tally(interventions))


def verdicts(run: Run) -> str:
    first = "".join(f" (first: {first.rule} at call {first.call})" for first in run.interventions[:1])
    return tallied(run.interventions) + first


def change(runs: int) -> str:
    return f"Against the current settings, {plural(runs, 'run') if runs else 'nothing'} would change"


def name(run: Run) -> str:
    return run.log.id[:200]


def verb(note: Note) -> str:
    return _DONE[note.action] if note.real else f"would {note.action}"


def when(seconds: float | None, pattern: str = "%Y-%m-%d") -> str:
    return "-" if seconds is None else datetime.fromtimestamp(seconds).strftime(pattern)


def minute(seconds: float) -> str:
    return when(seconds, "%Y-%m-%d %H:%M")


def place(loop: Loop) -> str:
    if loop.last < loop.first:
        return "before any call" if loop.last < 0 else f"after call {loop.last}"
    return f"call {loop.first}" if loop.first == loop.last else f"calls {loop.first}-{loop.last}"


def commonest_call(loop: Loop) -> CallRow | None:
    rows = [row for row in loop.entries if isinstance(row, CallRow) and loop.first <= row.number <= loop.last]
    counts = Counter(row.identity for row in rows)
    return max(rows, key=lambda row: (counts[row.identity], bool(row.denial)), default=None)
