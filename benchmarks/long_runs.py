"""Shows that the governor's memory and time stay flat, and what it adds to a call.

    python benchmarks/long_runs.py [--events N] [--agents N]

Exits nonzero if a target is missed.
"""

import json
import random
import subprocess
import sys
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from statistics import median, quantiles
from string import ascii_lowercase
from threading import Thread

import click
import psutil

from dsh_bridle.dsh.scripted.driven import driven_host, scratch_folder
from dsh_bridle.dsh.scripted.launch import offline_env, plugin_row
from dsh_bridle.dsh.scripted.model import Request, ScriptedModel
from dsh_bridle.dsh.scripted.wire import Reply, call

CONCURRENT = 50
PARTS = 5
MOST_ENGINE_MB = 100
MOST_GROWTH = 1.5
LOOP_PROMPT = "Go in circles."

chance = random.Random(0)
WORDS = ["".join(chance.choices(ascii_lowercase, k=chance.randint(2, 9))) for _ in range(3000)]
# Results of about 1 kB that look like a numbered listing.
TEXTS = ["\n".join(f"{row}: {' '.join(chance.choices(WORDS, k=7))}" for row in range(20)) for _ in range(500)]


def endless_turns() -> Iterator[bytes]:
    """No person ever writes, so the engine has to forget by itself."""
    for number in count():
        text = TEXTS[number % len(TEXTS)]
        for event in (
            {"type": "Step"},
            {"type": "StreamText", "text": text[:200]},
            {"type": "Usage", "input_tokens": 1000, "output_tokens": 50},
            {"type": "Call", "id": str(number), "tool": "read", "arguments": {"path": f"src/file{number}.py"}},
            {"type": "Result", "id": str(number), "text": f"file{number}\n{text}"},
        ):
            yield json.dumps([1, {**event, "agent": f"agent{number % CONCURRENT}", "time": number}]).encode() + b"\n"


def row(label: str, values: Sequence[float]) -> None:
    click.echo(f"  {label:28}" + "".join(f"{value:9.1f}" for value in values))


def through_the_engine(events: int) -> dict[str, bool]:
    click.echo(f"{events:,} events of {CONCURRENT} agents through the engine, in {PARTS} parts")
    lines, size, verdicts = endless_turns(), events // PARTS, 0
    seconds, megabytes = [0.0], []
    command = [sys.executable, "-m", "dsh_bridle", "serve"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as engine:
        requests, answers, process = engine.stdin, engine.stdout, psutil.Process(engine.pid)
        assert requests and answers

        def feed() -> None:
            requests.writelines(islice(lines, size))
            requests.flush()

        for _ in range(PARTS):
            (feeder := Thread(target=feed)).start()
            verdicts += sum(answer != b"[1,null]" for answer in islice(filter(None, map(bytes.strip, answers)), size))
            feeder.join()
            seconds.append(sum(process.cpu_times()[:2]))
            megabytes.append(process.memory_info().rss / 1e6)
    micros = [(seconds[part + 1] - seconds[part]) / size * 1e6 for part in range(PARTS)]
    row("CPU microseconds per event", micros)
    row("engine MB", megabytes)
    return {
        "no verdict on healthy work": verdicts == 0,
        "the engine's memory": max(megabytes) < MOST_ENGINE_MB,
        "flat time per event": micros[-1] < MOST_GROWTH * micros[0],
    }


def script(request: Request) -> Reply:
    """Healthy agents make the loopers' call too, as often as is allowed, so a mix-up of ledgers would show."""
    step = request.transcript.count('"tool_use"')
    if LOOP_PROMPT in request.transcript or step < 3:
        return call("look", at=0)
    return call("look", at=step) if step < 5 else Reply(text="Done.")


def through_the_host(agents: int) -> dict[str, bool]:
    click.echo(f"{CONCURRENT} agents at once, then {agents:,} in succession through the host, in {PARTS} parts")
    plan = {"texts": TEXTS, "concurrent": CONCURRENT, "successive": agents, "parts": PARTS, "loopPrompt": LOOP_PROMPT}
    megabytes = []

    def weigh_engine(host_pid: str) -> None:
        megabytes.append(sum(child.memory_info().rss for child in psutil.Process(int(host_pid)).children()) / 1e6)

    with scratch_folder() as folder, ScriptedModel(script) as model:
        env = {**offline_env(folder / "home", model.url), "DSH_BRIDLE_PYTHON": sys.executable}
        rows = [plugin_row("long-runs", Path(__file__).with_suffix(".mjs"))]
        with driven_host(folder / "run", "sdk", rows, env, plan) as host:
            result = host.result(1800, weigh_engine)
    size = agents // PARTS
    millis = [median(run["ms"] for run in result["inTurn"][part * size :][:size]) for part in range(PARTS)]
    row("milliseconds per agent", millis)
    row("engine MB", megabytes)
    row("host heap MB", heaps := [heap / 1e6 for heap in result["heaps"]])
    wrong = sum(not run["right"] for run in result["together"] + result["inTurn"])
    click.echo(f"  agents with a wrong verdict: {wrong}")
    plain, governed = (quantiles(result["latency"][side], n=100) for side in ("plain", "governed"))
    for percent in (50, 99):
        before, after = plain[percent - 1], governed[percent - 1]
        click.echo(f"p{percent} of a call: {before:.2f} ms plain, {after:.2f} ms governed, {after - before:+.2f} ms")
    return {
        "every verdict reaches its agent": wrong == 0,
        "flat memory in the host": heaps[-1] < MOST_GROWTH * heaps[0] and megabytes[-1] < MOST_GROWTH * megabytes[0],
        "flat time per agent": millis[-1] < MOST_GROWTH * millis[0],
        "under 1 ms added at p99": governed[98] - plain[98] < 1,
    }


@click.command(help=__doc__)
@click.option("--events", default=1_000_000, type=click.IntRange(min=10_000))
@click.option("--agents", default=1000, type=click.IntRange(min=PARTS))
def main(events: int, agents: int) -> None:
    targets = through_the_engine(events) | through_the_host(agents - agents % PARTS)
    if missed := [target for target, met in targets.items() if not met]:
        raise click.ClickException(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
