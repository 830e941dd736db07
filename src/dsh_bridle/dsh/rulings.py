"""A verdict as the host needs it: in both languages, and with DSH's ways to go on."""

from msgspec.structs import astuple

from ..engine.config import Config
from ..engine.findings import Finding, Limit, LoopRule, verdict_of
from ..engine.messages import Code
from ..engine.problems import Text
from ..engine.verdicts import Verdict

_ENGLISH, _CHINESE = Config(language="en"), Config(language="zh")


class WayOn(Code):
    """One sentence each, since marks.py finds a stop's reason by counting them."""

    ALLOW = (
        " If the repetition is intended, `/bridle allow` permits these calls, "
        "and `/bridle off` pauses the loop rules for this conversation.",
        "如果重复是有意的，可用 `/bridle allow` 允许这些调用，或用 `/bridle off` 暂停本会话的循环规则。",
    )
    OFF = (
        " If the repetition is intended, `/bridle off` pauses the loop rules for this conversation.",
        "如果重复是有意的，可用 `/bridle off` 暂停本会话的循环规则。",
    )
    GRANT = " `/bridle grant` grants this budget once more.", "输入 `/bridle grant` 可再追加一份同样的预算。"
    CONTINUE = " `/bridle continue` also goes on.", "也可以输入 `/bridle continue` 继续。"


_CHOICES = {
    WayOn.ALLOW: ("continue", "allow", "off"),
    WayOn.OFF: ("continue", "off"),
    WayOn.GRANT: ("grant",),
    WayOn.CONTINUE: ("continue",),
}


class Ruling(Verdict, frozen=True, kw_only=True):
    reasons: Text
    shown: Text | None = None
    """On a stop: `message` for a person."""
    choices: tuple[str, ...] = ()


def ruling_of(verdict: Verdict, finding: Finding, *, is_top: bool) -> Ruling:
    reasons = Text(finding.reason("en"), finding.reason("zh"))
    if verdict.action != "stop":
        return Ruling(*astuple(verdict), reasons=reasons)
    way = _way_on(finding, is_top)
    shown = Text(verdict_of(finding, _ENGLISH).message + way.en, verdict_of(finding, _CHINESE).message + way.zh)
    return Ruling(*astuple(verdict), reasons=reasons, shown=shown, choices=_CHOICES[way])


def _way_on(finding: Finding, is_top: bool) -> WayOn:
    if isinstance(finding.rule, LoopRule):
        return WayOn.ALLOW if finding.calls and is_top else WayOn.OFF
    return WayOn.CONTINUE if finding.rule in (Limit.DENY_LIST, Limit.RATE) else WayOn.GRANT
