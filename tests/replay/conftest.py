import json
import shutil

import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from dsh_bridle.cli import cli


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    (folder / "sessions").mkdir(parents=True)
    monkeypatch.setenv("DSH_HOME", str(folder))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")  # `language: auto` goes by it.
    return folder


@pytest.fixture
def sessions(home):
    return home / "sessions"


@pytest.fixture
def configure(home):
    """Gives the home a profile with these settings."""

    def write(**config):
        (folder := home / "profiles" / "web").mkdir(parents=True, exist_ok=True)
        (folder / "package.json").write_text("{}", encoding="utf-8")
        patch = json.dumps([{"id": "bridle-governor", "config": config}])
        (folder / "cordis.patch.yml").write_text(patch, encoding="utf-8")

    return write


@pytest.fixture
def priced(configure):
    """A step of the sample logs costs $0.008, and would cost $0.01 with no cache."""
    prices = {
        "*": {"input": 10, "cacheRead": 2, "output": 10},
        "dear": {"input": 1000, "cacheRead": 200, "output": 1000},
    }
    configure(prices=prices)
    return lambda **config: configure(prices=prices, **config)


@pytest.fixture
def bridle():
    """Runs the command line, and checks its exit status."""

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(cli, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def replayed(bridle):
    """The lines of `replay --json`, by id."""

    def run(*arguments, **options):
        lines = bridle("replay", "--json", *arguments, **options).stdout.splitlines()
        return {line["id"]: line for line in map(json.loads, lines)}

    return run


@pytest.fixture
def summary(bridle):
    return lambda *arguments, **options: json.loads(bridle("replay", "--summary", *arguments, **options).stdout)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield (launched := playwright.chromium.launch(executable_path=chromium))
        launched.close()


@pytest.fixture
def report(browser, bridle, tmp_path):
    """Makes the report and opens it. It must load nothing, and log no error."""
    contexts, faults = [], []

    def show(*arguments, status=0, **options):
        bridle("report", "-o", (path := tmp_path / "report.html"), *arguments, status=status)
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.on("console", faults.append)
        page.on("pageerror", faults.append)
        page.goto(path.as_uri())
        return page

    yield show
    for context in contexts:
        context.close()
    assert faults == []
