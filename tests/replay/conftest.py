import json

import pytest
from click.testing import CliRunner

from dsh_bridle.cli import cli


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    (folder / "sessions").mkdir(parents=True)
    monkeypatch.setenv("DSH_HOME", str(folder))
    return folder


@pytest.fixture
def sessions(home):
    return home / "sessions"


@pytest.fixture
def bridle():
    """Runs the command line, and checks its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def replayed(bridle):
    """The lines of `replay --json`, by id."""

    def run(*arguments, status=0):
        lines = bridle("replay", "--json", *arguments, status=status).stdout.splitlines()
        return {line["id"]: line for line in map(json.loads, lines)}

    return run
