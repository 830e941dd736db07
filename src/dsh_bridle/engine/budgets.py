"""The caps. Those of a turn count from a person's latest message, so goal rounds and follow-ups cannot renew them."""

from msgspec import Struct, field

from .config import Config
from .events import Usage
from .findings import Finding, Limit, gravest
from .messages import Spent
from .money import money
from .recent import Recent
from .verdicts import Action

_WARN_AT = 0.75
_STEPS_OF_NOTICE = 3
_MONEY = {Limit.DAY_COST: Spent.DAY_COST, Limit.SESSION_COST: Spent.SESSION_COST, Limit.TURN_COST: Spent.TURN_COST}
_OTHERS = {
    Limit.TOKENS: Spent.TOKENS,
    Limit.MINUTES: Spent.MINUTES,
    Limit.SUBAGENTS: Spent.SUBAGENTS,
    Limit.STEPS: Spent.STEPS,
    Limit.CALLS: Spent.CALLS,
}


class Use(Struct, frozen=True):
    key: Limit
    used: float
    limit: float
    """0 for none."""
    next_step: float
    """What one more step is expected to add."""
    grants: int = 0

    @property
    def warning_level(self) -> float:
        return self.limit * (self.grants + _WARN_AT) / (self.grants + 1)

    def reaches(self, limit: float, *, steps: int) -> bool:
        return round(self.used + steps * self.next_step - limit, 9) >= 0  # Ten tenths must make a whole.


class TurnSpend(Struct):
    """Of a whole tree."""

    started: float = 0
    tokens: int = 0
    subagents: int = 0
    cost: float = 0
    seconds: float = 0
    counted: Recent[str, bool] = field(default_factory=Recent)
    latest_time: float | None = None

    def pass_time(self, time: float | None, *, working: bool) -> None:
        if time is None or (self.latest_time is not None and time <= self.latest_time):
            return
        if working and self.latest_time is not None:
            self.seconds += time - self.latest_time
        self.latest_time = time


class Total(Struct):
    """Of a conversation or a day. No message renews it, so the user can grant its budget once more."""

    cost: float = 0
    grants: int = 0

    def use(self, key: Limit, cap: float, next_step: float) -> Use:
        return Use(key, self.cost, cap * (1 + self.grants), next_step, self.grants)


class Purse(Struct):
    """What an agent and all of its subagents spend from."""

    day: Total
    session: Total = field(default_factory=Total)
    turn: TurnSpend = field(default_factory=TurnSpend)
    unpriced: bool = False
    """A request had no cost, so a money budget cannot be kept."""


