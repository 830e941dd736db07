"""`pytest --quick` leaves out each test that starts a host or a browser, or that is marked `slow`."""

import os
import re
import sys
from pathlib import Path

import playwright.sync_api
import pytest

HOST_OR_BROWSER = re.compile(r"deepseek_harness_runtime|[\\/]dsh(\.exe)?$|chromium", re.IGNORECASE)
COMMANDS_THAT_START_A_HOST = {"demo", "profile"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help=__doc__)


def pytest_configure(config):
    if config.getoption("quick"):
        sys.addaudithook(_skip_at_launch)
        # It launches from an event loop of its own, which a skip cannot leave.
        playwright.sync_api.sync_playwright = lambda: pytest.skip("needs a browser")
        os.environ["PYTHONPATH"] = str(Path(__file__).with_name("no_host"))


def pytest_runtest_setup(item):
    if item.config.getoption("quick") and item.get_closest_marker("slow"):
        pytest.skip("slow")


def _skip_at_launch(event, arguments):
    if event == "subprocess.Popen":
        command = arguments[1]
        words = command.split() if isinstance(command, str) else list(map(os.fsdecode, command))  # Windows: one line.
        if HOST_OR_BROWSER.search(words[0]) or COMMANDS_THAT_START_A_HOST.intersection(words):
            pytest.skip("needs a host or a browser")
