"""Stops runaway agents in DeepSeek Harness. The names in `__all__` are public, and the modules are not."""

from .dsh.marks import Stop
from .dsh.sdk import govern, why_stopped
from .engine import Engine
from .engine.config import Config, ToolConfig
from .engine.events import (
    AgentEnded,
    AutoTurn,
    Call,
    ChildStarted,
    Compaction,
    Report,
    Result,
    Step,
    StreamText,
    Usage,
    UserMessage,
)
from .engine.verdicts import Verdict

__all__ = [
    "AgentEnded",
    "AutoTurn",
    "Call",
    "ChildStarted",
    "Compaction",
    "Config",
    "Engine",
    "Report",
    "Result",
    "Step",
    "Stop",
    "StreamText",
    "ToolConfig",
    "Usage",
    "UserMessage",
    "Verdict",
    "govern",
    "why_stopped",
]
