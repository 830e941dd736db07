"""Decides which steps were wasted, and books what they cost."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from datetime import date
from itertools import islice, takewhile

from msgspec import Struct

from .runs import CallRow, Run
from .spend import Ledger, Spend

NO_TOOL = "(no call)"

_KEPT = 600  # Steps and calls. A loop is known for one only some way into it.
_ROUND = 12  # The calls among which a plateau's check is looked for.
_RULES_OF_NEW_CALLS = ("stall", "plateau", "turns")  # In their loops, each call may differ from all before it.


class Request(Struct, gc=False):
    day: date | None
    in_window: bool
    model: str
    spend: Spend
    cut_by: str | None


class StepRow(Struct):
    stopped_by: str | None = None
    """The rule that would have kept this step from being made."""
    informed: bool = False
    """It answers a report."""
    cut_by: str | None = None
    idle_reply: str | None = None
    """The rule of the loop that it is part of, if it makes no call."""
    has_calls: bool = False
    requests: list[Request] = []


class RecentWork:
    """The latest steps and calls of a turn. Each is booked only once no loop can claim it any more.

    A step is wasted if its reply was cut, or if each of its calls was denied or brought nothing new to a loop.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._spent: defaultdict[tuple[date | None, str, bool], Spend] = defaultdict(Spend)
        self._entries: deque[StepRow | CallRow] = deque()
        self._oldest = StepRow()
        self._tools: Counter[str] = Counter()
        self._rule: str | None = None
        self._did_work = False

    def add(self, entry: StepRow | CallRow) -> None:
        self._entries.append(entry)
        if len(self._entries) > _KEPT:
            self._settle(self._entries.popleft())

    def end_turn(self) -> None:
        while self._entries:
            self._settle(self._entries.popleft())
        self._settle(StepRow())
        for (day, model, in_window), spend in self._spent.items():
            for ledger in self._ledgers(in_window):
                for part in (ledger.total, ledger.by_day[day], ledger.by_model[model]):
                    part.add(spend)
        self._spent.clear()

    def calls(self) -> Iterator[CallRow]:
        """The latest first."""
        return (entry for entry in reversed(self._entries) if isinstance(entry, CallRow))

    def has_seen(self, row: CallRow, *, in_loop: bool) -> bool:
        """In a loop, any known call or result counts. After the loop, only a known call with no new one since."""
        news_since = False
        for other in self.calls():
            if other is not row:
                if other.identity == row.identity or (in_loop and other.answer == row.answer):
                    return in_loop or not news_since
                news_since |= other.is_new
        row.is_new = True
        return False

    def blame(self, rule: str, *, sure: bool) -> int:
        """Counts the loop that has just been named as waste. Returns its first call after the first round."""
        idle = list(takewhile(lambda row: row.idle, self.calls()))[::-1]
        if rule not in _RULES_OF_NEW_CALLS:
            idle = _from_first_repeat(idle)
        first = idle[0].number if idle else self._run.ledger.calls
        if rule == "plateau":
            first = min(first, self._plateau_start())
        replies = []
        for entry in reversed(self._entries):
            if isinstance(entry, CallRow):
                if entry.number < first:
                    break
                if not entry.waits and (sure or not entry.may_be_work):
                    entry.wasted_on = entry.wasted_on or rule
            elif entry.informed:
                break
            elif not entry.has_calls and entry.requests:
                replies.append(entry)
        for step in replies[:-1]:  # The first reply was an answer.
            step.idle_reply = step.idle_reply or rule
        return first

    def _plateau_start(self) -> int:
        """Each edit counts as progress, so the loop goes back to when its check last said something new."""
        longest = (0, self._run.ledger.calls)
        for identity in {row.identity for row in islice(self.calls(), _ROUND) if row.idle}:
            rounds = 0
            for row in self.calls():
                if row.identity == identity:
                    rounds += 1
                    longest = max(longest, (rounds, row.number + 1))
                    if not row.idle:
                        break
        return longest[1]

    def _settle(self, entry: StepRow | CallRow) -> None:
        if isinstance(entry, StepRow):
            step = self._oldest
            rule = (None if self._did_work else self._rule) if step.has_calls else step.idle_reply
            for request in step.requests:
                self.book(request, step.stopped_by, rule)
            self._oldest, self._rule, self._did_work = entry, None, False
            self._tools.clear()
        elif not entry.is_program:  # A program is judged by the calls that it makes.
            self._did_work |= entry.wasted_on is None
            self._rule = entry.wasted_on or self._rule
            if entry.wasted_on:
                self._tools[entry.tool] += 1

    def book(self, request: Request, stopped_by: str | None, wasted_on: str | None) -> None:
        spend = request.spend
        if stopped_by:
            spend.tokens_after_stop, spend.cost_after_stop = spend.tokens, spend.cost
        if rule := request.cut_by or wasted_on:
            spend.wasted_tokens, spend.wasted_cost = spend.tokens, spend.cost
            for ledger in self._ledgers(request.in_window):
                self._book_waste(ledger, rule, spend)
        self._spent[request.day, request.model, request.in_window].add(spend)

    def _ledgers(self, in_window: bool) -> tuple[Ledger, ...]:
        run = self._run
        return (run.ledger, run.window) if in_window and run.window is not run.ledger else (run.ledger,)

    def _book_waste(self, ledger: Ledger, rule: str, spend: Spend) -> None:
        ledger.by_rule[rule].add(spend)
        tools = self._tools or Counter([NO_TOOL])
        tokens_left, calls_left = spend.tokens, tools.total()
        for tool, calls in tools.items():
            tokens, cost = tokens_left * calls // calls_left, spend.cost * calls / tools.total()
            ledger.by_tool[tool].add(Spend(tokens, cost, wasted_tokens=tokens, wasted_cost=cost))
            tokens_left, calls_left = tokens_left - tokens, calls_left - calls


def _from_first_repeat(rows: list[CallRow]) -> list[CallRow]:
    """Quiet work, such as making folders, may come just before a loop."""
    seen = set()
    for place, row in enumerate(rows):
        if row.identity in seen or not row.may_be_work:
            return rows[place:]
        seen.add(row.identity)
    return []
