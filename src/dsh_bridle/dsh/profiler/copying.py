"""Copies a home, less its history and keys, so that the host and its plugins write only to the copy."""

import os
import shutil
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from ...errors import BridleError
from ..home.profiles import Profile

MAX_EXTRA_BYTES = 100 << 20

_NOT_COPIED = {"profiles", "sessions", "attachments", "logs", "cache", ".credentials.yaml"}


def copy_profile(profile: Profile, scratch: Path) -> tuple[Profile, list[Path]]:
    """The copy, and what was too large to go into it."""
    # As deep as the original, so that a relative path out of the home stays in `scratch` and can be traced back.
    home = scratch.joinpath(*"_" * len(profile.home.parts))
    # The host's command line refuses the name "desktop".
    copy = Profile(home, "desktop-copy" if profile.name == "desktop" else profile.name)
    copy.folder.parent.mkdir(parents=True)
    try:
        extras = [path for path in _children(profile.home) if path.name not in _NOT_COPIED]
        extras += [path for path in _children(profile.folder.parent) if not Profile(profile.home, path.name).exists()]
        too_large = [path for path in extras if path.name != "node_modules" and _is_too_large(path)]
        places = {path: home / path.relative_to(profile.home) for path in extras if path not in too_large}
        copier = _Copier({**places, profile.folder: copy.folder}, scratch)
        copier.copy_all()
    except OSError as error:
        raise BridleError(f"cannot copy {error.filename or profile.home} to profile it: {error.strerror}") from error
    return copy, too_large


class _Copier:
    """Follows links, since the host would write through them. Only a linked package stays a link, as Node needs."""

    def __init__(self, places: dict[Path, Path], scratch: Path) -> None:
        self._places = places
        self._scratch = scratch

    def copy_all(self) -> None:
        for source, target in self._places.items():
            self._copy(source, target, ancestors=(self._scratch,))

    def _copy(self, source: Path, target: Path, ancestors: tuple[Path, ...]) -> None:
        if source.is_file():
            shutil.copy(source, target)
        elif source.is_dir() and (real := source.resolve()) not in ancestors:
            if source.is_symlink() and "node_modules" in source.parent.parts[-2:] and self._link(real, target):
                return
            target.mkdir(exist_ok=True)
            for child in source.iterdir():
                self._copy(child, target / child.name, (*ancestors, real))

    def _link(self, package: Path, link: Path) -> bool:
        for source, target in self._places.items():
            if package.is_relative_to(real := source.resolve()):
                package = target / package.relative_to(real)
                break
        try:
            link.symlink_to(package, target_is_directory=True)
        except OSError:  # On Windows, a link takes a privilege.
            return False
        return True


def _children(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def _is_too_large(path: Path) -> bool:
    return any(total > MAX_EXTRA_BYTES for total in accumulate(_file_sizes(path)))


def _file_sizes(path: Path) -> Iterator[int]:
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names) if path.is_dir() else [path]
    return (file.stat().st_size for file in files if file.is_file())
