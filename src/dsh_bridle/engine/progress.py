"""The one table that grades an outcome. The first row that holds gives the grade and the reason."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from .messages import Grade, Why
from .observe.novelty import News


class Evidence(Struct):
    """An observation, set against the agent's memory."""

    news: News
    message: bool = False
    """It comes from another agent or a job, and answers no call."""
    reply: bool = False
    """It is short and follows a call of this agent, and no agent has worked since the message before."""
    to_message: bool = False
    """It is the first reply to a call that was itself a message."""
    by_person: bool = False
    program: bool = False
    """Its own calls were graded, and it adds nothing to them or had one denied."""
    error: bool = False
    failed: bool = False
    again: bool = False
    """This call was made before. One that has only ever given errors is new when it works."""
    changed_since: bool = False
    acted_since: bool = False
    """One of the last few calls was a change that showed nothing new, such as an edit with a bare receipt."""
    acts: bool = False
    """It is a new call that may have changed something."""
    forgotten: bool = False
    moved: bool = False
    """Against this call's last result, a number that is no id has moved."""
    steady: bool = False
    """That number has never turned back, or whole rows of numbers are new."""
    poll: bool = False
    ended: bool = False
    """It is the first time that this call sees its job end, and the job has not failed."""
    beside_poll: bool = False
    waited: bool = False
    silent: bool = False
    """It ran long and printed nothing, as both a pause and a passing check do."""
    same_plan: bool = False
    twin: bool = False
    changed: bool = False
    usual: bool = False
    """The result as a whole has come before, less its echo and its numbers."""
    empty: bool = False
    """It says that it found nothing, or it only looks and has the very answer that another call had."""


class Row(NamedTuple):
    why: Why
    grade: Grade
    holds: Callable[[Evidence], bool]


TABLE = (
    Row(Why.PERSON, Grade.PROGRESS, lambda it: it.by_person),
    Row(Why.CHATTER, Grade.REPEAT, lambda it: it.reply and it.to_message),
    Row(Why.SHORT_REPLY, Grade.UNCLEAR, lambda it: it.reply),
    Row(Why.PROGRAM, Grade.NEUTRAL, lambda it: it.program),
    Row(Why.ERROR, Grade.FAILED, lambda it: it.error),
    Row(Why.SAME_PLAN, Grade.REPEAT, lambda it: it.same_plan),
    Row(Why.NEW_LINES, Grade.PROGRESS, lambda it: it.news is News.WORDS),
    Row(Why.OLD_MESSAGE, Grade.NEUTRAL, lambda it: it.message),
    Row(Why.CHANGED, Grade.PROGRESS, lambda it: it.changed and not (it.again or it.twin)),
    Row(Why.POLL, Grade.WAITING, lambda it: it.poll and it.again),
    Row(Why.ENDED, Grade.NEUTRAL, lambda it: it.ended),
    Row(Why.EXIT_CODE, Grade.FAILED, lambda it: it.failed),
    Row(Why.WAITED, Grade.WAITING, lambda it: it.waited and not it.silent),
    Row(Why.BESIDE_POLL, Grade.WAITING, lambda it: it.beside_poll),
    Row(Why.REREAD, Grade.NEUTRAL, lambda it: it.forgotten),
    Row(Why.RECHECK, Grade.NEUTRAL, lambda it: it.acted_since),
    Row(Why.SILENT, Grade.UNCLEAR, lambda it: it.silent),
    Row(Why.LOOK_BACK, Grade.EMPTY, lambda it: it.changed_since),
    Row(Why.MOVING, Grade.UNCLEAR, lambda it: it.moved and it.steady),
    Row(Why.REARRANGED, Grade.STALE, lambda it: it.again and (it.news is News.ECHO or not it.usual)),
    Row(Why.SAME_CALL, Grade.REPEAT, lambda it: it.again),
    Row(Why.TWIN, Grade.REPEAT, lambda it: it.twin and not it.changed),
    Row(Why.KNOWN_LINES, Grade.STALE, lambda it: not it.usual),
    Row(Why.NOTHING_FOUND, Grade.EMPTY, lambda it: it.empty),
    Row(Why.ONE_ANSWER, Grade.UNCLEAR, lambda _: True),
)


def grade(evidence: Evidence) -> Row:
    return next(row for row in TABLE if row.holds(evidence))
