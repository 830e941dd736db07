"""Hands each event to its agent."""

from .agent import Agent
from .budgets import Purse, Total
from .config import Config
from .events import AgentEnded, BaseEvent, ChildStarted, DaySpent, Event, Restore
from .money import exchanged
from .recent import Recent
from .tools import ToolBook
from .tree import Tree
from .verdicts import Grading, Verdict

_MOST_AGENTS = 4096


class Engine:
    """Judges agents by their events. It only advises: `Config.mode` is for the caller to honour."""

    def __init__(self, config: Config | None = None) -> None:
        if not isinstance(config, Config | None):
            raise TypeError(f"config must be a dsh_bridle.Config, not {type(config).__name__}")
        self._config = config or Config()
        self._tools = ToolBook(self._config)
        self._agents: Recent[str, Agent] = Recent(_MOST_AGENTS)
        self.day = Total()

    def handle(self, event: Event) -> Verdict | None:
        """Returns None when there is nothing to do."""
        if not isinstance(event, BaseEvent):
            raise TypeError(f"event must be one of dsh_bridle's events, not {type(event).__name__}")
        if isinstance(event, AgentEnded):
            self._agents.pop(event.agent, None)
            return None
        if isinstance(event, DaySpent):
            self.day.cost, self.day.grants = event.cost, event.grants
            return None
        if isinstance(event, ChildStarted | Restore) and event.parent is not None:
            parent = self.agent(event.parent)
            self._agents.put(event.agent, Agent(event.agent, self._config, self._tools, parent.tree))
            if isinstance(event, ChildStarted):
                return parent.admit_child(event.agent)
        return self.agent(event.agent).handle(event)

    def reconfigure(self, config: Config) -> None:
        """No count is lost, and amounts of money follow a change of currency. A grant ends with its limit."""
        earlier, self._config, self._tools = self._config, config, ToolBook(config)
        rate = exchanged(1, earlier.unit, config.unit)
        self.day.cost *= rate
        if config.max_cost_per_day != earlier.max_cost_per_day:
            self.day.grants = 0
        for tree in {agent.tree for agent in self._agents.values()}:
            tree.purse.turn.cost *= rate
            tree.purse.session.cost *= rate
            if config.max_cost_per_session != earlier.max_cost_per_session:
                tree.purse.session.grants = 0
            tree.purse.unpriced = False
        for agent in self._agents.values():
            agent.reconfigure(config, self._tools)

    def idle_calls(self, agent: str = "main") -> int:
        """How many of the agent's latest calls came after its last progress."""
        return self._agents[agent].watch.memory.idle_calls if agent in self._agents else 0

    def last_grade(self, agent: str = "main") -> Grading | None:
        """How the agent's latest result or report was graded. None for one that was not, such as a blocked call."""
        row = self._agents[agent].watch.latest if agent in self._agents else None
        return row and Grading(row.grade.name.lower(), row.why.text(self._config.language))

    def find(self, name: str) -> Agent | None:
        return self._agents.get(name)

    def agent(self, name: str) -> Agent:
        """One that is not known is the top of a new tree."""
        if agent := self._agents.get(name):
            self._agents.move_to_end(name)
        else:
            self._agents.put(name, agent := Agent(name, self._config, self._tools, Tree(name, Purse(self.day))))
        return agent
