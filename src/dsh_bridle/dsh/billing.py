"""Prices a live run's requests. A built-in price is looked up once, in another process, and then stored."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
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


class Billing:
    def __init__(self, keeper: Keeper, errands: Errands, on_problem: Callable[[Problem], None]) -> None:
        self._keeper, self._errands, self._on_problem = keeper, errands, on_problem
        self._tariffs: dict[Route, Tariff] = {}
        self._waiting: dict[Route, list[Callable[[], None]]] = {}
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
            self._on_problem(missing_rate(self._config.currency))
            return None
        if self._prices.guessed:
            self._on_problem(_guessed(self._prices.guessed.pop()))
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
        name, stored = " ".join(route), None
        with suppress(KeyError, msgspec.DecodeError):
            stored = msgspec.json.decode(accounts[0].records[name], type=Tariff)

        def found(tariff: Tariff | None) -> None:
            if tariff is not None:  # Writing it again keeps it from being pruned.
                self._keeper.put(_price_list(), name, msgspec.json.encode(tariff).decode())
            self._tariffs[route] = tariff or ()
            for then in self._waiting.pop(route):
                then()

        if stored is None:
            self._errands.start(look_up, list(route), Tariff, found)
        else:
            found(stored)


@cache
def _price_list() -> str:
    """An account for the installed genai-prices. Asking for its version would be slow."""
    from importlib.util import find_spec

    spec = find_spec("genai_prices")
    return f"prices:{Path(spec.origin).stat().st_mtime_ns if spec and spec.origin else 0}"


def _guessed(model: str) -> Problem:
    name = printable(model[:80])
    fresh, cached, output = (money(rate, "USD") for rate in (FALLBACK.input, FALLBACK.cache_read, FALLBACK.output))
    text = Text(
        f"The model {name} has no known price, so a million tokens count as {fresh} of input, {cached} of cache reads "
        f"or {output} of output. List it under prices to give its real price.",
        f"模型 {name} 的价格未知，暂按每百万 token 输入 {fresh}、缓存命中 {cached}、输出 {output} 计算。"
        "可在 prices 中填写它的实际价格。",
    )
    return Problem(f"prices.{name}", text)
