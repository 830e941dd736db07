"""`dsh-bridle replay` and `dsh-bridle report`."""

import re
import sys
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from ..errors import BridleError
from ..replay import text, words
from ..replay.job import Job
from ..terminal import printable
from .options import profile_option

_PIPED_WIDTH = 160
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
    job = Job(**options)
    if as_json:
        for (run,) in job.runs(show_progress=not sys.stdout.isatty()):
            click.echo(text.json_line(run))
    else:
        review = job.review(top)
        console = Console(soft_wrap=True)
        for line in text.lines(review, console.width if console.is_terminal else _PIPED_WIDTH):
            console.print(line)
    job.raise_if_incomplete()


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
    from ..replay.page import render  # Jinja takes a while to load.

    if ".jsonl" in output.suffixes:
        raise BridleError(f"{output} has a log's name. Give --output a name such as report.html.")
    if not output.parent.is_dir():
        raise BridleError(f"cannot write {output}: there is no folder {output.parent}")
    job = Job(**options)
    review = job.review(top)
    if review.problems.count and not review.summary.runs:
        raise BridleError(f"No run could be read, so {output} was not written.")
    try:
        output.write_text(render(review), encoding="utf-8")
    except OSError as error:
        raise BridleError(f"cannot write {output}: {error.strerror}") from error
    click.echo(f"Wrote {printable(str(output.absolute()))} ({words.plural(review.summary.runs, 'run')}).")
    job.raise_if_incomplete()
