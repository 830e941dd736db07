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
    latest_texts: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=32))
    """The tool and the longest argument of the latest calls, one of which may be a subagent's task."""
