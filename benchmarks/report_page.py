"""Shows how long the report takes to open, to search and to sort in Chromium.

    python benchmarks/report_page.py [RUNS]

Exits nonzero if it takes more than two seconds to open. The CPU time of the page's process varies less with load.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import click
from playwright.sync_api import sync_playwright
from replay_scale import Event, prose, step

MOST_SECONDS = 2
REPEATS = 5

# Each ends when the next frame has been painted.
PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
OPENED = f"async () => {{ {PAINTED}; return performance.now(); }}"
TIMED = f"async () => {{ const start = performance.now(); ACTION; {PAINTED}; return performance.now() - start; }}"
ACTIONS = {
    "search": "Object.assign(document.querySelector('#all input'), {value: 'ab'}).dispatchEvent(new Event('input'))",
    "sort": "document.querySelector('#all thead button').click()",
}


def write_history(folder: Path, runs: int) -> None:
    """Over four months and forty projects. One run in five is a loop."""
    for number in range(runs):
        now = 1_780_000_000_000 + number * 120 * 86_400_000 // runs
        header = {"type": "session", "version": 4, "id": f"session-{number:036x}", "cwd": f"/code/project{number % 40}"}
        events: list[Event] = [("session/title", {"title": prose(1)}), ("user/message", {"source": {"kind": "user"}})]
        repeated = (prose(1), prose(1)) if number % 5 == 0 else None
        for at in range(10 if repeated else 2):
            events += step(str(at), *(repeated or (prose(1), prose(1))))
        records = [{**header, "createdAt": now}, *({"type": kind, "time": now, "data": data} for kind, data in events)]
        (folder / f"{number}.jsonl").write_text("\n".join(map(json.dumps, records)) + "\n", encoding="utf-8")


@click.command(help=__doc__)
@click.argument("runs", type=click.IntRange(min=1), default=5000)
def main(runs: int) -> None:
    if not (chromium := shutil.which("chromium")):
        raise click.ClickException("needs chromium on the PATH")
    times: dict[str, list[float]] = {name: [] for name in ("open", "open, CPU", *ACTIONS)}
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        write_history(Path(home), runs)
        report = Path(home, "report.html")
        command = [sys.executable, "-m", "dsh_bridle", "report", home, "-o", str(report)]
        subprocess.run(command, env={**os.environ, "DSH_HOME": home}, check=True, stdout=subprocess.DEVNULL)
        browser = playwright.chromium.launch(executable_path=chromium)
        for _ in range(REPEATS):
            with browser.new_page() as page:
                tools = page.context.new_cdp_session(page)
                tools.send("Performance.enable")
                page.goto(report.as_uri())
                times["open"].append(page.evaluate(OPENED))
                metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
                times["open, CPU"].append(1000 * metrics["ProcessTime"])
                if page.locator("#all tbody tr").count() != runs:
                    raise click.ClickException("the page does not list every run")
                for name, action in ACTIONS.items():
                    times[name].append(page.evaluate(TIMED.replace("ACTION", action)))
        click.echo(f"{runs:,} runs, {report.stat().st_size / 1e6:.1f} MB; medians of {REPEATS}:")
    for name, taken in times.items():
        click.echo(f"{name:>10} {median(taken) / 1000:.2f} s")
    if median(times["open"]) > 1000 * MOST_SECONDS:
        raise click.ClickException(f"the page took more than {MOST_SECONDS} seconds to open")


if __name__ == "__main__":
    main()
