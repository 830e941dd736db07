"""One pass over a history, with its progress and problems told on stderr."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from ..dsh.home import dsh_home
from ..dsh.logs.history import History
from ..errors import BridleError
from ..terminal import printable
from . import words
from .recorder import TreeReplay
from .runs import Run
from .summary import Comparison, Problems, Review, Summary
from .trial import load_trial

_LONGEST_MESSAGE = 2000


class Job:
    def __init__(
        self,
        paths: Sequence[Path],
        since: float | None,
        profile: str | None,
        config: Path | None,
        assignments: Sequence[str],
    ) -> None:
        self._paths, self._since = paths, since
        self._problems = Problems()
        self._stderr = Console(stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False)
        self._settings = load_trial(profile, config, assignments, self._tell)

    def review(self, top: int) -> Review:
        summary, comparison = Summary(top), Comparison(top) if self._settings.tried else None
        for run, *before in self.runs(compare=bool(comparison)):
            summary.add(run)
            if comparison:
                comparison.add(before[0], run)
        return Review(summary, comparison, self._problems, self._settings.description, self._since)

    def runs(self, *, compare: bool = False, show_progress: bool = True) -> Iterator[list[Run]]:
        """Each run under the settings being tried and then, to `compare`, under the current ones."""
        current = self._settings.current
        configs = [self._settings.tried or current, *([current] if compare else [])]
        found = False
        with self._progress(show_progress) as progress:
            task = progress.add_task("", total=None)
            history = History(self._paths or _own_history(), self._complain, self._since)
            progress.update(task, total=history.stored_bytes())
            for tree in history.trees(lambda count: progress.advance(task, count)):
                replays = [TreeReplay(config) for config in configs]
                for item in tree:
                    runs = [run for replay in replays if (run := replay.feed(item))]
                    if runs and (self._since is None or (runs[0].last_time or 0) >= self._since):
                        found = True
                        yield runs
        if not found and not self._problems.count:
            since = "" if self._since is None else f" since {words.minute(self._since)}"
            self._tell(f"No runs{since} in {', '.join(map(str, self._paths or [dsh_home()]))}.")

    def raise_if_incomplete(self) -> None:
        if self._problems.count:
            raise BridleError(f"{words.plural(self._problems.count, 'problem')} above; all else was read.")

    def _progress(self, shown: bool) -> Progress:
        columns = ("Reading logs", BarColumn(), DownloadColumn(), TimeRemainingColumn())
        hidden = not (shown and self._stderr.is_terminal)
        return Progress(*columns, console=self._stderr, transient=True, redirect_stdout=False, disable=hidden)

    def _complain(self, error: BridleError) -> None:
        self._problems.add(str(error)[:_LONGEST_MESSAGE])
        self._tell(str(error))

    def _tell(self, message: str) -> None:
        self._stderr.print(printable(message[:_LONGEST_MESSAGE]))


def _own_history() -> list[Path]:
    home = dsh_home()
    if not home.is_dir():
        raise BridleError(f"There is no DSH home at {home}. Set DSH_HOME, or name the logs to read.")
    return [folder for folder in [home / "sessions"] if folder.exists()]
