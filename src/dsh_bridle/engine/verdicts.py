"""What the engine answers."""

from typing import Literal

from msgspec import Struct

Action = Literal["warn", "deny", "wrap_up", "stop"]


class Verdict(Struct, frozen=True, omit_defaults=True):
    action: Action
    """`warn`: pass `message` to the model. `deny`: do not run the call, and give `message` as its result.
    `wrap_up`: pass `message` to the model for one last step. `stop`: end the turn and show `message` to the user."""
    rule: str
    message: str
    reason: str
    """What was seen, in one sentence."""
    held: bool = False
    """True if this only upholds an earlier `wrap_up` or `stop`."""
