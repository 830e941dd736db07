"""The package as pip and npm deliver it. Pip fetches the build backend from its index, as it does for a user."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from logs.samples import Log

from dsh_bridle.dsh import BUNDLE
from dsh_bridle.dsh.install.bundle import differing_files

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in paths}


def as_wheel(checkout):
    pip("wheel", "--no-deps", "--wheel-dir", checkout / "dist", checkout)
    (wheel,) = (checkout / "dist").iterdir()
    return wheel


def as_git_url(checkout):
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "All"]):
        run(*git, *arguments)
    return f"git+{checkout.as_uri()}"


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "checkout"
    shutil.copytree(ROOT / "src", folder / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".gitattributes"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.mark.parametrize("source", [str, as_wheel, as_git_url], ids=["folder", "wheel", "git URL"])
@pytest.mark.slow
def test_pip_delivers_a_whole_package_that_needs_no_checkout(checkout, unused_home, tmp_path, source):
    environment = tmp_path / "Zoë's env"
    venv.create(environment, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    expected = files_in(checkout / "src" / "dsh_bridle")
    pip("--python", environment, "install", "--no-deps", "--no-compile", source(checkout))
    checkout.rename(tmp_path / "gone")
    assert files_in(Path(paths["purelib"], "dsh_bridle")) == expected

    # This lends the dependencies, and not the editable install beside them.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"), encoding="locale")
    env = {**os.environ, "DSH_HOME": str(unused_home.path), "PYTHONUTF8": "1"}
    Log().turn().loop().save(unused_home.path / "sessions")
    for verb in ("install", "doctor", "report"):
        run(shutil.which("dsh-bridle", path=paths["scripts"]), verb, cwd=tmp_path, env=env)
    assert differing_files(unused_home.bundle) == []
    assert environment in Path(json.loads((unused_home.bundle / "interpreter.json").read_bytes())["python"]).parents
    assert "would stop" in (tmp_path / "dsh-bridle-report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_npm_packs_the_whole_bundle(tmp_path):
    npm = shutil.which("npm") or pytest.skip("needs npm on the PATH")
    (packed,) = json.loads(run(npm, "pack", "--dry-run", "--json", "--offline", BUNDLE, cwd=tmp_path))
    files = {file["path"] for file in packed["files"]}
    assert files == files_in(BUNDLE)
    manifest = json.loads((BUNDLE / "package.json").read_bytes())
    named = [*manifest["exports"].values(), manifest["dsh"]["bundle"]["patch"]]
    assert {path.removeprefix("./") for path in named} <= files
