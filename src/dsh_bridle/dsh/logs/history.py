"""All the runs in some files and folders."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .corpus import is_recorded_run, read_run
from .decode import decode
from .files import find_logs
from .items import Item
from .lines import Advance, Complain, LogError, LogFile, read_lines
from .records import Header
from .session import Session, header_of
from .tree import link, members, read_tree

_MOST_BAD_RUNS = 20


class History:
    """`complain` hears of each file that cannot be read, and the others are read all the same.

    `since`, in seconds, spares reading the trees that were last written before it, and `wanted` spares those
    in which it takes no session.
    """

    def __init__(
        self,
        paths: Iterable[Path],
        complain: Complain,
        since: float | None = None,
        wanted: Callable[[Header], bool] = lambda _header: True,
    ) -> None:
        self._complain = complain
        self._corpora: list[LogFile] = []
        sessions = []
        for file in find_logs(paths, complain):
            try:
                first = _first_record(file)
                if is_recorded_run(first):
                    self._corpora.append(file)
                else:
                    sessions.append(Session(file, header_of(file.path, first)))
            except LogError as error:
                complain(error)
        self._roots = [
            root
            for root in link(sessions)
            if since is None or not all(_ended_before(session, since) for session in members(root))
            if any(wanted(session.header) for session in members(root))
        ]

    def stored_bytes(self) -> int:
        total = 0
        for file in [*self._corpora, *(session.file for root in self._roots for session in members(root))]:
            with suppress(OSError):
                total += file.stored_bytes()
        return total

    def trees(self, advance: Advance = lambda _count: None) -> Iterator[Iterator[Item]]:
        """Each tree goes through one engine. A recorded run is a tree of one."""
        for root in self._roots:
            yield read_tree(root, advance, self._complain)
        for file in self._corpora:
            try:
                yield from self._recorded_runs(file, advance)
            except LogError as error:
                self._complain(error)

    def _recorded_runs(self, file: LogFile, advance: Advance) -> Iterator[Iterator[Item]]:
        path, bad_runs = file.path, 0
        for number, line in read_lines(file, advance):
            try:
                yield read_run(path, line)
            except ValueError as error:
                self._complain(LogError(path, f"not a recorded run: {error}", number))
                bad_runs += 1
                if bad_runs == _MOST_BAD_RUNS:
                    raise LogError(path, f"given up after {bad_runs} bad lines") from error


def _first_record(file: LogFile) -> object:
    path = file.path
    for number, line in read_lines(file):
        try:
            return decode(line)
        except ValueError as error:
            raise LogError(path, f"not a log: {error}; a log has one JSON object on each line", number) from error
    raise LogError(path, "not a log: it is empty, or ends inside its first line")


def _ended_before(session: Session, since: float) -> bool:
    try:
        # A file that is older than its own session has a date that cannot be trusted.
        return (session.created or 0) <= session.file.modified() < since
    except OSError:
        return False
