"""What the page draws. Each picture has a bounded size, however long the history is."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from string import ascii_uppercase

from ..dsh.logs.items import Action
from .runs import CallRow, Ledger, Loop, Note, Run, Spend

_FEWEST_DAYS, _MOST_DAYS = 7, 90
_MOST_BARS = 8


def percent(part: float, whole: float) -> str:
    return f"{100 * part / whole if whole else 0:.2f}%"


def active_days(ledger: Ledger) -> list[tuple[date, Spend]]:
    return sorted((day, spend) for day, spend in ledger.by_day.items() if day)


def calendar(ledger: Ledger) -> list[tuple[date, Spend]]:
    """The days up to the last active one, idle ones included."""
    active = active_days(ledger)
    if not active:
        return []
    first, last = active[0][0], active[-1][0]
    count = min(max((last - first).days + 1, _FEWEST_DAYS), _MOST_DAYS)
    days = (last - timedelta(days=ago) for ago in reversed(range(count)))
    return [(day, ledger.by_day.get(day, Spend())) for day in days]


def ranking(spending: dict[str, Spend]) -> list[tuple[str, Spend]]:
    """The most wasteful first, and the small ones as one."""
    ranked = sorted((item for item in spending.items() if item[1].wasted), key=lambda item: -item[1].wasted)
    if len(ranked) <= _MOST_BARS:
        return ranked
    others, rest = Spend(), ranked[_MOST_BARS - 1 :]
    for _, spend in rest:
        others.add(spend)
    return [*ranked[: _MOST_BARS - 1], (f"{len(rest):,} others", others)]


def marks(run: Run) -> list[tuple[int, Action, bool]]:
    """Where the governor stepped in: how many percent into the run, how, and whether it really did."""
    return sorted(
        {
            (100 * (intervention.call + 1) // max(run.calls, 1), intervention.action, real)
            for real, interventions in ((False, run.estimated), (True, run.enforced))
            for intervention in interventions
        }
    )


@dataclass(frozen=True)
class Line:
    """One line of a timeline: a call, a note, or a number of calls that are left out."""

    call: CallRow | None = None
    letter: str = ""
    note: Note | None = None
    left_out: int = 0


def timeline(loop: Loop) -> Iterator[Line]:
    """Calls that are alike share a letter, which makes a cycle plain to see."""
    counts = Counter(entry.identity for entry in loop.entries if isinstance(entry, CallRow))
    letters = dict(zip((identity for identity, count in counts.items() if count > 1), ascii_uppercase, strict=False))
    enforced = {(entry.action, entry.rule) for entry in loop.entries if isinstance(entry, Note) and entry.real}
    expected = loop.first
    for entry in loop.entries:
        if isinstance(entry, CallRow):
            if entry.number > expected:
                yield Line(left_out=entry.number - expected)
            expected = entry.number + 1
            yield Line(entry, letters.get(entry.identity, ""), entry.denial)
        elif entry.real or (entry.action, entry.rule) not in enforced:
            yield Line(note=entry)
    if loop.last >= expected:
        yield Line(left_out=loop.last + 1 - expected)
