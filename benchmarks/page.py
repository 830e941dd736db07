"""Compares how long a long conversation takes to open in the host's page, with dsh-bridle and without.

    python benchmarks/page.py [--steps N] [--rounds N] [--folder PATH]

Needs `chromium` on the PATH. Exits nonzero if the target is missed.
"""

import random
import shutil
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from string import ascii_lowercase

import click
from playwright.sync_api import Browser, Page, sync_playwright

from dsh_bridle.dsh.home.profiles import Profile
from dsh_bridle.dsh.install.installer import install, uninstall
from dsh_bridle.dsh.scripted.driven import scratch_folder
from dsh_bridle.dsh.scripted.launch import offline_env
from dsh_bridle.dsh.scripted.model import Request, ScriptedModel
from dsh_bridle.dsh.scripted.web import OFFLINE_BROWSER, add_misplaced_packages, web_host
from dsh_bridle.dsh.scripted.wire import Reply, call

MOST_RATIO = 1.10
TITLE = "Read every file"
STEPS_PER_DENIAL = 50
PATIENCE_MS = 120_000
# The conversation is open once its last row is painted: the host's own for a failed turn, or the card in its place.
LAST_ROW = {"stock": "[data-chat-flow-kind=turn-error]", "dsh-bridle": "[data-bridle=stop] button"}
UNTIL_PAINTED = """(selector) => new Promise((resolve) => {
  const look = () => requestAnimationFrame(document.querySelector(selector) ? () => resolve(performance.now()) : look);
  look();
})"""


def open_page(browser: Browser, url: str) -> Page:
    page = browser.new_page(locale="en-US")
    page.set_default_timeout(PATIENCE_MS)
    page.goto(url)
    return page


def record(browser: Browser, folder: Path, steps: int) -> None:
    """Play one turn under the governor, with a denial now and then and a stop at its end. Both sides get its log."""
    ours, stock = (Profile(folder / side / "home", "web") for side in ("dsh-bridle", "stock"))
    add_misplaced_packages(ours.home)
    install(ours)
    chance, last_step = random.Random(0), threading.Event()

    def script(request: Request) -> Reply:
        request.body.clear()  # The model keeps each request, and they add up to gigabytes.
        if request.number == steps - 1:
            last_step.set()
        name = "".join(chance.choices(ascii_lowercase, k=10))
        (folder / "dsh-bridle" / "work" / name).write_text(name[::-1], encoding="utf-8")
        return call("read", file_path=name) if request.number % STEPS_PER_DENIAL else call("glob", pattern=name)

    row = {"id": "bridle-governor", "config": {"maxStepsPerTurn": steps, "denyTools": ["glob"]}}
    with ScriptedModel(script) as model, web_host(ours.home.parent, offline_env(ours.home, model.url), [row]) as host:
        page = open_page(browser, host.url)
        page.locator("[contenteditable=true]").fill(TITLE)
        page.get_by_role("button", name="Send message").click()
        page.locator("[data-bridle=note]").wait_for()
        page.goto("about:blank")
        if not last_step.wait(steps):
            raise click.ClickException(f"The turn ended after {len(model.requests)} steps.")
        page.goto(host.url)
        page.locator(LAST_ROW["dsh-bridle"]).first.wait_for()
        page.close()
    shutil.copytree(ours.home, stock.home)
    uninstall(stock)


def measure(page: Page, last_row: str) -> dict[str, float]:
    """Milliseconds to open the conversation from the sidebar, and to load the whole page with it open."""
    page.get_by_role("button", name="New session").last.click()
    page.locator("[data-phase=hero]").wait_for()
    page.reload()  # The page then holds nothing of the conversation.
    row = page.get_by_role("treeitem").filter(has_text=TITLE).last
    row.wait_for()
    page.wait_for_timeout(1500)
    opening = f"async (row, last) => -performance.now() + (row.click(), await ({UNTIL_PAINTED})(last))"
    clicked = row.evaluate(opening, last_row)
    page.reload(wait_until="commit")
    return {"from the sidebar": clicked, "with the page": page.evaluate(UNTIL_PAINTED, last_row)}


@click.command()
@click.option("--steps", default=2000)
@click.option("--rounds", default=11)
@click.option("--folder", type=click.Path(path_type=Path), help="Keep the conversation here, for the next run.")
def main(steps: int, rounds: int, folder: Path | None) -> None:
    with ExitStack() as stack:
        folder = (folder or stack.enter_context(scratch_folder())).resolve()
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE_BROWSER)
        if not (folder / "stock").exists():
            click.echo(f"Recording {steps:,} steps")
            record(browser, folder, steps)
        install(Profile(folder / "dsh-bridle" / "home", "web"))  # A kept folder holds the bundle of an earlier run.
        pages = {}
        for side in LAST_ROW:
            env = offline_env(folder / side / "home", "http://127.0.0.1")
            host = stack.enter_context(web_host(folder / "dsh-bridle", env))  # The conversation's own workspace.
            pages[side] = open_page(browser, host.url)
        samples = []
        for number in range(rounds + 1):
            order = sorted(LAST_ROW, reverse=bool(number % 2))
            samples.append({side: measure(pages[side], LAST_ROW[side]) for side in order})
    del samples[0]  # It fills the browser's cache.

    click.echo(f"{'Opening':20}{'stock':>10}{'dsh-bridle':>12}{'ratio':>8}   (medians of {rounds} rounds)")
    ratios = []
    for way in samples[0]["stock"]:
        stock, ours = (median(sample[side][way] for sample in samples) for side in LAST_ROW)
        ratios.append(median(sample["dsh-bridle"][way] / sample["stock"][way] for sample in samples))
        click.echo(f"{way:20}{stock:7.0f} ms{ours:9.0f} ms{ratios[-1]:8.2f}")
    click.echo(f"Target: at most {MOST_RATIO:.2f}. {'Met' if max(ratios) <= MOST_RATIO else 'Missed'}.")
    sys.exit(max(ratios) > MOST_RATIO)


if __name__ == "__main__":
    main()
