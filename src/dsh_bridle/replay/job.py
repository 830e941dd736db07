"""One replay of a history, with its progress and problems told on stderr."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from ..dsh.home import dsh_home
from ..dsh.logs.history import History
from ..dsh.logs.lines import Advance
from ..errors import BridleError
from ..terminal import printable
from .meter import Meter
from .recorder import TreeReplay
from .runs import Run
from .selection import Filters
from .summary import Comparison, Problems, Review, Summary
from .trial import load_trial
from .words import minute

_LONGEST_MESSAGE = 2000


class Job:
    def __init__(
        self,
        paths: Sequence[Path],
        since: float | None,
        profile: str | None,
        config: Path | None,
        assignments: Sequence[str],
        search: str | None,
        project: str | None,
        id: str | None,
    ) -> None:
        self.filters = Filters(search, project, id)
        self.show_bar = True
        self.on_progress: Callable[[float], None] | None = None
        self._paths, self._since = paths, since
        self._problems = Problems()
        self._stderr = Console(stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False)
        self._trial = load_trial(profile, config, assignments, self._tell)
        self.words = self._trial.words
        self._meter = Meter(self._trial.shown, self._trial.shown, since)

    def review(self, summary: Summary) -> Review:
        trial, meters, comparison = self._trial, [self._meter], None
        if trial.current is not None:
            meters.append(Meter(trial.current, trial.shown, self._since))
            comparison = Comparison()
        for tree, *others in self._trees(meters):
            if comparison:
                before = {run.log.agent: run for run in others[0]}
                for run in tree:
                    comparison.add(before[run.log.agent], run)
            summary.add(tree)
        # A budget binds all conversations, so some of them cannot suggest one.
        budgets = [] if self.filters else list(self._meter.spending.suggestions(summary.ledger.by_day))
        unpriced = sorted(self._meter.prices.guessed.intersection(summary.ledger.by_model))
        return Review(summary, comparison, budgets, unpriced, self._problems, trial, self._since, str(self.filters))

    def trees(self, *, explain: bool) -> Iterator[list[Run]]:
        """The wanted runs of each conversation, every one after its subagents."""
        return (tree for (tree,) in self._trees([self._meter], explain))

    def raise_if_incomplete(self) -> None:
        if self._problems.count:
            raise BridleError(self.words.count("problems_above", self._problems.count))

    def _trees(self, meters: list[Meter], explain: bool = False) -> Iterator[list[list[Run]]]:
        found, undated = False, 0
        with self._bar() as bar:
            task = bar.add_task("", total=None)
            paths = self._paths or _own_history()
            history = History(paths, self._complain, self._since, self.filters.may_take)
            daily = [meter for meter in meters if meter.config.max_cost_per_day]
            whole_days = History(paths, lambda _error: None, _midnight(self._since)) if daily else None
            total = history.stored_bytes() + (whole_days.stored_bytes() if whole_days else 0)
            bar.update(task, total=total)

            def advance(count: int) -> None:
                bar.advance(task, count)
                if self.on_progress:
                    self.on_progress(min(1, bar.tasks[0].completed / max(total, 1)))

            if whole_days:
                _add_up_days(whole_days, daily, advance)
            for tree, *others in _replayed(history, meters, advance, explain):
                wanted = self.filters.select(tree)
                undated += sum(run.last_time is None for run in wanted)
                recent = [run for run in wanted if (run.last_time or 0) >= (self._since or 0)]
                if recent:
                    found = True
                    yield [recent, *others]
        if undated and self._since:
            self._tell(self.words("left_undated", runs=self.words.count("runs", undated)))
        if not found and not self._problems.count:
            self._tell_of_no_runs()

    def _tell_of_no_runs(self) -> None:
        since = "" if self._since is None else self.words("none_since", time=minute(self._since))
        filters = self.words("none_for", filters=self.filters) if self.filters else ""
        places = ", ".join(map(str, self._paths or [dsh_home()]))
        self._tell(self.words("none_found", filters=filters, since=since, places=places))

    def _bar(self) -> Progress:
        columns = (self.words("reading"), BarColumn(), DownloadColumn(), TimeRemainingColumn())
        hidden = not (self.show_bar and self._stderr.is_terminal)
        return Progress(*columns, console=self._stderr, transient=True, redirect_stdout=False, disable=hidden)

    def _complain(self, error: BridleError) -> None:
        self._problems.add(str(error)[:_LONGEST_MESSAGE])
        self._tell(str(error))

    def _tell(self, message: str) -> None:
        self._stderr.print(printable(message[:_LONGEST_MESSAGE]))


def _replayed(
    history: History, meters: list[Meter], advance: Advance, explain: bool = False
) -> Iterator[list[list[Run]]]:
    """Each tree's runs, once for each meter."""
    for tree in history.trees(advance):
        replays = [TreeReplay(meter, explain=explain) for meter in meters]
        for item in tree:
            for replay in replays:
                replay.feed(item)
        yield [replay.runs for replay in replays]


def _add_up_days(history: History, meters: list[Meter], advance: Advance) -> None:
    """Conversations overlap but are read one by one, so a first pass finds what all had spent at each moment."""
    configs = [replace(meter.config, max_cost_per_day=0) for meter in meters]
    firsts = [Meter(config, config, None) for config in configs]
    for _ in _replayed(history, firsts, advance):
        pass
    for meter, first in zip(meters, firsts, strict=True):
        meter.days = first.spending.day_totals()


def _midnight(moment: float | None) -> float | None:
    return datetime.combine(date.fromtimestamp(moment), time()).timestamp() if moment else None


def _own_history() -> list[Path]:
    home = dsh_home()
    if not home.is_dir():
        raise BridleError(f"There is no DSH home at {home}. Set DSH_HOME, or name the logs to read.")
    return [folder for folder in [home / "sessions"] if folder.exists()]
