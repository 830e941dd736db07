"""Times what a person waits for in the real web profile, on the stock host and with dsh-bridle.

Both hosts run side by side with a real MCP server, and take turns at each action. Exits nonzero if any request to the
model differs between them.
"""

import shutil
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles

import click
from waits import script
from waits.hosts import Host, Side, furnish, started
from waits.mcp_server import mcp_server

from dsh_bridle.dsh.scripted.driven import clean_up_on_termination, scratch_folder
from dsh_bridle.dsh.scripted.web import add_misplaced_packages
from dsh_bridle.errors import BridleError

STOCK, OURS = Side("stock", bridled=False), Side("dsh-bridle", bridled=True)
WAITS = {
    "start": "Start to the first request",
    "conversation": "A new conversation",
    "subagent": "A subagent's start",
    "connect": "Connect the server",
    "disconnect": "Disconnect it",
    "plugin": "Load a plugin of 40 tools",
    "nativeStep": "A step, native",
    "ptcStep": "A step, PTC",
}
# Conversations stay open and slow a connect, so the server is switched early, with three of them.
WARM_UP = ["conversation", "conversation", "disconnect", "connect"]
PHASES = [["disconnect", "connect", "plugin"], ["conversation", "nativeStep", "ptcStep", "subagent"]]
REST_SECONDS = 0.1


@dataclass
class Samples:
    """By side and wait. The samples at one index were taken one right after another."""

    times: dict[tuple[Side, str], list[dict[str, float]]] = field(default_factory=lambda: defaultdict(list))
    requests: int = 0

    def add(self, wait: str, taken: dict[Side, tuple[dict[str, float], list[str]]]) -> None:
        (base, (_, expected)), *_others = taken.items()
        for side, (spent, seen) in taken.items():
            if seen != expected:
                difference = script.first_difference(expected, seen)
                raise click.ClickException(
                    f"{WAITS[wait]}: agents see different things on {base.name} and {side.name}.\n{difference}"
                )
            self.times[side, wait].append(spent)
        self.requests += len(expected)

    def cells(self, base: Side, side: Side, wait: str, clock: str) -> str:
        before, after = ([spent[clock] for spent in self.times[one, wait]] for one in (base, side))
        ratios = [second / first for first, second in zip(before, after, strict=True)]
        low, _, high = quantiles(ratios, method="inclusive") if len(ratios) > 1 else ratios * 3
        return f"{median(before):9.1f}{median(after):9.1f}{median(ratios):7.2f} ({low:.2f} to {high:.2f})"

    def table(self, base: Side, side: Side) -> str:
        lines = [f"\n{base.name} and {side.name}: median ms of each, their ratio, and the middle half of the ratios"]
        lines.append(f"{'':28}{'Wall clock':^40}{'CPU of the main thread':^40}{'Pairs':>6}")
        for wait, label in WAITS.items():
            cells = "".join(self.cells(base, side, wait, clock) for clock in ("wall", "cpu"))
            lines.append(f"{label:28}{cells}{len(self.times[side, wait]):6}")
        return "\n".join(lines)


def take_turns(hosts: Sequence[Host], wait: str, samples: Samples) -> None:
    taken = {}
    for host in hosts:
        time.sleep(REST_SECONDS)  # The host before it is still saving its session.
        taken[host.side] = host.time(wait)
    samples.add(wait, taken)


def measure(
    sides: Sequence[Side], plugins: Sequence[Path], tools: int, starts: int, rounds: int, repeats: int
) -> Samples:
    samples = Samples()
    with scratch_folder() as scratch, mcp_server(tools) as url:
        add_misplaced_packages(scratch / "blank")
        folders = {side: scratch / f"side-{number:02}" for number, side in enumerate(sides)}
        rows = {}
        for side, folder in folders.items():
            shutil.copytree(scratch / "blank", folder / "home")
            rows[side] = furnish(folder, side, plugins)
        # The first start unpacks the host's native modules, and is not counted.
        for number in range(max(starts, rounds) + 1):
            click.echo(f"Start {number} of {max(starts, rounds)}" if number else "Warming up", err=True)
            with ExitStack() as stack:
                hosts, taken = [], {}
                for side in sides[:: -1 if number % 2 else 1]:
                    hosts.append(stack.enter_context(started(side, folders[side], rows[side], url)))
                    taken[side] = hosts[-1].time("start")
                    time.sleep(5 * REST_SECONDS)
                (samples if number else Samples()).add("start", taken)
                if 0 < number <= rounds:
                    play_round(hosts, repeats, samples)
    return samples


def play_round(hosts: list[Host], repeats: int, samples: Samples) -> None:
    for wait in WARM_UP:
        take_turns(hosts, wait, Samples())
    for phase in PHASES:
        for _ in range(repeats):
            hosts.reverse()
            for wait in phase:
                take_turns(hosts, wait, samples)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Add a plugin to every host: a package's folder with its dependencies installed, or one module's file.",
)
@click.option("--tools", default=60, type=click.IntRange(min=1), help="Tools on the MCP server.")
@click.option("--starts", default=6, type=click.IntRange(min=1), help="Starts of each host.")
@click.option("--rounds", default=2, type=click.IntRange(min=1), help="Starts after which the other waits are timed.")
@click.option("--repeats", default=8, type=click.IntRange(min=1), help="Times of each other wait in a round.")
@click.option("--without", multiple=True, metavar="KEY", help="Also run dsh-bridle with this optimisation off.")
def main(plugins: Sequence[Path], tools: int, starts: int, rounds: int, repeats: int, without: Sequence[str]) -> None:
    clean_up_on_termination()
    lacking = [Side(f"dsh-bridle without {key}", bridled=True, off=(key,)) for key in without]
    try:
        samples = measure([STOCK, OURS, *lacking], plugins, tools, starts, rounds, repeats)
    except BridleError as error:
        raise click.ClickException(str(error)) from error
    click.echo(samples.table(STOCK, OURS))
    for side in lacking:
        click.echo(samples.table(OURS, side))
    click.echo(f"\nAgents saw the same in all {samples.requests} requests to the model.")


if __name__ == "__main__":
    main()
