"""Prices a live run's requests. A built-in price is looked up once, in another process, and then stored."""

import time
from collections.abc import Callable
from functools import cache, partial
from math import inf
from pathlib import Path

import msgspec

from ..engine.config import Config
from ..engine.events import Usage
from ..engine.money import money
from ..engine.problems import Problem, Text, missing_rate
from ..spending.entries import Account
from ..spending.keeper import Keeper
from ..spending.prices import FALLBACK, NoRate, Prices
from ..spending.tariffs import Tariff, look_up
from ..terminal import printable
from .errands import Errands

Route = tuple[str, str]
OnProblem = Callable[[str, Problem | None], None]

RETRY_SECONDS = 60


class Billing:
    def __init__(self, keeper: Keeper, errands: Errands, on_problem: OnProblem) -> None:
        self._keeper, self._errands, self._on_problem = keeper, errands, on_problem
        self._tariffs: dict[Route, Tariff] = {}
        self._waiting: dict[Route, list[Callable[[], None]]] = {}
        self._retry_at: dict[Route, float] = {}
        """Of those whose look-up has failed. They count at the fallback until another one works."""
        self.configure(Config())

    def configure(self, config: Config) -> None:
        self._config = config
        self._prices = Prices(config, lambda provider, model: self._tariffs.get((provider, model), ()))

    def knows(self, usage: Usage) -> bool:
        """Whether `cost` can be asked for."""
        known = (usage.provider, usage.model) in self._tariffs or self._config.per_dollar is None
        return known or self._prices.own_price(usage.model) is not None

    def cost(self, usage: Usage) -> float | None:
        try:
            cost = self._prices.cost(usage)
        except NoRate:
            problem = missing_rate(self._config.currency)
            self._on_problem(problem.key, problem)
            return None
        route = usage.provider, usage.model
        if self._prices.guessed:
            problem = _guessed(self._prices.guessed.pop(), failed=route in self._retry_at)
            self._on_problem(problem.key, problem)
            if self._retry_at.get(route, inf) <= time.monotonic():
                self._retry_at[route] = inf
                self._errands.start(look_up, list(route), Tariff, partial(self._on_found, route), awaited=False)
        return cost

    def learn(self, usage: Usage, then: Callable[[], None]) -> None:
        route = usage.provider, usage.model
        if route not in self._waiting:
            self._keeper.read([_price_list()], partial(self._on_stored, route))
        self._waiting.setdefault(route, []).append(then)

    def when_settled(self, then: Callable[[], None]) -> None:
        """Calls `then` once each request so far has its price."""
        if self._waiting:
            next(iter(self._waiting.values())).append(partial(self.when_settled, then))
        else:
            then()

    def _on_stored(self, route: Route, accounts: list[Account]) -> None:
        try:
            stored = msgspec.json.decode(accounts[0].records[" ".join(route)], type=Tariff)
        except (KeyError, msgspec.DecodeError):
            self._errands.start(look_up, list(route), Tariff, partial(self._on_found, route))
        else:
            self._on_found(route, stored)

    def _on_found(self, route: Route, tariff: Tariff | None) -> None:
        self._tariffs[route] = tariff or ()
        if tariff is None:
            self._retry_at[route] = time.monotonic() + RETRY_SECONDS
        else:  # Writing a stored one again keeps it from being pruned.
            self._keeper.put(_price_list(), " ".join(route), msgspec.json.encode(tariff).decode())
            if self._retry_at.pop(route, None):
                self.configure(self._config)  # `Prices` remembers that it had none.
                self._on_problem(_guessed(route[1], failed=True).key, None)
        for then in self._waiting.pop(route, ()):
            then()


@cache
def _price_list() -> str:
    """An account for the installed genai-prices. Asking for its version would be slow."""
    from importlib.util import find_spec

    spec = find_spec("genai_prices")
    return f"prices:{Path(spec.origin).stat().st_mtime_ns if spec and spec.origin else 0}"


def _guessed(model: str, *, failed: bool) -> Problem:
    name = printable(model[:80])
    fresh, cached, output = (money(rate, "USD") for rate in (FALLBACK.input, FALLBACK.cache_read, FALLBACK.output))
    why = Text("has no known price", "的价格未知")
    if failed:
        why = Text("could not be looked up in the list of prices", "的价格暂时未能查到")
    text = Text(
        f"The model {name} {why.en}, so a million tokens count as {fresh} of input, {cached} of cache reads "
        f"or {output} of output. List it under prices to give its real price.",
        f"模型 {name} {why.zh}，暂按每百万 token 输入 {fresh}、缓存命中 {cached}、输出 {output} 计算。"
        "可在 prices 中填写它的实际价格。",
    )
    return Problem(f"prices.{name}", text)
