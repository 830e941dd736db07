"""Scores both policies on recorded runs.

    python benchmarks/corpus.py FOLDER [--runs]

Exits nonzero if the `progress` policy misses a target.
"""

import gzip
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import click
from rich.console import Console
from rich.table import Table

DEAD_TAIL = 8


@dataclass(frozen=True)
class Truth:
    source: str
    outcome: str
    tail_start: int | None
    """The first call of a final stretch in which no call and result is new to the turn."""


@dataclass(frozen=True)
class Score:
    solved: int
    warned: int
    touched: int
    stopped: int
    tails: int
    calls_to_stop: list[int]
    saved_share: float

    def misses(self) -> list[str]:
        targets = {
            "at most 2 solved runs denied or stopped": self.touched <= 2,
            "at most 1 solved run stopped": self.stopped <= 1,
            "every dead tail stopped": len(self.calls_to_stop) == self.tails,
            "under 5% of solved runs warned": self.warned < 0.05 * self.solved,
            "at least 1% of failed runs' tokens after a stop": self.saved_share >= 0.01,
        }
        return [target for target, met in targets.items() if not met]

    def cells(self) -> list[str]:
        delay = f"{median(self.calls_to_stop):g}" if self.calls_to_stop else "-"
        counts = map(str, (self.solved, self.warned, self.touched, self.stopped))
        return [*counts, f"{len(self.calls_to_stop)} of {self.tails}", delay, f"{self.saved_share:.1%}"]


def truths_in(folder: Path) -> dict[str, Truth]:
    truths = {}
    for path in sorted(folder.glob("*.jsonl.gz")):
        source = path.name.removesuffix(".jsonl.gz")
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for run in map(json.loads, lines):
                truths[run["id"]] = Truth(source, run["outcome"], tail_start(run["events"]))
    return truths


def tail_start(events: list[dict[str, Any]]) -> int | None:
    seen: set[str] = set()
    calls = start = 0
    for event in events:
        if event["type"] == "user":
            seen.clear()
        elif event["type"] == "call":
            calls += 1
            pair = json.dumps([event["tool"], event["args"], event["result"]], sort_keys=True)
            start = start if pair in seen else calls
            seen.add(pair)
    return start if calls - start >= DEAD_TAIL else None


def replay(folder: Path, policy: str) -> list[dict[str, Any]]:
    paths = map(str, sorted(folder.glob("*.jsonl.gz")))
    command = [sys.executable, "-m", "dsh_bridle", "replay", "--json", "--set", f"policy={policy}", *paths]
    return list(map(json.loads, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()))


def first(run: dict[str, Any], *actions: str) -> dict[str, Any] | None:
    return next((found for found in run["interventions"] if found["action"] in actions), None)


def score(runs: list[dict[str, Any]], truths: dict[str, Truth]) -> Score:
    solved, failed = ([run for run in runs if truths[run["id"]].outcome == kind] for kind in ("solved", "failed"))
    tails = [(start, first(run, "stop")) for run in runs if (start := truths[run["id"]].tail_start) is not None]
    return Score(
        solved=len(solved),
        warned=sum(bool(first(run, "warn")) for run in solved),
        touched=sum(bool(first(run, "deny", "stop")) for run in solved),
        stopped=sum(bool(first(run, "stop")) for run in solved),
        tails=len(tails),
        calls_to_stop=[stop["call"] + 1 - start for start, stop in tails if stop],
        saved_share=sum(run["tokens_after_stop"] for run in failed) / max(1, sum(run["tokens"] for run in failed)),
    )


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--runs", "list_runs", is_flag=True, help="List each run with a denial or a stop.")
def main(folder: Path, list_runs: bool) -> None:
    if not (truths := truths_in(folder)):
        raise click.ClickException(f"There is no .jsonl.gz file in {folder}")
    runs = replay(folder, "progress")
    overall = score(runs, truths)
    solved_columns = ("Solved runs", "warned", "denied or stopped", "stopped")
    table = Table("", *solved_columns, "Dead tails stopped", "Median calls to stop", "Failed runs' tokens after a stop")
    table.add_row("progress", *overall.cells())
    table.add_row("strict", *score(replay(folder, "strict"), truths).cells(), end_section=True)
    for source in sorted({truth.source for truth in truths.values()}):
        rest = [run for run in runs if truths[run["id"]].source != source]
        table.add_row(f"without {source}", *score(rest, truths).cells())
    Console(width=120).print(table)
    for run in runs if list_runs else ():
        if found := first(run, "stop") or first(run, "deny"):
            print(truths[run["id"]].outcome, run["id"], f"{run['calls']} calls:", *found.values())
    if overall.misses():
        raise click.ClickException(f"Missed: {'; '.join(overall.misses())}")


if __name__ == "__main__":
    main()
