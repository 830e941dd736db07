"""`dsh-bridle replay` and `dsh-bridle report`."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from ..errors import BridleError
from ..home import dsh_home, profile_option
from ..logs.history import History
from ..terminal import printable
from . import text, words
from .recorder import TreeReplay
from .runs import Run
from .settings import load_settings
from .summary import Comparison, Summary

_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}


def _moment(_ctx: click.Context, _option: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    if ago := re.fullmatch(r"(\d{1,6})([hdw])", value):
        return max(0, time.time() - int(ago[1]) * _SECONDS[ago[2]])
    try:
        return max(0, datetime.fromisoformat(value).timestamp())
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter("give a date such as 2026-01-31, or an age such as 12h, 7d or 2w.") from None


def _history_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False)),
        click.option(
            "--since", metavar="WHEN", callback=_moment, help="Only runs active since then: 2026-01-31, 12h, 7d, 2w."
        ),
        profile_option,
        click.option(
            "--config",
            metavar="FILE",
            type=click.Path(path_type=Path),
            help="Try the settings in this YAML or JSON file instead of the profile's.",
        ),
        click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Try one setting. Repeatable."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _top_option(default: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--top", metavar="N", type=click.IntRange(min=1), default=default, help=f"Show N runs. Default: {default}."
    )


@click.command()
@_history_options
@_top_option(10)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line for each run.")
def replay(as_json: bool, top: int, **options: Any) -> None:
    """Show what the governor would have done in past runs.

    Reads the logs in these files and folders, or all those in DSH_HOME, and changes none of them.
    """
    job = _Job(**options)
    if as_json:
        for (run,) in job.runs(compare=False, show_progress=not sys.stdout.isatty()):
            click.echo(text.json_line(run))
    else:
        summary, comparison = job.summarise(top)
        console = Console(soft_wrap=True)
        if summary.runs:
            for line in text.table(summary, console.width if console.is_terminal else 160):
                console.print(line)
            for line in text.changes(comparison, summary) if comparison else ():
                console.print(line)
    job.finish()


@click.command()
@_history_options
@_top_option(20)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False),
    default="dsh-bridle-report.html",
    help="Where to write the page. Default: dsh-bridle-report.html.",
)
def report(output: Path, top: int, **options: Any) -> None:
    """Write the replay of past runs as one HTML page.

    Reads the logs in these files and folders, or all those in DSH_HOME, and changes none of them.
    """
    from .page import render  # Jinja takes a while to load.

    if ".jsonl" in output.suffixes:
        raise BridleError(f"{output} has a log's name. Give --output a name such as report.html.")
    if not output.parent.is_dir():
        raise BridleError(f"cannot write {output}: there is no folder {output.parent}")
    job = _Job(**options)
    summary, comparison = job.summarise(top)
    try:
        output.write_text(render(summary, comparison, job.problems, job.problem_count), encoding="utf-8")
    except OSError as error:
        raise BridleError(f"cannot write {output}: {error.strerror}") from error
    click.echo(f"Wrote {printable(str(output.absolute()))} ({words.plural(summary.runs, 'run')}).")
    job.finish()


@dataclass
class _Job:
    paths: tuple[Path, ...]
    since: float | None
    profile: str | None
    config: Path | None
    assignments: tuple[str, ...]

    def __post_init__(self) -> None:
        self.problems: list[str] = []
        self.problem_count = 0
        self._stderr = Console(stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False)
        self._current, self._tried = load_settings(self.profile, self.config, self.assignments, self._tell)

    def summarise(self, top: int) -> tuple[Summary, Comparison | None]:
        summary, comparison = Summary(top), Comparison(top) if self._tried else None
        for run, *before in self.runs(compare=bool(comparison)):
            summary.add(run)
            if comparison:
                comparison.add(before[0], run)
        return summary, comparison

    def runs(self, *, compare: bool, show_progress: bool = True) -> Iterator[list[Run]]:
        """Each run under the settings being tried and then, to `compare`, under the current ones."""
        configs = [self._tried or self._current, *([self._current] if compare else [])]
        found = False
        with self._progress(show_progress) as progress:
            task = progress.add_task("", total=None)
            history = History(self.paths or _own_history(), self._complain, self.since)
            progress.update(task, total=history.stored_bytes())
            for tree in history.trees(lambda count: progress.advance(task, count)):
                replays = [TreeReplay(config) for config in configs]
                for item in tree:
                    runs = [run for replay in replays if (run := replay.feed(item))]
                    if runs and (self.since is None or (runs[0].last_time or 0) >= self.since):
                        found = True
                        yield runs
        if not found:
            since = "" if self.since is None else f" since {words.when(self.since, '%Y-%m-%d %H:%M')}"
            self._tell(f"No runs{since} in {', '.join(map(str, self.paths or [dsh_home()]))}.")

    def finish(self) -> None:
        if self.problem_count:
            raise BridleError(f"{words.plural(self.problem_count, 'problem')} above; all else was read.")

    def _progress(self, shown: bool) -> Progress:
        columns = ("Reading logs", BarColumn(), DownloadColumn(), TimeRemainingColumn())
        hidden = not (shown and self._stderr.is_terminal)
        return Progress(*columns, console=self._stderr, transient=True, redirect_stdout=False, disable=hidden)

    def _complain(self, error: BridleError) -> None:
        self.problem_count += 1
        if len(self.problems) < 50:
            self.problems.append(str(error))
        self._tell(str(error))

    def _tell(self, message: str) -> None:
        self._stderr.print(printable(message[:2000]))


def _own_history() -> list[Path]:
    home = dsh_home()
    if not home.is_dir():
        raise BridleError(f"There is no DSH home at {home}. Set DSH_HOME, or name the logs to read.")
    return [folder for folder in [home / "sessions"] if folder.exists()]
