"""Groups a run's marks into episodes, and keeps short excerpts of the worst, however long the run is."""

from itertools import takewhile

from .runs import POLL, CallRow, Episode, Mark
from .steps import RecentWork

_EXCERPTS_KEPT = 20
_HEAD, _TAIL = 30, 15
_BEFORE, _AFTER_STOP = 2, 3
_BETWEEN_POLLS = 5


class Episodes:
    def __init__(self, episodes: list[Episode], work: RecentWork) -> None:
        self._episodes, self._work = episodes, work
        self._current: Episode | None = None
        self._excerpted: list[Episode] = []
        self._next_unkept = self._kept_after_stop = 0

    def add_call(self, row: CallRow) -> None:
        if row.after_stop and self._current:
            self._current.last = row.number
            if self._kept_after_stop < _AFTER_STOP:
                self._kept_after_stop += 1
                self._keep_recent(self._current)

    def add_mark(self, mark: Mark, first: int) -> None:
        """`mark` is about the calls from `first` to its own. It joins the current episode if they touch it."""
        if self._current and first > self._current.last + 1 + (_BETWEEN_POLLS if mark.rule == POLL else 0):
            self.end()
        if self._current is None:
            taken = self._episodes[-1].last if self._episodes else -1
            self._current = Episode(max(self._first_round(first), taken + 1), mark.call)
            self._episodes.append(self._current)
        self._current.last = max(self._current.last, mark.call)
        self._current.marks.append(mark)
        if self._kept_after_stop < _AFTER_STOP or mark.action == "stop":
            self._keep_recent(self._current)

    def end(self) -> None:
        if self._current:
            self._excerpted.append(self._current)
            if len(self._excerpted) > _EXCERPTS_KEPT:
                self._excerpted.sort(key=lambda episode: episode.weight, reverse=True)
                self._excerpted.pop().rows = []
        self._current, self._kept_after_stop = None, 0

    def _first_round(self, first: int) -> int:
        """A loop's first round counts as progress, but belongs to the loop all the same."""
        repeated = {row.identity for row in takewhile(lambda row: row.number >= first, self._work.calls())}
        for row in self._work.calls():
            if row.number < first:
                if row.identity not in repeated:
                    break
                first = row.number
        return first

    def _keep_recent(self, episode: Episode) -> None:
        start = max(self._next_unkept, episode.first - _BEFORE)
        episode.rows += reversed(list(takewhile(lambda row: row.number >= start, self._work.calls())))
        del episode.rows[_HEAD:-_TAIL]
        if episode.rows:
            self._next_unkept = episode.rows[-1].number + 1
