"""Tokens and money, and what they went on."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from msgspec import Struct


class Spend(Struct, gc=False):
    tokens: int = 0
    cost: float = 0
    cache_saved: float = 0
    """How much more the same requests would have cost with no cache."""
    wasted_tokens: int = 0
    wasted_cost: float = 0
    tokens_after_stop: int = 0
    cost_after_stop: float = 0
    """What the replay's stops would have saved."""
    unreported_tokens: int = 0
    """An estimate for the requests that failed or were cut. It is in `cost`, and not in `tokens`."""

    def add(self, other: "Spend") -> None:
        self.tokens += other.tokens
        self.cost += other.cost
        self.cache_saved += other.cache_saved
        self.wasted_tokens += other.wasted_tokens
        self.wasted_cost += other.wasted_cost
        self.tokens_after_stop += other.tokens_after_stop
        self.cost_after_stop += other.cost_after_stop
        self.unreported_tokens += other.unreported_tokens

    @property
    def has_waste(self) -> bool:
        return bool(self.wasted_tokens or self.wasted_cost)

    @property
    def is_affected(self) -> bool:
        """Some of it was wasted, or comes after a stop."""
        return self.has_waste or bool(self.tokens_after_stop)

    @property
    def cache_share(self) -> float:
        """The part of the uncached price that the cache saved."""
        uncached = self.cost + self.cache_saved
        return self.cache_saved / uncached if uncached else 0


def _spends() -> defaultdict[Any, Spend]:
    return defaultdict(Spend)


@dataclass(slots=True)
class Ledger:
    calls: int = 0
    total: Spend = field(default_factory=Spend)
    by_day: defaultdict[date | None, Spend] = field(default_factory=_spends)
    by_model: defaultdict[str, Spend] = field(default_factory=_spends)
    by_rule: defaultdict[str, Spend] = field(default_factory=_spends)
    """Only the waste, as in `by_tool`."""
    by_tool: defaultdict[str, Spend] = field(default_factory=_spends)

    def add(self, other: "Ledger") -> None:
        self.calls += other.calls
        self.total.add(other.total)
        for mine, theirs in zip(self._parts(), other._parts(), strict=True):
            for key, spend in theirs.items():
                mine[key].add(spend)

    def _parts(self) -> tuple[defaultdict[Any, Spend], ...]:
        return self.by_day, self.by_model, self.by_rule, self.by_tool
