"""Lays calls and marks out as the lines of a timeline. Each mark is on exactly one line."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from string import ascii_uppercase

from .previews import told_apart
from .runs import CallRow, Episode, Mark


@dataclass(frozen=True)
class Line:
    """A call with the marks that answer it, a number of calls that are left out with theirs, or one other mark."""

    call: CallRow | None = None
    arguments: str = ""
    letter: str = ""
    left_out: int = 0
    marks: list[Mark] = field(default_factory=list)


def lines_of(episode: Episode) -> Iterator[Line]:
    """Calls that are alike share a letter, which makes a cycle plain to see."""
    counts = Counter(row.identity for row in episode.rows)
    letters = dict(zip((identity for identity, count in counts.items() if count > 1), ascii_uppercase, strict=False))
    shown, rows = told_apart(episode.rows), deque(episode.rows)
    marks = deque(sorted(episode.marks, key=lambda mark: (mark.call, not mark.on_call)))
    number = min(episode.first, rows[0].number) if rows else episode.first
    while marks or number <= episode.last:
        if marks and marks[0].call < number:
            yield Line(marks=[marks.popleft()])
            continue
        row = rows.popleft() if rows and rows[0].number == number else None
        last = number
        if row is None:
            next_note = next((mark.call for mark in marks if not mark.on_call), episode.last)
            last = min(next_note, rows[0].number - 1 if rows else episode.last)
        own = []
        while marks and marks[0].on_call and marks[0].call <= last:
            own.append(marks.popleft())
        if row:
            yield Line(row, shown[row.arguments], letters.get(row.identity, ""), marks=own)
        else:
            yield Line(left_out=last + 1 - number, marks=own)
        number = last + 1


def commonest_call(episode: Episode) -> CallRow | None:
    rows = [row for row in episode.rows if episode.first <= row.number <= episode.last]
    counts = Counter(row.identity for row in rows)
    return max(rows, key=lambda row: (counts[row.identity], bool(row.denied_by)), default=None)
