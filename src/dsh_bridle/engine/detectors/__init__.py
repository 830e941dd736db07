"""The loop rules. They are asked in the order listed here, and of two findings as grave the first stands."""

from ..config import Config
from ..ledger import Ledger
from ..tree import Tree
from .base import Detector
from .failure import Failure
from .plateau import Plateau
from .recursion import Recursion
from .repeat import Repeat
from .stall import Stall
from .stream import Stream
from .strict import StrictFailure, StrictRepeat
from .turns import Turns

__all__ = ["Detector", "detectors_for"]

_POLICIES: dict[str, tuple[type[Detector], ...]] = {
    "progress": (Recursion, Repeat, Failure, Stall, Plateau, Stream, Turns),
    "strict": (StrictRepeat, StrictFailure),
}


def detectors_for(config: Config, ledger: Ledger, tree: Tree) -> list[Detector]:
    return [kind(config, ledger, tree) for kind in _POLICIES[config.policy] if config.detectors.get(kind.name, True)]
