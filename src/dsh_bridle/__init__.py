"""Stops runaway agents in DeepSeek Harness. The names in `__all__` are public, and the modules are not."""

from .dsh.marks import Stop
from .dsh.sdk import govern, why_stopped
from .engine.config import Config, Price, ToolConfig
from .engine.events import (
    AgentEnded,
    AutoTurn,
    Call,
    ChildStarted,
    Compaction,
    Grant,
    Report,
    Result,
    Retry,
    Step,
    StreamText,
    Usage,
    UserMessage,
)
from .engine.verdicts import Verdict
from .spending.metered import Engine

__all__ = [
    "AgentEnded",
    "AutoTurn",
    "Call",
    "ChildStarted",
    "Compaction",
    "Config",
    "Engine",
    "Grant",
    "Price",
    "Report",
    "Result",
    "Retry",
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
