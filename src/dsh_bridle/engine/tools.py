"""The settings that hold for one tool."""

from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import asdict, replace

from .config import Config
from .recent import Recent

_DEFAULTS = Config()


class ToolRules(Struct, frozen=True):
    denied: bool
    repeat_threshold: int
    consecutive_failure_threshold: int
    ignore_arguments: tuple[str, ...] = ()
    exempt: bool = False
    exempt_commands: tuple[str, ...] = ()
    poll: bool | None = None

    @property
    def idle_weight(self) -> float:
        return idle_weight(self.repeat_threshold)

    @property
    def failure_weight(self) -> float:
        return _weight(self.consecutive_failure_threshold, _DEFAULTS.consecutive_failure_threshold)

    def exempted(self) -> "ToolRules":
        return replace(self, exempt=True, repeat_threshold=0, consecutive_failure_threshold=0)

    def for_command(self, command: str) -> "ToolRules":
        return self.exempted() if command and any(matches(glob, command) for glob in self.exempt_commands) else self


class ToolBook:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._known: Recent[str, ToolRules] = Recent()

    def rules_of(self, tool: str) -> ToolRules:
        if (rules := self._known.get(tool)) is None:
            self._known.put(tool, rules := self._resolve(tool))
        return rules

    def _resolve(self, tool: str) -> ToolRules:
        config = self._config
        denied = any(matches(glob, tool) for glob in config.deny_tools)
        rules = ToolRules(denied, config.repeat_threshold, config.consecutive_failure_threshold)
        # A longer glob is the more specific one, so it has the last word.
        for glob in sorted(config.tools, key=lambda glob: len(glob.replace("*", ""))):
            if matches(glob, tool):
                settings = asdict(config.tools[glob])
                rules = replace(rules, **{key: value for key, value in settings.items() if value is not None})
        return rules.exempted() if rules.exempt else rules


def matches(glob: str, text: str) -> bool:
    return fnmatchcase(text, glob.replace("[", "[[]"))  # Only `*` and `?` are special.


def idle_weight(repeat_threshold: int) -> float:
    return _weight(repeat_threshold, _DEFAULTS.repeat_threshold)


def _weight(threshold: int, default: int) -> float:
    """A higher threshold gives as much more room under the related rules, and 0 turns them off."""
    return min(1, default / threshold) if threshold else 0
