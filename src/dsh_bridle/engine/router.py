"""Hands each event to its agent."""

from .agent import Agent
from .config import Config
from .events import AgentEnded, BaseEvent, ChildStarted, Event, Restore
from .recent import Recent
from .tools import ToolBook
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

    def handle(self, event: Event) -> Verdict | None:
        """Returns None when there is nothing to do."""
        if not isinstance(event, BaseEvent):
            raise TypeError(f"event must be one of dsh_bridle's events, not {type(event).__name__}")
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
        return self._agents[agent].watch.memory.idle_calls if agent in self._agents else 0

    def last_grade(self, agent: str = "main") -> Grading | None:
        """How the agent's latest result or report was graded. None for one that was not, such as a blocked call."""
        row = self._agents[agent].watch.latest if agent in self._agents else None
        return row and Grading(row.grade.name.lower(), row.why.text(self._config.language))

    def _agent(self, name: str) -> Agent:
        agent = self._agents.get(name) or Agent(self._config, self._tools, None)
        self._agents.put(name, agent)
        return agent
