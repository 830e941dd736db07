"""Hands each event to its agent."""

from .agent import Agent
from .config import Config
from .events import AgentEnded, ChildStarted, Event, Restore
from .recent import Recent
from .tools import ToolBook
from .verdicts import Verdict

_MOST_AGENTS = 4096


class Engine:
    """Judges agents by their events. It only advises: `Config.mode` is for the caller to honour."""

    def __init__(self, config: Config | None = None) -> None:
        self._config = config or Config()
        self._tools = ToolBook(self._config)
        self._agents: Recent[str, Agent] = Recent(_MOST_AGENTS)

    def handle(self, event: Event) -> Verdict | None:
        """Returns None when there is nothing to do."""
        if isinstance(event, AgentEnded):
            self._agents.pop(event.agent, None)
            return None
        if isinstance(event, ChildStarted | Restore) and event.parent is not None:
            parent = self._agent(event.parent)
            self._agents.put(event.agent, Agent(self._config, self._tools, parent))
            if isinstance(event, ChildStarted):
                return parent.admit_child(event.agent)
        return self._agent(event.agent).handle(event)

    def idle_calls(self, agent: str = "main") -> int:
        """How many of the agent's latest calls came after its last progress."""
        return self._agents[agent].ledger.idle_calls if agent in self._agents else 0

    def _agent(self, name: str) -> Agent:
        agent = self._agents.get(name) or Agent(self._config, self._tools, None)
        self._agents.put(name, agent)
        return agent
