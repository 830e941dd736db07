"""What a model request costs, in the user's currency."""

import time
from collections.abc import Callable
from functools import lru_cache

from ..engine.config import Config, Price
from ..engine.events import Usage
from ..engine.tools import matches
from ..errors import BridleError
from .tariffs import Tariff, look_up, price_at

FALLBACK = Price(input=3, cache_read=0.3, output=15)
"""Dollars, for a model with no known price. Few models cost more, so a budget errs on the safe side."""

_EARLIEST, _LATEST = 1e9, 32e9
_MOST_MODELS = 1024


class NoRate(BridleError):
    """A price in dollars cannot be given in the user's currency."""

    def __init__(self, model: str, currency: str) -> None:
        super().__init__(
            f"The built-in price of {model or 'the model'} is in USD, and currency is {currency}. "
            f"Set usdRate to the number of {currency} in a dollar, or list the model under prices."
        )


class Prices:
    def __init__(self, config: Config, tariff_of: Callable[[str, str], Tariff] = look_up) -> None:
        self.guessed: set[str] = set()
        """The models that have been counted at `FALLBACK`."""
        self._config = config
        self._tariff_of = lru_cache(_MOST_MODELS)(tariff_of)
        self.own_price = lru_cache(_MOST_MODELS)(self._own_price)

    def cost(self, usage: Usage) -> float:
        """Raises `NoRate`."""
        if usage.cost is not None:
            return usage.cost
        if price := self.own_price(usage.model):
            return _cost(usage, price)
        if (rate := self._config.per_dollar) is None:
            raise NoRate(usage.model, self._config.currency)
        if tariff := self._tariff_of(usage.provider, usage.model):
            prompt = usage.input_tokens + usage.cache_tokens
            return rate * _cost(usage, price_at(tariff, unix_time(usage.time), prompt))
        self.guessed.add(usage.model)
        return rate * _cost(usage, FALLBACK)

    def _own_price(self, model: str) -> Price | None:
        """Of the globs in `prices` that match, the longest is the most specific."""
        globs = [glob for glob in self._config.prices if matches(glob, model)]
        return self._config.prices[max(globs, key=lambda glob: len(glob.replace("*", "")))] if globs else None


def unix_time(moment: float | None) -> float:
    """An event's time, or now if that is on some other clock."""
    return moment if moment and _EARLIEST < moment < _LATEST else time.time()


def _cost(usage: Usage, price: Price) -> float:
    written = min(usage.cache_write_tokens, usage.cache_tokens)
    return (
        usage.input_tokens * price.input
        + (usage.cache_tokens - written) * price.cache_read
        + written * (price.input if price.cache_write is None else price.cache_write)
        + usage.output_tokens * price.output
    ) / 1e6
