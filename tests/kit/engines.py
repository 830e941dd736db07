"""The engine processes under a host."""

from contextlib import suppress

import psutil


def engines_of(host):
    found = []
    for child in psutil.Process(host.js("() => process.pid")).children():
        with suppress(psutil.NoSuchProcess):
            if "bridle" in " ".join(child.cmdline()) and "serve" in child.cmdline():
                found.append(child)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
