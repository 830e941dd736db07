from dataclasses import dataclass, field

from .budgets import TreeSpend
from .observe.team import Team


@dataclass(slots=True, eq=False)
class Tree:
    """What an agent and all of its subagents share."""

    spend: TreeSpend = field(default_factory=TreeSpend)
    team: Team = field(default_factory=Team)
    paused: bool = False
    allowed: set[str] = field(default_factory=set)
    """The keys of calls that the user has exempted."""
    generation: int = 0
    """Goes up when a person writes to the top agent. Each agent then starts afresh."""
