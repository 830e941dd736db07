import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kit.host import WITHOUT_SDK

PLUGINS = Path(__file__).with_name("plugins")
APPS = {"sdk": "sdk-app", "web": "web-app", "desktop": "web-app", "headless": "headless", "acp": "acp-app"}


class Home:
    """A DSH_HOME with one profile, in which to plant plugins."""

    def __init__(self, path, name="sdk"):
        self.path, self.name = path, name
        self.folder = path / "profiles" / name
        self.folder.mkdir(parents=True)
        self.bundles = ["@deepseek-ai/dsh-base", f"@deepseek-ai/dsh-{APPS[name]}"]
        self.patch = []
        self.python, self.env = ("-m", "dsh_bridle"), {}
        self.save()

    def save(self):
        manifest = {"dsh": {"profile": {"bundles": self.bundles}}}
        (self.folder / "package.json").write_text(json.dumps(manifest), encoding="utf-8")
        (self.folder / "cordis.patch.yml").write_text(json.dumps(self.patch), encoding="utf-8")

    def add(self, *entries):
        self.patch += entries
        self.save()

    def plant(self, name, source=None, **config):
        """`source` is a module's text; by default, that of the plugin of this name in plugins/."""
        source = source or (PLUGINS / f"{name}.mjs").read_text(encoding="utf-8")
        (self.folder / f"{name}.mjs").write_text(source, encoding="utf-8")
        self.add({"insert": [{"id": name, "name": f"./{name}.mjs", "config": config}]})

    def use_host(self, dsh):
        """As for a user who has `dsh` on the PATH, and no SDK beside dsh-bridle."""
        self.python = ("-c", WITHOUT_SDK)
        self.env = {"PATH": f"{Path(dsh).parent}{os.pathsep}{os.environ['PATH']}"}

    def start(self, *options, **env):
        command = [sys.executable, *self.python, "profile", "--profile", self.name, *options]
        env = {**os.environ, "DSH_HOME": str(self.path), "PYTHONUTF8": "1", **self.env, **env}
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")

    def run(self, *options, **env):
        with self.start(*options, **env) as process:
            stdout, stderr = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def report(self, *options, **env):
        done = self.run("--json", *options, **env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture(scope="session")
def make_home(tmp_path_factory):
    return lambda name="sdk": Home(tmp_path_factory.mktemp("user") / "my hôme", name)


@pytest.fixture
def home(make_home):
    return make_home()
