"""The caps. They count from a person's latest message, so goal rounds and follow-ups cannot renew them."""

from dataclasses import dataclass, field

from .config import Config
from .findings import Finding
from .recent import Recent
from .verdicts import Action

_WARN_AT = 0.75
_STEPS_OF_NOTICE = 3
_FINISH = "Finish the most important part first, and report to the user."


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
        self._warned: set[str] = set()

    def check_step(self, tree: TreeSpend) -> Finding | None:
        steps, tokens = self._config.max_steps_per_turn, self._config.max_tokens_per_turn
        if steps and self.steps + 1 >= steps:
            action: Action = "stop" if self.steps >= steps else "wrap_up"
            return Finding(action, "maxStepsPerTurn", f"The turn has reached its limit of {steps:,} steps.")
        if tokens and tree.tokens + self.latest_tokens >= tokens:
            action = "stop" if tree.tokens >= tokens else "wrap_up"
            return Finding(action, "maxTokensPerTurn", _used(tree.tokens, tokens, "tokens"))
        return None

    def check_call(self) -> Finding | None:
        cap = self._config.max_tool_calls_per_turn
        if cap and self.calls >= cap:
            advice = "No more calls will run. Report to the user."
            return Finding("deny", "maxToolCallsPerTurn", _used(self.calls, cap, "tool calls"), advice)
        return None

    def admit_child(self, tree: TreeSpend, child: str) -> Finding | None:
        cap = self._config.max_subagents_per_turn
        if child in tree.counted:
            return None
        if cap and tree.subagents >= cap:
            advice = "Do the rest of the work yourself."
            return Finding("deny", "maxSubagentsPerTurn", _used(tree.subagents, cap, "subagents"), advice)
        tree.counted.put(child, True)
        tree.subagents += 1
        return None

    def warning(self, tree: TreeSpend) -> Finding | None:
        config = self._config
        for rule, unit, cap, used, margin in (
            (
                "maxTokensPerTurn",
                "tokens",
                config.max_tokens_per_turn,
                tree.tokens,
                _STEPS_OF_NOTICE * self.latest_tokens,
            ),
            ("maxSubagentsPerTurn", "subagents", config.max_subagents_per_turn, tree.subagents, 1),
            ("maxStepsPerTurn", "steps", config.max_steps_per_turn, self.steps, 2),
            ("maxToolCallsPerTurn", "tool calls", config.max_tool_calls_per_turn, self.calls, 1),
        ):
            if cap and used and (used >= cap * _WARN_AT or used + margin >= cap) and rule not in self._warned:
                self._warned.add(rule)
                return Finding("warn", rule, _used(used, cap, unit), _FINISH)
        return None


def _used(used: int, cap: int, unit: str) -> str:
    return f"The turn has used {used:,} of its budget of {cap:,} {unit}."
