"""Runs a many-tools workload on the stock host and with dsh-bridle, in turn, and prints stock's time divided by ours.

    python benchmarks/accelerator.py DRIVER

DRIVER is the workload, a host plugin that reads BENCH_* variables and prints one JSON line.
Exits nonzero if the agents end up seeing anything other than on stock, or if a ratio is below its floor.
"""

import json
import os
import re
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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

    floors: Mapping[str, float | None]
    """The least acceptable ratio, by scenario."""
    env: Mapping[str, str] = field(default_factory=dict)

    def label(self, scenario: str) -> str:
        return " ".join([scenario, *(f"{key}={value}" for key, value in self.env.items())])


TARGETS = [
    Workload({"mount": 12, "dispose": 20, "connect": 35, "disconnect": 200}),
    Workload({"mount": 20, "assemble": 3}, {"MODE": "ptc"}),
    Workload({"execute": 1, "assemble": 0.85}, {"TOOLS": "1000"}),
]
SMALL_HOST = Workload(dict.fromkeys(["mount", "execute", "assemble", "turn"]), {"TOOLS": "10", "LISTENERS": "none"})
GROWTH = [("TOOLS", "100", "1000"), ("AGENTS", "3", "30")]
GROWING = ["mount", "execute", "assemble"]


def bundle_rows(workload: Workload) -> list[Row]:
    # `execute` repeats itself, so a governor that enforces would deny it.
    governor = {"mode": "observe"} if "execute" in workload.floors else {}
    return [bundle_row("governor", governor), bundle_row("perf")]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def run_driver(driver: Path, workload: Workload, rows: Sequence[Row]) -> dict[str, Any]:
    """The driver's results, by scenario."""
    with scratch_folder() as folder, (folder / "stderr").open("w+", encoding="utf-8", errors="replace") as stderr:
        patch = write_patch(folder / "patch.yml", [*OFFLINE_ROWS, *rows, plugin_row("driver", driver)])
        env = {
            **{key: value for key, value in os.environ.items() if not key.startswith(("BENCH_", "DSH_"))},
            **offline_env(folder / "home", f"http://127.0.0.1:{free_port()}"),
            **{f"BENCH_{key}": value for key, value in workload.env.items()},
            "BENCH_SCENARIOS": ",".join(workload.floors),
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


def compare(driver: Path, workload: Workload, ours_first: bool = False) -> dict[str, tuple[float, float]]:
    """Stock's milliseconds and ours, by scenario."""
    click.echo(f"Running {workload.label(','.join(workload.floors))}", err=True)
    order = [True, False] if ours_first else [False, True]
    runs = {ours: run_driver(driver, workload, bundle_rows(workload) if ours else []) for ours in order}
    times = {}
    for scenario in workload.floors:
        stock, ours = runs[False][scenario], runs[True][scenario]
        if stock["digest"] != ours["digest"]:
            raise click.ClickException(f"{workload.label(scenario)}: the digest differs from stock's")
        clock = "wall" if scenario in ("execute", "turn") else "cpu"  # These wait for the engine.
        times[scenario] = (stock[clock], ours[clock])
    return times


def report_ratios(driver: Path, rounds: int) -> list[str]:
    """Returns the rows that are below their floor."""
    workloads = [*TARGETS, SMALL_HOST]
    results = [[compare(driver, workload, number % 2 == 1) for workload in workloads] for number in range(rounds)]
    missed = []
    click.echo(f"\n{'scenario':34} {'stock ms':>9} {'ours ms':>8} {'ratio':>7} {'spread':>15} {'floor':>6}")
    for index, workload in enumerate(workloads):
        for scenario, floor in workload.floors.items():
            pairs = [result[index][scenario] for result in results]
            ratios = [stock / ours for stock, ours in pairs]
            stock_ms, ours_ms = map(median, zip(*pairs, strict=True))
            spread = f"{min(ratios):.1f} to {max(ratios):.1f}"
            label = workload.label(scenario)
            click.echo(f"{label:34} {stock_ms:9.2f} {ours_ms:8.2f} {median(ratios):7.1f} {spread:>15} {floor or '':>6}")
            if floor and median(ratios) < floor:
                missed.append(label)
    return missed


def report_growth(driver: Path) -> None:
    lines = [f"\n{'growth':34} {'stock ms':>22} {'':>6} {'ours ms':>20}"]
    for key, *sizes in GROWTH:
        small, large = (compare(driver, Workload(dict.fromkeys(GROWING), {key: size})) for size in sizes)
        for scenario in GROWING:
            sides = zip(small[scenario], large[scenario], strict=True)
            cells = [f"{before:9.2f} to {after:9.2f} {after / before:5.1f}x" for before, after in sides]
            lines.append(f"{f'{scenario} {key}={sizes[0]} to {sizes[1]}':34} {''.join(cells)}")
    click.echo("\n".join(lines))


@click.command(help=__doc__)
@click.argument("driver", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rounds", default=3, show_default=True, type=click.IntRange(min=1), help="Pairs of runs per ratio.")
def main(driver: Path, rounds: int) -> None:
    missed = report_ratios(driver, rounds)
    report_growth(driver)
    click.echo("\nEvery digest is the same as stock's.")
    if missed:
        raise click.ClickException(f"below the floor: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
