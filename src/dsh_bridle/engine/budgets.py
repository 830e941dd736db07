"""The caps. They count from a person's latest message, so goal rounds and follow-ups cannot renew them."""

from dataclasses import dataclass, field

from .config import Config
from .findings import Finding, Limit
from .messages import Spent
from .recent import Recent
from .verdicts import Action

_WARN_AT = 0.75
_STEPS_OF_NOTICE = 3


@dataclass(slots=True)
class TreeSpend:
    tokens: int = 0
    subagents: int = 0
    counted: Recent[str, bool] = field(default_factory=Recent)


class Budget:
    """One agent's steps and calls, and its view of what its tree has spent."""

    def __init__(self, config: Config) -> None:
        self.steps = self.calls = self.latest_tokens = 0
        self._config = config
        self._warned: set[Limit] = set()

    def check_step(self, tree: TreeSpend) -> Finding | None:
        steps, tokens = self._config.max_steps_per_turn, self._config.max_tokens_per_turn
        if steps and self.steps + 1 >= steps:
            action: Action = "stop" if self.steps >= steps else "wrap_up"
            return Finding(action, Limit.STEPS, Spent.ALL_STEPS, {"cap": steps})
        if tokens and tree.tokens + self.latest_tokens >= tokens:
            action = "stop" if tree.tokens >= tokens else "wrap_up"
            return Finding(action, Limit.TOKENS, Spent.TOKENS, {"used": tree.tokens, "cap": tokens})
        return None

    def check_call(self) -> Finding | None:
        cap = self._config.max_tool_calls_per_turn
        if cap and self.calls >= cap:
            return Finding("deny", Limit.CALLS, Spent.ALL_CALLS, {"used": self.calls, "cap": cap})
        return None

    def admit_child(self, tree: TreeSpend, child: str) -> Finding | None:
        cap = self._config.max_subagents_per_turn
        if child in tree.counted:
            return None
        if cap and tree.subagents >= cap:
            return Finding("deny", Limit.SUBAGENTS, Spent.ALL_SUBAGENTS, {"used": tree.subagents, "cap": cap})
        tree.counted.put(child, True)
        tree.subagents += 1
        return None

    def warning(self, tree: TreeSpend) -> Finding | None:
        config = self._config
        for rule, code, cap, used, margin in (
            (
                Limit.TOKENS,
                Spent.TOKENS,
                config.max_tokens_per_turn,
                tree.tokens,
                _STEPS_OF_NOTICE * self.latest_tokens,
            ),
            (Limit.SUBAGENTS, Spent.SUBAGENTS, config.max_subagents_per_turn, tree.subagents, 1),
            (Limit.STEPS, Spent.STEPS, config.max_steps_per_turn, self.steps, 2),
            (Limit.CALLS, Spent.CALLS, config.max_tool_calls_per_turn, self.calls, 1),
        ):
            if cap and used and (used >= cap * _WARN_AT or used + margin >= cap) and rule not in self._warned:
                self._warned.add(rule)
                return Finding("warn", rule, code, {"used": used, "cap": cap})
        return None
