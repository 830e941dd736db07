import json
import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from dsh_bridle.cli import cli
from dsh_bridle.dsh.home.profiles import Profile
from dsh_bridle.dsh.home.rows import compose, profile_layers
from dsh_bridle.dsh.scripted.launch import host_command, offline_env

BASE_BUNDLES = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-sdk-app"]


class Home:
    """A scratch DSH_HOME, and what a user does to one of its profiles."""

    def __init__(self, path, profile="sdk"):
        self.path = path
        self.profile = Profile(path, profile)
        self.manifest, self.patch, self.home_patch = self.profile.manifest, self.profile.patch, self.profile.home_patch
        self.record = self.profile.folder / ".dsh-bridle-install.json"
        self.bundle = path / "profiles" / "node_modules" / "dsh-bridle"

    def run(self, verb, profile="sdk", *, status=0, env=None):
        arguments = [verb, "--profile", profile] if profile is not None else [verb]
        variables = {"DSH_HOME": str(self.path), "DSH_BRIDLE_PYTHON": None, "DSH_PERF_PATCH": None, **(env or {})}
        result = CliRunner().invoke(cli, arguments, env=variables, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def dsh(self, *arguments, command=None):
        env = {**os.environ, **offline_env(self.path, "http://127.0.0.1")}
        command = [command] if command else host_command()
        run = subprocess.run([*command, *arguments], env=env, capture_output=True, encoding="utf-8")
        assert run.returncode == 0, run.stderr
        return run.stdout

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)

    def edit(self, path, old, new):
        assert old.encode() in path.read_bytes()
        self.write(path, path.read_bytes().replace(old.encode(), new.encode()))

    def append(self, path, text):
        self.write(path, path.read_bytes() + text.encode())

    def make_profile(self, patch="[]\n"):
        manifest = {"name": "mine", "dependencies": {}, "dsh": {"profile": {"bundles": BASE_BUNDLES}}}
        self.write(self.manifest, json.dumps(manifest, indent=2) + "\n")
        if patch is not None:
            self.write(self.patch, patch)

    def add_plugin(self, name, row=None, *, listed=True):
        """A plugin with that package name. Loaded, it leaves its config in `globalThis.loaded`."""
        folder = self.profile.folder / "node_modules" / name
        manifest = {"name": name, "version": "1.1.0", "type": "module", "exports": "./index.js"}
        self.write(folder / "package.json", json.dumps({**manifest, "dsh": {"bundle": {"patch": "./patch.yml"}}}))
        self.write(
            folder / "patch.yml", json.dumps([{"insert": [{"name": name, **({"id": name} if row is None else row)}]}])
        )
        source = f"export function apply(ctx, config) {{ (globalThis.loaded ??= {{}})['{name}'] = config ?? null; }}"
        self.write(folder / "index.js", source)
        if listed:
            self.list_bundle(name)

    def list_bundle(self, name):
        manifest = json.loads(self.manifest.read_bytes())
        manifest["dsh"]["profile"]["bundles"].append(name)
        self.write(self.manifest, json.dumps(manifest, indent=2) + "\n")

    def rows(self):
        """The config of each row that is on, but for the page's, which has none."""
        rows = (row for row in compose(profile_layers(self.profile)) if row.id != "bridle-web")
        return {row.id or row.fields["name"]: row.fields.get("config") for row in rows if row.enabled}

    def files(self):
        paths = (Path(folder, name) for folder, _, names in os.walk(self.path) for name in names)
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture
def home_at():
    return Home


@pytest.fixture
def unused_home(tmp_path):
    return Home(tmp_path / "Zoë's home 家")


@pytest.fixture
def home(unused_home):
    unused_home.make_profile()
    return unused_home


@pytest.fixture
def old_home(home):
    """A profile with both old plugins."""
    home.add_plugin("dsh-tool-governor")
    home.add_plugin("dsh-perf-patch", {"id": "perf-patch"})
    home.write(
        home.patch,
        "# Mine.\n"
        "- id: dsh-tool-governor\n"
        "  name: dsh-tool-governor\n"
        "  config:\n"
        "    repeatThreshold: 5  # Polling.\n"
        "    denyTools: ['browser_*']\n"
        "    # maxStepsPerTurn: 50\n",
    )
    return home


@pytest.fixture
def symlink():
    def link(path, target):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.symlink_to(target, target_is_directory=target.is_dir())
        except OSError:
            pytest.skip("this user may not make symbolic links")

    return link
