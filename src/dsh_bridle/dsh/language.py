"""The language in which the command line speaks to a person. bundle/governor/language.js decides alike."""

import locale
import os
from contextlib import suppress
from typing import Literal

from ..engine.config import Language
from ..errors import BridleError
from .home.documents import read_yaml
from .home.profiles import Profile
from .home.rows import user_layer

_VARIABLES = ("LC_ALL", "LC_MESSAGES", "LANG")


def language_of(setting: Language, profile: Profile | None = None) -> Literal["en", "zh"]:
    """`auto` is the language that the person chose in the host's page, or else the system's."""
    if setting != "auto":
        return setting
    name = (profile and _preference(profile)) or _system_locale()
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"  # Windows spells the language out.


def _preference(profile: Profile) -> str | None:
    chosen = None
    with suppress(BridleError, OSError):  # `doctor` reports a file that cannot be read.
        for entry in (*user_layer(profile.patch).entries, *user_layer(profile.home_patch).entries):
            if entry.get("id") == "locale":
                chosen = entry.get("config", chosen)
        if chosen is None and isinstance(settings := read_yaml(profile.home / "settings.yaml"), dict):
            chosen = settings.get("locale")  # Host 0.1.5 keeps it there.
    return str(chosen.get("preference") or "") if isinstance(chosen, dict) else None


def _system_locale() -> str:
    with suppress(ValueError):
        return next(filter(None, map(os.environ.get, _VARIABLES)), None) or locale.getlocale()[0] or ""
    return ""
