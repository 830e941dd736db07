"""Shows how the time and memory of `dsh-bridle replay` grow with a history, as many logs and as one.

    python benchmarks/replay_scale.py [MEGABYTES ...] [--against SRC]

Sizes are before compression. SRC is the `src` folder of another version, which replays the same logs. Exits nonzero
if memory or time per megabyte is not flat, or if that version is faster.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from string import ascii_lowercase

import click
import psutil

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STEPS_PER_TURN = 30
MOST_GROWTH = 1.5

chance = random.Random(0)
WORDS = ["".join(chance.choices(ascii_lowercase, k=chance.randint(2, 9))) for _ in range(5000)]
LINES = [" ".join(chance.choices(WORDS, k=10)) for _ in range(20_000)]

Event = tuple[str, dict[str, object]]


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    peak_megabytes: float
    calls: int


def prose(lines: int) -> str:
    return "\n".join(chance.choices(LINES, k=lines))


def step(call_id: str, command: str, output: str) -> list[Event]:
    thought, arguments = prose(6), json.dumps({"command": command, "description": prose(1)})
    content = [{"type": "reasoning", "text": thought}, {"type": "tool-call", "id": call_id, "arguments": arguments}]
    stream = [{"type": "reasoning-chunks", "texts": thought.split(" ")}]
    usage = {"inputTokens": 900, "cacheReadTokens": 20_000, "outputTokens": 150}
    source = {"provider": "deepseek-official", "model": "deepseek-v4-flash"}
    return [
        ("step/start", {}),
        ("assistant/message", {"message": {"content": content, "source": source}, "usage": usage, "stream": stream}),
        ("tool/call", {"callId": call_id, "name": "bash", "arguments": arguments}),
        ("tool/result", {"message": {"toolCallId": call_id, "content": [{"type": "text", "text": output}]}}),
        ("step/end", {}),
    ]


def batches() -> Iterator[list[Event]]:
    """Endless turns, of which one in ten is a loop."""
    for turn in count():
        yield [("turn/start", {}), ("user/message", {"content": [], "source": {"kind": "user"}})]
        repeated = (prose(1), prose(60)) if turn % 10 == 0 else None
        for number in range(STEPS_PER_TURN):
            yield step(f"{turn}-{number}", *(repeated or (prose(1), prose(60))))
        yield [("turn/end", {"reason": {"kind": "completed"}})]


def write_log(folder: Path, size: int) -> int:
    """Writes a frame for each batch, as the host does. Returns the number of calls."""
    now, written, calls = 1_780_000_000_000, 0, 0
    folder.mkdir(parents=True)
    with (folder / "session.v4.jsonl.zstd").open("wb") as file:
        header = {"type": "session", "version": 4, "id": folder.name, "createdAt": now}
        file.write(zstd.compress(json.dumps(header).encode() + b"\n"))
        for batch in batches():
            now += 3000
            data = "".join(json.dumps({"type": kind, "time": now, "data": data}) + "\n" for kind, data in batch)
            file.write(zstd.compress(data.encode(), level=1))
            written += len(data)
            calls += sum(kind == "tool/call" for kind, _ in batch)
            if written >= size:
                break
    return calls


def replay(home: str, calls: int, source: Path | None = None) -> Cost:
    command = [sys.executable, "-m", "dsh_bridle", "replay"]
    env = {**os.environ, "DSH_HOME": home, "LC_ALL": "C.UTF-8", **({"PYTHONPATH": str(source)} if source else {})}
    with psutil.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        cpu, peak = 0.0, 0
        while process.poll() is None:
            with suppress(psutil.Error):
                cpu, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode or f" {calls:,} calls" not in process.stdout.read():
            raise click.ClickException(f"the replay did not read all {calls:,} calls")
    return Cost(cpu, peak / 10**6, calls)


def measure(megabytes: int, logs: int, other: Path | None) -> tuple[Cost, Cost | None]:
    with tempfile.TemporaryDirectory() as home:
        folders = (Path(home, "sessions", "--p--", f"run{number}") for number in range(logs))
        calls = sum(write_log(folder, megabytes * 10**6 // logs) for folder in folders)
        with ThreadPoolExecutor() as pool:  # At the same time, so that a busy machine slows both alike.
            theirs = pool.submit(replay, home, calls, other) if other else None
            return replay(home, calls), theirs.result() if theirs else None


@click.command(help=__doc__)
@click.argument("sizes", nargs=-1, type=click.IntRange(min=1))
@click.option("--against", metavar="SRC", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(sizes: tuple[int, ...], against: Path | None) -> None:
    worst = worst_against = 0.0
    click.echo("     MB    logs     calls   CPU s   MB/s  peak MB  time per MB  memory" + "  against" * bool(against))
    for many in (True, False):
        first: tuple[float, float] | None = None
        for megabytes in sorted(sizes or (50, 250, 1000)):
            logs = megabytes if many else 1
            cost, other = measure(megabytes, logs, against)
            pace = cost.cpu_seconds / megabytes
            first = first or (pace, cost.peak_megabytes)
            slower, larger = pace / first[0], cost.peak_megabytes / first[1]
            ratio = cost.cpu_seconds / other.cpu_seconds if other else 0
            worst, worst_against = max(worst, slower, larger), max(worst_against, ratio)
            click.echo(
                f"{megabytes:7,} {logs:7,} {cost.calls:9,} {cost.cpu_seconds:7.1f} {1 / pace:6.1f}"
                f" {cost.peak_megabytes:8.0f} {slower:11.2f}x {larger:6.2f}x" + (f" {ratio:7.2f}x" if other else "")
            )
    if worst > MOST_GROWTH:
        raise click.ClickException(f"a cost grew {worst:.2f} times")
    if worst_against > 1:
        raise click.ClickException(f"it took {worst_against:.2f} times as long as {against}")


if __name__ == "__main__":
    main()
