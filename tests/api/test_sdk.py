import os
import subprocess
import sys
from pathlib import Path

import pytest

import dsh_bridle
from dsh_bridle import Config, ToolConfig, govern, why_stopped
from kit.engines import engines_of
from kit.host import governor_row
from kit.scripts import looping, play


def test_typed_settings_reach_the_host_and_a_result_says_why_it_stopped(start_host):
    config = Config(max_steps_per_turn=12, tools={"poll": ToolConfig(exempt=True)})
    host = start_host(patches=govern(config), env={"DSH_BRIDLE_PYTHON": None, "LC_ALL": "zh_CN.UTF-8"})
    host.mock_tool("poll")
    stop = why_stopped(host.run(looping("poll")))
    assert (stop.rule, len(host.model.requests)) == ("maxStepsPerTurn", 12)
    assert stop.message.isascii()
    assert why_stopped(host.run(play())) is None
    assert "bridle" not in host.stderr


def test_it_takes_the_place_of_an_installed_governor(start_host):
    host = start_host([governor_row(maxStepsPerTurn=2)], patches=govern(accelerate=False))
    host.mock_tool("poll")
    assert why_stopped(host.run(looping("poll"), session_id="s")).rule == "repeat"
    assert len(engines_of(host)) == 1
    assert "Accelerator: not loaded" in host.command("s", "/bridle")["text"]


def test_bad_settings_are_refused_at_once():
    with pytest.raises(ValueError, match="repeat_threshold is -1; allowed: a whole number"):
        Config(repeat_threshold=-1)
    with pytest.raises(ValueError, match="deny_tools is 'bash'; allowed: a list"):
        Config(deny_tools="bash")
    with pytest.raises(TypeError, match="must be a dsh_bridle.Config, not dict"):  # noqa: RUF043
        govern({"repeatThreshold": 5})


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_its_files_outlast_a_forked_child_and_end_with_the_process():
    code = """import os, sys, dsh_bridle
(patch,) = dsh_bridle.govern()
if not os.fork():
    sys.exit()
os.wait()
print(os.path.exists(patch), patch)"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True).stdout
    existed, patch = printed.strip().split(" ", 1)
    assert (existed, Path(patch).parent.exists()) == ("True", False)


def test_every_public_name_exists():
    assert all(hasattr(dsh_bridle, name) for name in dsh_bridle.__all__)


def test_the_engine_starts_without_the_slow_imports():
    code = "import sys, dsh_bridle.dsh.serve; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True).stdout
    assert not {
        "click",
        "rich",
        "jinja2",
        "ruamel.yaml",
        "asyncio",
        "importlib.metadata",
        "genai_prices",
        "apprise",
        "sqlite3",
    } & set(loaded.split())
