from typing import ClassVar

from msgspec import Struct

from ..config import Config
from ..events import StreamText
from ..findings import Finding, LoopRule
from ..memory import Memory, Outcome
from ..messages import Loop
from ..observe.attempt import Attempt
from ..progress import Row
from ..verdicts import Action


class Detector:
    """One rule for one agent. It lasts until a person writes."""

    name: ClassVar[LoopRule]

    def __init__(self, config: Config, memory: Memory) -> None:
        self.config, self.memory = config, memory
        self.start()

    def start(self) -> None:
        """Set up the detector's own state."""

    def on_progress(self) -> None:
        """The agent has made progress. It comes before the outcome or the report that made it."""

    def on_turn(self, said_much: bool) -> None:
        """A turn begins that no person started. `said_much` is about the one before."""

    def on_report(self, row: Row) -> None:
        """A message of another agent or a job was graded. A step follows."""

    def on_step(self) -> Finding | None:
        """May warn, wrap up or stop."""
        return None

    def on_text(self, piece: StreamText) -> Finding | None:
        """May stop."""
        return None

    def on_retry(self) -> None:
        """The step's text so far is dropped."""

    def on_call(self, attempt: Attempt) -> Finding | None:
        """May deny."""
        return None

    def on_outcome(self, outcome: Outcome) -> Finding | None:
        """May warn."""
        return None

    def finding(self, action: Action, code: Loop, **params: object) -> Finding:
        return Finding(action, self.name, code, params)


class Gauge(Struct):
    """Fills up as evidence comes in: it warns once on the way, and wraps up when full."""

    warn_at: float = 0.5
    level: float = 0
    count: int = 0
    _warned: bool = False

    def add(self, share: float) -> Action | None:
        self.count += 1
        return self.fill_to(self.level + share)

    def fill_to(self, level: float) -> Action | None:
        self.level, level = level, round(level, 6)
        if level >= 1:
            return "wrap_up"
        if level >= self.warn_at and not self._warned:
            self._warned = True
            return "warn"
        return None
