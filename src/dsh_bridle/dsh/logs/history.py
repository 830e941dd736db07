"""All the runs in some files and folders."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .corpus import is_recorded_run, read_run
from .decode import decode
from .files import find_logs
from .items import Item
from .lines import Advance, Complain, LogError, read_lines
from .session import Session, header_of
from .tree import link, members, read_tree

_MOST_BAD_RUNS = 20


class History:
    """`complain` hears of each file that cannot be read, and the others are read all the same.

    `since`, in seconds, spares reading the trees that were last written before it.
    """

    def __init__(self, paths: Iterable[Path], complain: Complain, since: float | None = None) -> None:
        self._complain = complain
        self._corpora: list[Path] = []
        sessions = []
        for path in find_logs(paths, complain):
            try:
                first = _first_record(path)
                if is_recorded_run(first):
                    self._corpora.append(path)
                else:
                    sessions.append(Session(path, header_of(path, first)))
            except LogError as error:
                complain(error)
        self._roots = [
            root
            for root in link(sessions)
            if since is None or not all(_ended_before(session, since) for session in members(root))
        ]

    def stored_bytes(self) -> int:
        total = 0
        for path in [*self._corpora, *(session.path for root in self._roots for session in members(root))]:
            with suppress(OSError):
                total += path.stat().st_size
        return total

    def trees(self, advance: Advance = lambda _count: None) -> Iterator[Iterator[Item]]:
        """Each tree goes through one engine. A recorded run is a tree of one."""
        for root in self._roots:
            yield read_tree(root, advance, self._complain)
        for path in self._corpora:
            try:
                yield from self._recorded_runs(path, advance)
            except LogError as error:
                self._complain(error)

    def _recorded_runs(self, path: Path, advance: Advance) -> Iterator[Iterator[Item]]:
        bad_runs = 0
        for number, line in read_lines(path, advance):
            try:
                yield read_run(path, line)
            except ValueError as error:
                self._complain(LogError(path, f"not a recorded run: {error}", number))
                bad_runs += 1
                if bad_runs == _MOST_BAD_RUNS:
                    raise LogError(path, f"given up after {bad_runs} bad lines") from error


def _first_record(path: Path) -> object:
    for number, line in read_lines(path):
        try:
            return decode(line)
        except ValueError as error:
            raise LogError(path, f"not a log: {error}", number) from error
    raise LogError(path, "not a log: it is empty, or ends inside its first line")


def _ended_before(session: Session, since: float) -> bool:
    try:
        # A file that is older than its own session has a date that cannot be trusted.
        return (session.created or 0) <= session.path.stat().st_mtime < since
    except OSError:
        return False
