"""Runs a many-tools workload with dsh-bridle, and compares each time with the stock host's and with the limit.

DRIVER is the workload, a host plugin that reads BENCH_* variables and prints one JSON line. The limit is stock's time
when no plugin listens. Exits nonzero if agents end up seeing anything other than on stock, or if a target is missed.
"""

import json
import os
import re
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from threading import Timer
from typing import Any

import click

from dsh_bridle.dsh.scripted.driven import scratch_folder
from dsh_bridle.dsh.scripted.launch import (
    OFFLINE_ROWS,
    Row,
    bundle_row,
    host_command,
    offline_env,
    plugin_row,
    write_patch,
)

HOST_SECONDS = 240


@dataclass(frozen=True)
class Workload:
    """What one start of the host measures."""

    targets: Mapping[str, float | None]
    """By scenario, the most that our time may be, as a multiple of the limit."""
    env: Mapping[str, str] = field(default_factory=dict)

    def label(self, scenario: str) -> str:
        return " ".join([scenario, *(f"{key}={value}" for key, value in self.env.items())])


WORKLOADS = [
    Workload({"mount": 1.07, "dispose": 1.22, "connect": 1.2, "disconnect": 0.91}),
    Workload({"mount": 1.1, "assemble": None}, {"MODE": "ptc"}),
    Workload({"execute": 1, "assemble": None, "turn": 1}, {"TOOLS": "1000"}),
]
WAITING_FOR_THE_ENGINE = ("execute", "turn")

Results = dict[str, dict[str, Any]]


def bundle_rows(workload: Workload, off: Sequence[str] = ()) -> list[Row]:
    # `execute` repeats itself, so a governor that enforces would deny it.
    governor = {"mode": "observe"} if "execute" in workload.targets else {}
    return [bundle_row("governor", governor), bundle_row("perf", dict.fromkeys(off, False))]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def run_driver(driver: Path, workload: Workload, rows: Sequence[Row]) -> Results:
    """The driver's results, by scenario."""
    with scratch_folder() as folder, (folder / "stderr").open("w+", encoding="utf-8", errors="replace") as stderr:
        patch = write_patch(folder / "patch.yml", [*OFFLINE_ROWS, *rows, plugin_row("driver", driver)])
        env = {
            **{key: value for key, value in os.environ.items() if not key.startswith(("BENCH_", "DSH_"))},
            **offline_env(folder / "home", f"http://127.0.0.1:{free_port()}"),
            **{f"BENCH_{key}": value for key, value in workload.env.items()},
            "BENCH_SCENARIOS": ",".join(workload.targets),
            "DSH_BRIDLE_PYTHON": sys.executable,
            # The host sweeps the temporary folder in the background, which would count in the samples.
            **dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(folder)),
        }
        work = folder.parent  # The prompt names it, so it must be the same in each run.
        command = [*host_command(), "--profile", "sdk", "--patch", str(patch)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=work, env=env, stdin=pipe, stdout=pipe, stderr=stderr) as host:
            assert host.stdout
            watchdog = Timer(HOST_SECONDS, host.kill)
            watchdog.start()
            line = next((line for line in host.stdout if line.startswith(b'{"bench"')), None)
            watchdog.cancel()
        stderr.seek(0)
        said = stderr.read()
    answer: dict[str, Any] = json.loads(line) if line else {"error": "it printed no result"}
    if "results" not in answer:
        raise click.ClickException(f"the driver failed: {answer.get('error')}\n{said}")
    if complaint := re.search(r"\[dsh-bridle\] (?!observed ).*", said):
        raise click.ClickException(f"the bundle did not run in full: {complaint[0]}")
    return dict(answer["results"])


def run_sides(driver: Path, workload: Workload, rounds: int, without: Sequence[str]) -> dict[str, list[Results]]:
    """The results of each round, by side. Stock is slow and far from the others, so it runs once."""
    quiet = replace(workload, env={**workload.env, "LISTENERS": "none"})
    sides = {"limit": (quiet, []), "ours": (workload, bundle_rows(workload))}
    sides |= {key: (workload, bundle_rows(workload, [key])) for key in without}
    runs = {"stock": [run_driver(driver, workload, [])]}
    for number in range(rounds):
        click.echo(f"Round {number + 1} of {rounds}: {workload.label(','.join(workload.targets))}", err=True)
        for side in list(sides)[:: -1 if number % 2 else 1]:
            results = run_driver(driver, *sides[side])
            runs.setdefault(side, []).append(results)
            for scenario, result in results.items():
                if side != "limit" and result["digest"] != runs["stock"][0][scenario]["digest"]:
                    raise click.ClickException(f"{workload.label(scenario)}: the digest differs from stock's")
    return runs


@dataclass(frozen=True)
class Figure:
    label: str
    target: float | None
    ms: Mapping[str, Sequence[float]]
    """By side and round."""

    def ratios(self, side: str, base: str) -> list[float]:
        return [time / base_time for time, base_time in zip(self.ms[side], self.ms[base], strict=True)]

    @property
    def missed(self) -> bool:
        return self.target is not None and median(self.ratios("ours", "limit")) > self.target


def measure(driver: Path, rounds: int, without: Sequence[str]) -> Iterator[Figure]:
    for workload in WORKLOADS:
        runs = run_sides(driver, workload, rounds, without)
        for scenario, target in workload.targets.items():
            clock = "wall" if scenario in WAITING_FOR_THE_ENGINE else "cpu"
            ms = {side: [results[scenario][clock] for results in played] for side, played in runs.items()}
            yield Figure(workload.label(scenario), target, ms)


def print_figures(figures: Sequence[Figure], without: Sequence[str]) -> None:
    click.echo(f"\n{'':22}{'stock ms':>10}{'limit ms':>10}{'ours ms':>10}{'ours/limit':>12}{'spread':>14}{'target':>8}")
    for figure in figures:
        ratios = figure.ratios("ours", "limit")
        times = "".join(f"{median(figure.ms[side]):10.2f}" for side in ("stock", "limit", "ours"))
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        click.echo(f"{figure.label:22}{times}{median(ratios):12.2f}{spread:>14}{figure.target or '':>8}")
    if without:
        click.echo(f"\n{'Times as slow without':22}{''.join(f'{key:>14}' for key in without)}")
        for figure in figures:
            cells = "".join(f"{median(figure.ratios(key, 'ours')):14.2f}" for key in without)
            click.echo(f"{figure.label:22}{cells}")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("driver", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rounds", default=5, type=click.IntRange(min=1), help="Runs of each side per figure.")
@click.option("--without", multiple=True, metavar="KEY", help="Also run dsh-bridle with this optimisation off.")
def main(driver: Path, rounds: int, without: Sequence[str]) -> None:
    figures = list(measure(driver, rounds, without))
    print_figures(figures, without)
    click.echo("\nEvery digest is the same as stock's.")
    if missed := [figure.label for figure in figures if figure.missed]:
        raise click.ClickException(f"above the target: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
