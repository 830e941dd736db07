"""Adds what the host's built-in tools declare to the events of a live run or of a log."""

from typing import Any

from ..engine.events import Event, Result


class HostResult(Result, frozen=True):
    """A result as the host gives it."""

    meta: Any = None


class Facts:
    def added_to(self, event: Event) -> Event:
        if isinstance(event, HostResult):
            return Result(
                event.id, event.text, event.is_error, event.exit_code, event.blocked, agent=event.agent, time=event.time
            )
        return event
