"""What it takes to start the host offline."""

import importlib
import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...errors import BridleError
from .. import BUNDLE

Row = Mapping[str, Any]

# These rows would send requests of their own to the model's address.
OFFLINE_ROWS: list[Row] = [{"id": row, "disabled": True} for row in ("session-title-llm", "session-log-deepseek")]


def offline_env(home: Path, model_url: str) -> dict[str, str]:
    """Variables to lay over the environment, so that the host talks to `model_url` alone."""
    return {
        "DSH_HOME": str(home),
        "DSH_TELEMETRY_DISABLED": "1",
        "DSH_PERMISSION_MODE": "danger-full-access",
        "DEEPSEEK_API_KEY": "dummy",
        "DEEPSEEK_BASE_URL": model_url,
        "DEEPSEEK_SEARCH_BASE_URL": model_url,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


def host_command() -> list[str]:
    """The host installed beside this package, else `dsh` on the PATH."""
    try:
        return list(importlib.import_module("deepseek_harness_runtime").resolve_bundled_launch_args())
    except (ImportError, OSError, ValueError):  # The last two: it is there, but broken.
        if found := shutil.which("dsh"):
            return [found]
    raise BridleError("DeepSeek Harness was not found. Put `dsh` on the PATH, or run: pip install deepseek-harness-sdk")


def plugin_row(row_id: str, module: Path, config: Mapping[str, Any] | None = None) -> Row:
    """A patch row that loads a plugin from a file."""
    return {"insert": [{"id": row_id, "name": module.resolve().as_uri(), "config": dict(config or {})}]}


def bundle_row(part: str, config: Mapping[str, Any] | None = None) -> Row:
    """The row of `governor` or `perf`, loaded from this package."""
    return plugin_row(f"bridle-{part}", BUNDLE / part / "index.js", config)


def write_patch(path: Path, rows: Iterable[Row]) -> Path:
    path.write_text(json.dumps(list(rows), indent=2), encoding="utf-8")  # JSON is YAML.
    return path