class Budget:
    """One agent's steps and calls, and its view of the purse."""

    def __init__(self, config: Config, purse: Purse) -> None:
        self.config = config
        self.steps = self.calls = 0
        self._purse = purse
        self._latest = Usage()
        self._step_began = purse.turn.seconds
        self._warned: set[tuple[Limit, float]] = set()

    def uses(self) -> list[Use]:
        """The budget that is hardest to renew comes first."""
        config, purse, turn = self.config, self._purse, self._purse.turn
        cost, minutes = self._latest.cost or 0, (turn.seconds - self._step_began) / 60
        return [
            purse.day.use(Limit.DAY_COST, config.max_cost_per_day, cost),
            purse.session.use(Limit.SESSION_COST, config.max_cost_per_session, cost),
            Use(Limit.TURN_COST, turn.cost, config.max_cost_per_turn, cost),
            Use(Limit.TOKENS, turn.tokens, config.max_tokens_per_turn, _tokens(self._latest)),
            Use(Limit.MINUTES, turn.seconds / 60, config.max_minutes_per_turn, minutes),
            Use(Limit.SUBAGENTS, turn.subagents, config.max_subagents_per_turn, 1),
            Use(Limit.STEPS, self.steps, config.max_steps_per_turn, 1),
            Use(Limit.CALLS, self.calls, config.max_tool_calls_per_turn, 1),
        ]

    def add(self, usage: Usage) -> None:
        purse = self._purse
        purse.turn.tokens += _tokens(usage)
        if usage.cost is None:
            purse.unpriced |= self.config.limits_money
        else:
            purse.turn.cost += usage.cost
            purse.session.cost += usage.cost
            purse.day.cost += usage.cost
        if not usage.aside:
            self._latest = usage

    def take_step(self, other: Finding | None) -> Finding | None:
        """The graver of `other` and the end of a budget, or with neither a warning."""
        finding = other
        if self.config.has_budget:
            uses = [use for use in self.uses() if use.limit]
            finding = gravest(self._without_rate(), *map(self._end_of, uses), other) or self._warning(uses)
        self.steps += 1
        self._step_began = self._purse.turn.seconds
        return finding

    def check_retry(self) -> Finding | None:
        """A retry is no step, but it costs as much as one."""
        for use in self.uses():
            if use.limit and use.key in (*_MONEY, Limit.TOKENS, Limit.MINUTES) and use.reaches(use.limit, steps=0):
                return self._finding("stop", use)
        return None

    def restated(self, halt: Finding) -> Finding:
        """A stop for money names what has been spent by now, the wrap-up included."""
        uses = (use for use in self.uses() if use.key is halt.rule and use.limit and halt.code in _MONEY.values())
        return next((self._finding(halt.action, use) for use in uses), halt)

    def check_call(self) -> Finding | None:
        cap = self.config.max_tool_calls_per_turn
        if cap and self.calls >= cap:
            return Finding("deny", Limit.CALLS, Spent.ALL_CALLS, {"used": self.calls, "cap": cap})
        return None

    def admit_child(self, child: str) -> Finding | None:
        cap, turn = self.config.max_subagents_per_turn, self._purse.turn
        if child in turn.counted:
            return None
        if cap and turn.subagents >= cap:
            return Finding("deny", Limit.SUBAGENTS, Spent.ALL_SUBAGENTS, {"used": turn.subagents, "cap": cap})
        turn.counted.put(child, True)
        turn.subagents += 1
        return None

    def grant(self, halt: Finding | None) -> None:
        """However far a budget was overshot, some of it is left afterwards.

        A wider budget than the one that stopped the turn is left alone, since the user has not been asked about it.
        """
        for rule, total, cap in (
            (Limit.DAY_COST, self._purse.day, self.config.max_cost_per_day),
            (Limit.SESSION_COST, self._purse.session, self.config.max_cost_per_session),
        ):
            if cap and (halt is None or halt.rule in (rule, Limit.DAY_COST)):
                # A wrap-up can come early. But a new day, or a grant in another conversation, has left enough already.
                spent = round(total.cost / cap, 9)
                has_stopped = halt is not None and halt.rule is rule and spent >= total.grants + 0.5
                total.grants = max(total.grants + has_stopped, int(spent))

    def _without_rate(self) -> Finding | None:
        if not self._purse.unpriced:
            return None
        return Finding("stop", Limit.RATE, Spent.NO_RATE, {"currency": self.config.currency})

    def _end_of(self, use: Use) -> Finding | None:
        is_spent = use.reaches(use.limit, steps=0)
        if use.key is Limit.MINUTES:  # One slow step says little about the next, and a wrap-up takes little time.
            return self._finding("wrap_up" if self.steps else "stop", use) if is_spent else None
        if use.key in (Limit.SUBAGENTS, Limit.CALLS) or not use.reaches(use.limit, steps=1):
            return None
        action: Action = "stop" if is_spent else "wrap_up"
        if use.key is Limit.STEPS:
            return Finding(action, use.key, Spent.ALL_STEPS, {"cap": use.limit})
        return self._finding(action, use)

    def _warning(self, uses: list[Use]) -> Finding | None:
        for use in uses:
            notice = {Limit.SUBAGENTS: 1, Limit.CALLS: 1, Limit.STEPS: 2}.get(use.key, _STEPS_OF_NOTICE)
            is_near = use.reaches(use.warning_level, steps=0) or use.reaches(use.limit, steps=notice)
            if use.used and is_near and (use.key, use.limit) not in self._warned:
                self._warned.add((use.key, use.limit))
                return self._finding("warn", use)
        return None

    def _finding(self, action: Action, use: Use) -> Finding:
        if use.key in _OTHERS:
            return Finding(action, use.key, _OTHERS[use.key], {"used": use.used, "cap": use.limit})
        used, cap = money(use.used, self.config.currency), money(use.limit, self.config.currency)
        return Finding(action, use.key, _MONEY[use.key], {"used": used, "cap": cap})


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.cache_tokens + usage.output_tokens
