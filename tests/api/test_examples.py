import os
import subprocess
import sys
from pathlib import Path

import pytest

from dsh_bridle.dsh.scripted.launch import offline_env
from dsh_bridle.dsh.scripted.model import ScriptedModel
from dsh_bridle.dsh.scripted.wire import call

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(name, *arguments, **options):
    command = [sys.executable, EXAMPLES / name, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=200, **options).stdout


def test_the_plain_loop_is_stopped():
    assert run_example("plain_loop.py").startswith("[dsh-bridle: repeat] dsh-bridle stopped this turn. `read`")


@pytest.mark.slow
def test_the_sdk_run_is_stopped_and_leaves_nothing_in_the_profile(tmp_path):
    home = tmp_path / "home"
    with ScriptedModel(lambda _request: call("mcp__pw__browser_navigate", url="a")) as model:
        env = {**os.environ, **offline_env(home, model.url), "DSH_BRIDLE_PYTHON": ""}
        printed = run_example("sdk_run.py", "Open it.", env=env, cwd=tmp_path)
    assert "Stopped by the rule denyTools" in printed
    assert not list((home / "profiles").rglob("*bridle*"))
