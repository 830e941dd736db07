"""Keeps a live engine's totals and stops in the home's store, and tells the user what they would want to hear of."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ..engine import Engine, events
from ..engine.agent import Agent
from ..engine.config import Config, Language
from ..engine.findings import Limit, LoopRule, Rule
from ..engine.problems import Problem, Text
from ..engine.recent import Recent
from ..spending.entries import STORE_NAME, Account, StoreFault
from ..spending.keeper import Keeper
from .billing import Billing, OnProblem
from .errands import Errands
from .notifications import Message, Notifier, Say, amounts, conversation_name
from .protocol import Day, Figures, Keep, Open, Stopped

Answer = Callable[[object], None]

_STANDING = "standing"
# These hold for one limit, since the user may edit it, and each host may have its own.
_GRANTS, _WARNED = "grants:{}", "warned:{}"
_SHARED_BY_A_TREE = (Limit.TOKENS, Limit.TURN_COST, Limit.SESSION_COST, Limit.DAY_COST, Limit.MINUTES)


class Books:
    """Call it with `lock` held. Each `answer` is called later, from another thread that holds the lock."""

    def __init__(self, engine: Engine, home: Path, lock: AbstractContextManager[Any], on_problem: OnProblem) -> None:
        self._engine, self._path, self._lock, self._on_problem = engine, home / STORE_NAME, lock, on_problem
        self._keeper = Keeper(self._path, lock, self._on_fault)
        self._errands = Errands(lock)
        self._billing = Billing(self._keeper, self._errands, on_problem)
        self.notifier = Notifier(lock, self._errands, lambda problem: on_problem("notify", problem))
        self._today = date.today()
        self._language: Language = "auto"
        self._store_fails = False
        self._turns_told_of: Recent[tuple[str, float], bool] = Recent()
        self.configure(Config())

    def configure(self, config: Config) -> None:
        self._config = config
        self._billing.configure(config)
        self.notifier.urls = config.notify

        def checked(problem: Problem | None) -> None:
            if self._config is config:
                self._on_problem("notify.urls", problem)

        if config.notify:
            self.notifier.check(config.notify, checked)

    def open(self, request: Open, answer: Answer) -> None:
        self._language = request.language

        def take_up(conversation: Account) -> None:
            self._take_up(self._engine, request.agent, conversation)
            answer(_bundles_records(conversation))

        self._read(request.agent, take_up)

    def status(self, agent: str, answer: Answer) -> None:
        def figure(conversation: Account) -> None:
            engine = self._engine if self._engine.find(agent) else Engine(self._config)
            engine.handle(events.DaySpent(self._engine.day.cost, self._engine.day.grants))
            self._take_up(engine, agent, conversation)
            found = engine.agent(agent)
            answer(Figures(found.budget.uses(), found.standing(), _bundles_records(conversation)))

        self._billing.when_settled(lambda: self._read(agent, figure))

    def keep(self, record: Keep) -> None:
        self._keeper.put(_account_of(record.agent), record.name, record.body)

    def save(self, agent: str) -> None:
        if (found := self._engine.find(agent)) and (top := self._engine.find(found.tree.top)):
            standing = top.standing()
            observes = self._config.mode == "observe"  # A stop that was not enforced must not bind a later host.
            self._put(_account_of(top.name), _STANDING, replace(standing, halt=None) if observes else standing)

    def save_grants(self, agent: str) -> None:
        config, tree = self._config, self._engine.agent(agent).tree
        self._put(self._day_account(), _GRANTS.format(config.max_cost_per_day), self._engine.day.grants)
        self._put(_account_of(tree.top), _GRANTS.format(config.max_cost_per_session), tree.purse.session.grants)

    def unstored_day(self) -> Day | None:
        return Day(self._day_account(), self._engine.day.cost, self._config.unit) if self._store_fails else None

    def take_back(self, day: Day) -> None:
        """From the engine that this one replaces."""
        self._take_up_day(day.account, Account({day.currency: day.cost}))

    def turn_the_page(self) -> None:
        if (today := date.today()) != self._today:
            self._today = today
            self._engine.handle(events.DaySpent(0))

    def bill(self, usage: events.Usage, answer: Answer) -> bool:
        """Whether it is counted at once. If not, a money budget has to wait for `answer`."""
        agent = self._engine.find(usage.agent)  # It may have ended by the time that its price is known.
        if self._billing.knows(usage):
            self._count(agent, usage, self._billing.cost(usage))
            return True
        waits = self._config.limits_money

        def priced() -> None:
            tokenless = events.Usage(aside=True, agent=usage.agent)
            self._count(agent, usage if waits else tokenless, self._billing.cost(usage))
            if waits:
                answer(None)

        if not waits:
            self._count(agent, usage, 0)
        self._billing.learn(usage, priced)
        return not waits

    def stopped(self, request: Stopped, answer: Answer) -> None:
        agent = self._engine.agent(request.agent)
        halt, spend = agent.halt, agent.tree.purse.turn
        language = self._language = request.language

        def tell() -> None:
            answer({"cost": spend.cost, "currency": self._config.currency})
            if halt is None or not (agent.is_top or self._is_news_of_a_subagent(agent, halt.rule)):
                return
            params = {
                "conversation": conversation_name(agent.tree.top, request.title),
                # A loop rule's reason may quote a call.
                "why": Say.LOOPED.text(language) if isinstance(halt.rule, LoopRule) else halt.reason(language),
                "rule": halt.rule,
                **amounts(
                    self._config.currency,
                    turn=spend.cost,
                    session=agent.tree.purse.session.cost,
                    day=self._engine.day.cost,
                ),
            }
            self._notify(Say.STOPPED if agent.is_top else Say.CHILD_STOPPED, Say.STOP.text(language, params))

        self._billing.when_settled(tell)

    def close(self) -> None:
        """Finish pricing, writing and sending. Call this one without the lock."""
        self._keeper.settle()
        self.notifier.close()
        while self._errands.finish():
            self._keeper.settle()
        self._keeper.close()

    def _is_news_of_a_subagent(self, agent: Agent, rule: Rule) -> bool:
        """A shared budget that is spent stops the parent too. One that is nearly spent is told of once in a turn."""
        if rule not in _SHARED_BY_A_TREE:
            return rule is not Limit.RATE
        turn = agent.tree.top, agent.tree.purse.turn.started
        is_spent = any(use.key is rule and use.reaches(use.limit, steps=0) for use in agent.budget.uses())
        if is_spent or turn in self._turns_told_of:
            return False
        self._turns_told_of.put(turn, True)
        return True

    def _count(self, agent: Agent | None, usage: events.Usage, cost: float | None) -> None:
        """A request that belongs to no open conversation counts for the day."""
        self.turn_the_page()
        day = self._engine.day
        if agent:
            agent.handle(replace(usage, cost=cost))
            self.save(agent.tree.top)
        else:
            self._engine.handle(events.DaySpent(day.cost + (cost or 0), day.grants))
        if not cost:
            return
        top = agent.tree.top if agent else usage.agent
        for account in (self._day_account(), _account_of(top)):
            self._keeper.add_cost(account, self._config.unit, cost)
        if self._config.max_cost_per_day:
            self._keeper.read([name := self._day_account()], lambda found: self._mind_the_day(name, found[0], top))

    def _read(self, agent: str, then: Callable[[Account], None]) -> None:
        self.turn_the_page()
        day = self._day_account()

        def reader(accounts: list[Account]) -> None:
            self._take_up_day(day, accounts[0])
            then(accounts[1])

        self._keeper.read([day, _account_of(agent)], reader)

    def _take_up(self, engine: Engine, agent: str, conversation: Account) -> None:
        if engine.find(agent) is None:
            standing = _record(conversation, _STANDING, events.Restore) or events.Restore()
            grants = _record(conversation, _GRANTS.format(self._config.max_cost_per_session), int) or 0
            engine.handle(replace(standing, agent=agent, totals=replace(standing.totals, grants=grants)))
        if (found := engine.agent(agent)).is_top:
            session = found.tree.purse.session
            session.cost = max(session.cost, conversation.total(self._config.unit))

    def _take_up_day(self, name: str, stored: Account) -> None:
        """A store that cannot be read lowers nothing."""
        if name == self._day_account():
            day = self._engine.day
            grants = max(day.grants, _record(stored, _GRANTS.format(self._config.max_cost_per_day), int) or 0)
            self._engine.handle(events.DaySpent(max(day.cost, stored.total(self._config.unit)), grants))

    def _mind_the_day(self, name: str, stored: Account, conversation: str) -> None:
        self._take_up_day(name, stored)
        day = self._engine.day.use(Limit.DAY_COST, self._config.max_cost_per_day, 0)
        is_news = day.limit and self._config.notify and _WARNED.format(day.limit) not in stored.records
        if is_news and day.reaches(day.warning_level, steps=0):
            self._put(name, _WARNED.format(day.limit), True)
            params = amounts(self._config.currency, day=day.used, limit=day.limit)
            params["conversation"] = conversation_name(conversation, "")
            self._notify(Say.NEARLY_SPENT, Say.DAY.text(self._language, params))

    def _notify(self, title: Say, body: str) -> None:
        self.notifier.notify(Message(title.text(self._language), body), self._language)

    def _on_fault(self, fault: StoreFault | None) -> None:
        self._store_fails = fault is not None
        if fault is None:
            self._on_problem("store", None)
            return
        state, cure = fault.described(self._path), fault.cure
        text = Text(
            f"{state.en} Budgets go on in memory, but a restart would lose what is new. {cure.en}",
            f"{state.zh}预算仍在内存中照常计算，但重启后会丢失新增的记录。{cure.zh}",
        )
        self._on_problem("store", Problem("store", text))

    def _put(self, account: str, name: str, value: object) -> None:
        self._keeper.put(account, name, msgspec.json.encode(value).decode())

    def _day_account(self) -> str:
        return f"day:{self._today}"


def _account_of(agent: str) -> str:
    return f"conversation:{agent}"


def _record(account: Account, name: str, kind: Any) -> Any:
    """None if it is missing or damaged."""
    with suppress(KeyError, TypeError, msgspec.DecodeError):
        return msgspec.json.decode(account.records[name], type=kind)
    return None


def _bundles_records(account: Account) -> dict[str, str]:
    return {name: body for name, body in account.records.items() if name != _STANDING}
