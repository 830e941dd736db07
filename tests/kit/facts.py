"""What the log of a real run says of each call."""

from logs.samples import Reading

from dsh_bridle.engine.events import Call, Result
from kit.outcomes import log_of
from kit.scripts import play


def events_of(host, *replies, session=None):
    return Reading(log_of(host, host.run(play(*replies), session_id=session).session_id)).items


def facts_of(host, *replies, session=None):
    """For each call, its effect, its text, and whatever else is set."""
    events = events_of(host, *replies, session=session)
    effects = {event.id: event.effect for event in events if isinstance(event, Call)}
    names = ("is_error", "exit_code", "http_status", "alive", "changed", "by_person")
    unset = {"is_error": False, "exit_code": 0, "by_person": False}
    return [
        (
            effects[event.id],
            event.text.strip(),
            {name: value for name in names if (value := getattr(event, name)) not in (None, unset.get(name))},
        )
        for event in events
        if isinstance(event, Result)
    ]
