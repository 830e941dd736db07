"""Runs dsh-bridle, and copies the home before each change to the disk: each copy is what a kill there would leave.

The bundle's many files are all written alike, so only some of the points between them are kept.

Usage: watched_command.py FOLDER_FOR_COPIES ARGUMENT...
"""

import os
import shutil
import sys
from pathlib import Path

from dsh_bridle.cli import cli

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.truncate"}
home, copies = Path(os.environ["DSH_HOME"]), Path(sys.argv[1])
KEPT_AMONG_THE_BUNDLE = 7
states = [{}]
copying = False


def is_a_file_of_the_bundle(path):
    return "node_modules" in path and "package.json" not in path


def watch(event, arguments):
    global copying
    opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if copying or not (event in CHANGES or opens_to_write):
        return
    if opens_to_write and Path(arguments[0]).is_relative_to(home.resolve()):
        assert not Path(arguments[0]).is_file(), f"{arguments[0]} is written in place"
    copying = True
    state = {path: path.stat().st_mtime_ns for path in home.rglob("*") if path.is_file()}
    if changed := {str(path) for path, _ in state.items() ^ states[-1].items()}:
        states.append(state)
        if not all(map(is_a_file_of_the_bundle, changed)) or len(states) % KEPT_AMONG_THE_BUNDLE == 0:
            shutil.copytree(home, copies / f"{len(states):04}")
    copying = False


sys.addaudithook(watch)
cli(sys.argv[2:])
