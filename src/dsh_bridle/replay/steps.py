"""Decides which steps were wasted, and books their tokens."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date

from .runs import Ledger, Note, Spend

NO_TOOL = "(no call)"


@dataclass(slots=True)
class OpenStep:
    """A step is wasted if it came after a stop, if its reply was cut, or if all of its calls were denied."""

    time: float | None
    stopped_by: str | None = None
    cut_by: str | None = None
    denial: Note | None = None
    ran_a_call: bool = False
    tokens: int = 0
    tools: Counter[str] = field(default_factory=Counter)

    def count_call(self, tool: str, denial: Note | None) -> None:
        self.tools[tool] += 1
        if denial is None:
            self.ran_a_call = True
        elif self.denial is None or not denial.real:  # The step was really denied only if each call was.
            self.denial = denial

    def book(self, ledger: Ledger) -> int:
        """Returns the wasted tokens."""
        denial = None if self.ran_a_call else self.denial
        real = denial is not None and denial.real
        rule = denial.rule if denial and real else self.stopped_by or self.cut_by or (denial and denial.rule)

        def spend(tokens: int) -> Spend:
            return Spend(tokens, tokens if real else 0, tokens if rule and not real else 0)

        ledger.total.add(spend(self.tokens))
        if self.tokens:
            day = None if self.time is None else date.fromtimestamp(self.time)
            ledger.by_day.setdefault(day, Spend()).add(spend(self.tokens))
        if self.stopped_by:
            ledger.after_stop += self.tokens
        if not rule:
            return 0
        ledger.by_rule.setdefault(rule, Spend()).add(spend(self.tokens))
        tools = self.tools or Counter([NO_TOOL])
        tokens_left, calls_left = self.tokens, tools.total()
        for tool, calls in tools.items():
            share = tokens_left * calls // calls_left
            ledger.by_tool.setdefault(tool, Spend()).add(spend(share))
            tokens_left, calls_left = tokens_left - share, calls_left - calls
        return self.tokens
