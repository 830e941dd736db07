"""What can be wrong with a setting, in words."""

import reprlib
from collections.abc import Iterable

from msgspec import Struct

from .money import UNKNOWN_CURRENCY


class Text(Struct, frozen=True):
    """For a person, in each language."""

    en: str
    zh: str

    def to(self, language: str) -> str:
        return self.zh if language == "zh" else self.en


class Problem(Struct, frozen=True):
    key: str
    text: Text


_LONGEST_GLIMPSE = 120
_DETECTORS = "repeat, poll, stall, plateau, failure, stream, turns"
_COUNT = Text("a whole number, 0 or more (0 turns it off)", "不小于 0 的整数（0 表示关闭）")
_AMOUNT = Text("a number, 0 or more (0 turns it off)", "不小于 0 的数字（0 表示关闭）")
ALLOWED = {
    **dict.fromkeys(("maxCostPerTurn", "maxCostPerSession", "maxCostPerDay", "maxMinutesPerTurn"), _AMOUNT),
    **dict.fromkeys(("pollDelaySeconds", "maxPollMinutes", "usdRate"), Text("a number above 0", "大于 0 的数字")),
    **dict.fromkeys(("poll", "exempt"), Text("true or false", "true 或 false")),
    "prices": Text(
        "a mapping from model globs to {input, cacheRead, output}, each a price per million tokens",
        "从模型名通配符到 {input, cacheRead, output} 的映射，各项为每百万 token 的价格",
    ),
    "price": Text(
        "{input, cacheRead, output} and perhaps cacheWrite, each a price per million tokens",
        "{input, cacheRead, output}，可另加 cacheWrite，各项为每百万 token 的价格",
    ),
    "currency": Text("a code of three capital letters, such as USD or CNY", "三个大写字母的货币代码，如 USD 或 CNY"),
    "notify": Text("a list of Apprise URLs", "Apprise URL 的列表"),
    "language": Text("'auto', 'en' or 'zh'", "'auto'、'en' 或 'zh'"),
    "exemptCommands": Text("a list of globs, such as ['pytest *']", "通配符列表，如 ['pytest *']"),
    "denyTools": Text("a list of globs, such as ['mcp__pw__browser_*']", "通配符列表，如 ['mcp__pw__browser_*']"),
    "denyMessage": Text("text", "文本"),
    "policy": Text("'progress' or 'strict'", "'progress' 或 'strict'"),
    "mode": Text("'enforce' or 'observe'", "'enforce' 或 'observe'"),
    "tools": Text("a mapping from globs to settings", "从通配符到设置的映射"),
    "detectors": Text(
        f"a mapping from {_DETECTORS} or recursion to true or false",
        f"从 {_DETECTORS} 或 recursion 到 true 或 false 的映射",
    ),
    "ignoreArguments": Text("a list of argument names", "参数名的列表"),
}


def bad_value(name: str, key: str, value: object) -> Problem:
    return _refused(name, value, ALLOWED.get(key, _COUNT), secret=key == "notify")


def no_mapping(name: str, value: object, keys: Iterable[str]) -> Problem:
    listed = ", ".join(keys)
    return _refused(name, value, Text(f"a mapping of {listed}", f"由这些键组成的映射：{listed}"), secret=False)


def unknown_key(name: str, keys: Iterable[str]) -> Problem:
    name, listed = without_url(name), ", ".join(keys)
    text = Text(f"{name} is not a known key; allowed: {listed}", f"{name} 不是可用的设置项；可用的有：{listed}")
    return Problem(name, text)


def missing_rate(currency: str) -> Problem:
    name = Text("your money's units", "你的货币") if currency == UNKNOWN_CURRENCY else Text(currency, currency)
    text = Text(
        f"usdRate is missing: the built-in prices are in USD, so it must give the number of {name.en} in a dollar",
        f"缺少 usdRate：内置价格以美元计，需要用它给出 1 美元合多少 {name.zh}",
    )
    return Problem("usdRate", text)


def rate_without_currency() -> Problem:
    text = Text(
        "usdRate is set, but currency is USD; set currency too, such as CNY",
        "设置了 usdRate，但 currency 仍是 USD；请同时设置 currency，如 CNY",
    )
    return Problem("currency", text)


def without_url(text: str) -> str:
    """A notification's URL holds a secret, and a slip of indentation can put it anywhere."""
    start, is_url, _ = text.partition("://")
    return f"{start}://…" if is_url else text


def glimpse(value: object) -> str:
    """Enough of a value for the user to find it in their file."""
    return without_url(whole)[:_LONGEST_GLIMPSE] if "://" in (whole := repr(value)) else reprlib.repr(value)


def _refused(name: str, value: object, allowed: Text, *, secret: bool) -> Problem:
    name = without_url(name)
    if secret or "://" in str(value):
        found = Text(f"{name} is not valid", f"{name} 的值无效")
    else:
        found = Text(f"{name} is {reprlib.repr(value)}", f"{name} 的值是 {reprlib.repr(value)}")
    return Problem(name, Text(f"{found.en}; allowed: {allowed.en}", f"{found.zh}；应为：{allowed.zh}"))
