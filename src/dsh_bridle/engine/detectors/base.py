from typing import ClassVar

from ..attempt import Attempt
from ..config import Config, DetectorName
from ..events import AutoTurn, Report, StreamText
from ..findings import Finding
from ..ledger import Ledger, Outcome
from ..tree import Tree
from ..verdicts import Action


class Detector:
    """One rule for one agent. It lasts until a person writes."""

    name: ClassVar[DetectorName]

    def __init__(self, config: Config, ledger: Ledger, tree: Tree) -> None:
        self.config, self.ledger, self.tree = config, ledger, tree
        self.start()

    def start(self) -> None:
        """Set up the detector's own state."""

    def on_message(self, message: AutoTurn | Report) -> None:
        """Input that is not from a person. A step follows."""

    def on_step(self) -> Finding | None:
        """May warn, wrap up or stop."""
        return None

    def on_text(self, piece: StreamText) -> Finding | None:
        """May stop."""
        return None

    def on_call(self, attempt: Attempt) -> Finding | None:
        """May deny."""
        return None

    def on_outcome(self, outcome: Outcome) -> Finding | None:
        """May warn."""
        return None

    def finding(self, action: Action, reason: str, advice: str = "") -> Finding:
        return Finding(action, self.name, reason, advice)


class Gauge:
    """Fills up as evidence comes in: it warns once when half full, and wraps up when full."""

    __slots__ = ("_warned", "count", "level")

    def __init__(self) -> None:
        self.level = 0.0
        self.count = 0
        self._warned = False

    def add(self, share: float) -> None:
        self.level += share
        self.count += 1

    def action(self) -> Action | None:
        level = round(self.level, 6)
        if level >= 1:
            return "wrap_up"
        if level >= 0.5 and not self._warned:
            self._warned = True
            return "warn"
        return None
