import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from dsh_bridle.dsh import BUNDLE
from dsh_bridle.dsh.scripted.launch import plugin_row
from kit.host import Host, perf_row, wait_for

JS = Path(__file__).with_name("js")

LOAD = """async (url, config, env) => {
  Object.assign(process.env, env);
  await (state.fiber = ctx.plugin(await ctx.loader.import(url), config));
  for (const key in env) delete process.env[key];
}"""


class Lab(Host):
    """A host that plays the scenarios in js/."""

    bundle = BUNDLE

    def play(self, scenario, *args):
        """`scenario` is a file's stem and one of its exports, with a dot between."""
        source = "async (url, ...request) => (await ctx.loader.import(url)).play(ctx, ...request)"
        return self.js(source, (JS / "lab.mjs").as_uri(), *scenario.split("."), args)

    def status(self):
        source = "async (url) => (await ctx.loader.import(url)).acceleratorStatus()"
        return {entry["name"]: entry for entry in self.js(source, (self.bundle / "perf" / "status.js").as_uri())}

    def states(self):
        return {name: entry["state"] for name, entry in self.status().items()}

    def hears(self, message):
        wait_for(lambda: message in self.stderr)

    @contextmanager
    def accelerated(self, config=None, *, env=None, bundle=BUNDLE):
        self.bundle = bundle
        self.js(LOAD, (bundle / "perf" / "index.js").as_uri(), config, env or {})
        try:
            yield self
        finally:
            self.js("() => state.fiber.dispose()")
            self.bundle = BUNDLE


@pytest.fixture(scope="session")
def open_lab(tmp_path_factory):
    """Takes the arguments of `Host`, less the folder. Gives a context manager."""
    return lambda *args, **options: Lab(tmp_path_factory.mktemp("lab"), *args, **options)


@pytest.fixture
def bundle_with(tmp_path):
    """Gives a copy of the bundle in which one of the accelerator's files has a mistake."""

    def copy(file, right, wrong):
        path = shutil.copytree(BUNDLE, tmp_path / "bundle") / "perf" / file
        source = path.read_text(encoding="utf-8")
        assert source.count(right) == 1
        path.write_text(source.replace(right, wrong), encoding="utf-8")
        return tmp_path / "bundle"

    return copy


@pytest.fixture(scope="session")
def old_patch_row():
    return plugin_row("old-patch", JS / "old-patch.mjs")


@pytest.fixture(scope="package")
def stock(open_lab):
    """A test may load the accelerator into it for a while."""
    with open_lab() as lab:
        yield lab


@pytest.fixture(scope="package")
def fast(open_lab, tmp_path_factory):
    """It has no Python to find, since the accelerator must need none."""
    with open_lab([perf_row()], env={"DSH_BRIDLE_PYTHON": None, "PATH": str(tmp_path_factory.mktemp("path"))}) as lab:
        yield lab
        assert set(lab.states().values()) == {"on"}
