from collections import deque
from dataclasses import dataclass, field

from .budgets import TreeSpend


@dataclass(slots=True, eq=False)
class Tree:
    """What an agent and all of its subagents share."""

    spend: TreeSpend = field(default_factory=TreeSpend)
    paused: bool = False
    generation: int = 0
    """Goes up when a person writes to the top agent. Each agent then starts afresh."""
    latest_texts: deque[tuple[str, str, bool]] = field(default_factory=lambda: deque(maxlen=32))
    """The latest calls, one of which may start a subagent: the tool, its longest argument, and whether that is nearly
    the caller's own task."""
