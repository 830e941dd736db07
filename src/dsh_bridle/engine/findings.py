"""What a rule reports, and the verdict that it becomes."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct, field

from .config import Config, Language
from .messages import Code, Ladder, Spent
from .messages.ladder import DENIED, WRAP_UP
from .verdicts import Action, LoopedCall, Verdict

_SEVERITY = {"warn": 0, "deny": 1, "wrap_up": 2, "stop": 3}


class LoopRule(StrEnum):
    """A rule that judges the work. The user can pause these."""

    REPEAT = "repeat"
    POLL = "poll"
    STALL = "stall"
    FAILURE = "failure"
    PLATEAU = "plateau"
    STREAM = "stream"
    TURNS = "turns"
    RECURSION = "recursion"


class Limit(StrEnum):
    """A rule that upholds a setting, and is named after its key."""

    DENY_LIST = "denyTools"
    STEPS = "maxStepsPerTurn"
    CALLS = "maxToolCallsPerTurn"
    TOKENS = "maxTokensPerTurn"
    SUBAGENTS = "maxSubagentsPerTurn"
    MINUTES = "maxMinutesPerTurn"
    TURN_COST = "maxCostPerTurn"
    SESSION_COST = "maxCostPerSession"
    DAY_COST = "maxCostPerDay"
    RATE = "usdRate"


_WAYS = {Limit.SESSION_COST: Spent.RAISE, Limit.DAY_COST: Spent.RAISE, Limit.RATE: Spent.SET_RATE}

Rule = LoopRule | Limit
RULES: dict[str, Rule] = {rule.value: rule for kind in (LoopRule, Limit) for rule in kind}


class Finding(Struct, frozen=True):
    action: Action
    rule: Rule
    code: Code
    params: Mapping[str, object] = field(default_factory=dict)
    """One that is a finding stands for its reason."""
    retry_after: float | None = None
    calls: tuple[LoopedCall, ...] = ()

    def reason(self, language: Language) -> str:
        params = {name: it.reason(language) if isinstance(it, Finding) else it for name, it in self.params.items()}
        return self.code.text(language, params)


def gravest(*findings: Finding | None) -> Finding | None:
    """Of two as grave, the first."""
    return max(filter(None, findings), key=lambda finding: _SEVERITY[finding.action], default=None)


def verdict_of(finding: Finding, config: Config, *, held: bool = False) -> Verdict:
    tag, reason = f"[dsh-bridle: {finding.rule}]", finding.reason(config.language)
    advice = WRAP_UP if held or finding.action == "wrap_up" else finding.code.advice
    if finding.action == "stop":
        way_on = Ladder.GO_ON if isinstance(finding.rule, LoopRule) else _WAYS.get(finding.rule, Ladder.GO_ON_OR_RAISE)
        go_on = way_on.text(config.language, {"key": finding.rule})
        message = f"{tag} {Ladder.STOPPED.text(config.language, {'reason': reason, 'go_on': go_on})}"
    elif finding.action == "deny":
        message = config.deny_message or f"{tag} {DENIED} {finding.reason('en')} {advice}"
    else:
        message = f"{tag} {finding.reason('en')} {advice}"
    return Verdict(finding.action, finding.rule.value, message, reason, held, finding.retry_after, finding.calls)
