"""Makes a shipped profile as the host does at its first start, so that installing needs no host."""

import json

from ...errors import BridleError
from ..home.profiles import Profile, all_profiles
from .atomic import write_file

SHIPPED = {
    "web": ("base", "web-app"),
    "headless": ("base", "headless"),
    "sdk": ("base", "sdk-app"),
    "acp": ("base", "acp-app"),
    "sdk-minimal": ("sdk-minimal",),
}

_PATCH = "# This profile's overrides: a list of entries, applied after all bundles.\n[]\n"
_PNPM_WORKSPACE = "packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n"


def require_known(profile: Profile) -> None:
    """Refuse a profile that neither exists nor can be made here."""
    if profile.exists() or profile.name in SHIPPED:
        return
    if profile.name == "desktop":
        raise BridleError(f"{profile.home} has no desktop profile. Open DSH Desktop once to make it, then quit it.")
    names = dict.fromkeys([*(other.name for other in all_profiles(profile.home)), *SHIPPED])
    raise BridleError(f"{profile.home} has no profile named {profile.name}. Choose from: {', '.join(names)}.")


def create_profile(profile: Profile) -> None:
    settings = {
        "bundles": [f"@deepseek-ai/dsh-{name}" for name in SHIPPED[profile.name]],
        "patchReload": "live" if profile.name == "web" else "startup",  # Only host 0.1.5 reads it.
    }
    manifest = {
        "name": f"dsh-profile-{profile.name}",
        "private": True,
        "dependencies": {},
        "dsh": {"profile": settings},
    }
    files = {
        profile.patch: _PATCH,
        profile.folder / "pnpm-workspace.yaml": _PNPM_WORKSPACE,
        profile.manifest: json.dumps(manifest, indent=2)
        + "\n",  # Last: until it is there, the host adds what is missing.
    }
    for path, text in files.items():
        if not path.exists():
            write_file(path, text.encode())
