"""One agent's memory of its work. It turns each observation into evidence, and has that graded."""

from msgspec import Struct

from .events import Result, StreamText
from .messages import Grade, Why
from .observe import cues
from .observe.attempt import Attempt
from .observe.echo import Echo
from .observe.likeness import has_prose, is_numbered_prose, likeness, plan_of
from .observe.noise import clip, digest, steady
from .observe.novelty import FEW_LINES, Lines, News, Novelty
from .observe.reading import BRIEF, Fault, Reading
from .observe.talk import Speaker
from .observe.team import Member
from .observe.waiting import WaitClock
from .progress import Evidence, Row, grade
from .recent import Recent

_CHECKS_PER_ACT = 4
_ROWS_OF_A_TABLE = 3


class Sighting(Struct):
    """The latest result of a call."""

    status: str
    exact: int
    fault: Fault | None
    sample: str | None
    number: int = 0
    wait_clock: float = 0
    times: int = 1
    """How often in a row it brought nothing new, with no change and no wait in between."""
    poll: bool = False
    is_look: bool = False
    """It is no poll, no receipt and no failure."""
    varies: bool = False
    """The next may well differ: it is nothing but a new id or time, or the call has had different errors."""
    figures: tuple[float, ...] = ()
    gist: str = ""
    """Stands for those numbers with the words around them."""
    rose: bool = False
    fell: bool = False


class Outcome(Struct):
    attempt: Attempt
    reading: Reading
    sighting: Sighting
    evidence: Evidence
    row: Row

    @property
    def is_edit(self) -> bool:
        """By the tool's word, or else by a bare receipt or by text of several lines."""
        evidence, changed = self.evidence, self.reading.result.changed
        if changed is None:
            changed = self.row.why is Why.ONE_ANSWER or "\\n" in self.attempt.text
        return changed and evidence.acts and not evidence.failed


class Memory:
    def __init__(self, member: Member) -> None:
        self.clock = WaitClock()
        self.step = self.idle_calls = 0
        self.open_calls: Recent[str, Attempt] = Recent()
        # Results and reports are numbered, and these say which was the latest of its kind.
        self.number = self.last_advance = self.last_wait = 0
        self._last_change = self._last_act = self._last_compaction = self._last_poll = 0
        self._member, self._speaker, self._lines = member, Speaker(), Lines()
        self._sightings: Recent[str, Sighting] = Recent()
        self._alike: Recent[str, float] = Recent()
        self._calls_of: Recent[str, int] = Recent()

    def next_step(self) -> None:
        self.step += 1
        self.open_calls.clear()
        self.clock.next_step()
        self._speaker.next_step()

    def program_of(self, attempt: Attempt) -> Attempt | None:
        return self.open_calls.get(attempt.call.parent) if attempt.call.parent else None

    def unchanged(self, attempt: Attempt) -> Sighting | None:
        """The call's latest result, if nothing since gives cause to expect another."""
        seen = self._sightings.get(attempt.topic)
        if seen is None or seen.number < max(self._last_change, self._last_compaction) or self._is_beside_poll(seen):
            return None
        return None if self.clock.waited_since(seen.wait_clock) else seen

    def add_compaction(self) -> None:
        # Only work earns another rereading.
        if self.last_advance >= self._last_compaction:
            self.number += 1
            self._last_compaction = self.number

    def add_text(self, piece: StreamText) -> None:
        self._speaker.add(piece)

    def add_turn(self, prompt: str, *, is_subagent: bool) -> bool:
        """Returns whether the turn before said something new."""
        self.clock.add_gap()
        if is_subagent:
            self._member.take_task(prompt)
        return self._speaker.next_turn(prompt)

    def add_report(self, text: str) -> Row:
        self.clock.add_gap()
        news = self._lines.take_in(steady(clip(text).lower()), clip(text), Echo(None)).news
        reply, to_message = self._member.hear(text)
        row = grade(Evidence(news, message=True, reply=reply, to_message=to_message))
        self._book(row)
        if row.why is not Why.CHATTER:  # Whatever sent it may have changed something.
            self._last_change = self.number
        return row

    def add_call(self, attempt: Attempt) -> None:
        self._member.add_call(attempt)
        seen, program = self._sightings.get(attempt.topic), self.program_of(attempt)
        if len(self.open_calls) == bool(program):  # Otherwise the time went into another call.
            self.clock.add_pause(program, before_poll=seen is not None and seen.poll)
        if program:
            program.made_calls = True

    def add_result(self, attempt: Attempt, result: Result) -> Outcome:
        reading = Reading(attempt, result)
        novelty = self._lines.take_in(reading.text, reading.raw, reading.echo, result.digest)
        sighting = Sighting(reading.status, novelty.exact, reading.fault, reading.sample)
        evidence = Evidence(novelty.news, usual=novelty.usual, error=reading.is_error, failed=reading.failed)
        evidence.by_person, evidence.changed = result.by_person, bool(result.changed)
        seen = self._sightings.get(attempt.topic)
        self._calls_of.put(attempt.tool, self._calls_of.get(attempt.tool, 0) + 1)
        if seen and (reading.failed or not seen.fault):  # A call that works at last is a new one.
            self._weigh_again(reading, novelty, sighting, seen, evidence)
        else:
            self._weigh_new(reading, sighting, evidence)
        if not (evidence.poll or reading.failed) and (result.alive is False or (seen and seen.poll)):
            evidence.ended = self._alike.put(digest("ended", attempt.key), 0) is None
        evidence.program = attempt.made_calls and (attempt.had_denial or evidence.news is not News.WORDS)
        row = grade(evidence)
        self.idle_calls += 1
        self._book(row)
        if row.grade is Grade.PROGRESS:
            self._member.add_work()
        elif evidence.acts:
            self._last_change = self._last_act = self.number
        sighting.number, sighting.wait_clock = self.number, self.clock.seconds
        self._sightings.put(attempt.topic, sighting)
        return Outcome(attempt, reading, sighting, evidence, row)

    def _weigh_new(self, reading: Reading, sighting: Sighting, evidence: Evidence) -> None:
        attempt, began = reading.attempt, self.clock.seconds
        sighting.poll = evidence.poll = reading.says_pending if reading.alive is None else reading.alive
        self.clock.add_call(reading, is_poll=evidence.poll, again=False)
        harmless = attempt.made_calls or evidence.poll or attempt.call.effect in ("read", "plan", "poll")
        evidence.acts = not (harmless or evidence.error)
        if plan := plan_of(attempt):
            evidence.same_plan = self._alike.put(plan, began) is not None
        elif not (evidence.news is News.WORDS or evidence.failed):
            twin_clock = self._alike.put(likeness(reading, self._calls_of[attempt.tool]), self.clock.seconds)
            # A new number is an answer, unless the call only numbers the same prose.
            evidence.twin = twin_clock is not None and (evidence.news is not News.NUMBERS or is_numbered_prose(attempt))
            began = began if twin_clock is None else twin_clock
            evidence.empty = _is_empty(reading, evidence.news)
        evidence.waited = self.clock.waited_since(began)
        sighting.times = int(not evidence.waited)
        sighting.is_look = not (evidence.poll or attempt.creates or reading.failed)

    def _weigh_again(
        self, reading: Reading, novelty: Novelty, sighting: Sighting, seen: Sighting, evidence: Evidence
    ) -> None:
        attempt = reading.attempt
        evidence.again, evidence.forgotten = True, seen.number < self._last_compaction
        evidence.changed_since = seen.number < self._last_change
        evidence.acted_since = max(seen.number, self.number - _CHECKS_PER_ACT) < self._last_act
        failed_twice = reading.failed and seen.number == self.number
        if novelty.news is News.WORDS and novelty.forms:
            evidence.news = News.NUMBERS
        elif novelty.news is News.WORDS and failed_twice and len(novelty.unseen) < _ROWS_OF_A_TABLE:
            # Nothing was done since it last failed, so a changed line is most likely a random name.
            evidence.news = News.ECHO
        sighting.figures, sighting.gist = seen.figures, seen.gist
        if evidence.news is News.NUMBERS:
            sighting.figures, sighting.gist = novelty.figures()
        sighting.rose = seen.rose or sighting.figures > seen.figures > ()
        sighting.fell = seen.fell or sighting.figures < seen.figures
        evidence.moved = sighting.gist != seen.gist
        evidence.steady = not (sighting.rose and sighting.fell) or len(novelty.unseen) >= _ROWS_OF_A_TABLE
        # A request that makes or says something is answered by a receipt, whose number is its id.
        is_receipt = evidence.news is News.NUMBERS and (
            attempt.creates or _answers_prose(reading, novelty, sighting, seen)
        )
        if (alive := reading.alive) is None:
            under_way = seen.poll or (evidence.moved and evidence.steady and not evidence.changed_since)
            alive = (reading.says_pending and not is_receipt) or (under_way and reading.has_percentage)
        sighting.poll = evidence.poll = alive
        evidence.moved = evidence.moved and (alive or not is_receipt)
        sighting.is_look = not (alive or is_receipt or reading.failed)
        evidence.beside_poll = sighting.is_look and self._is_beside_poll(seen)
        sighting.varies = sighting.sample != seen.sample or (
            reading.is_error and seen.fault is not None and (seen.varies or sighting.exact != seen.exact)
        )
        evidence.silent = self.clock.add_call(reading, is_poll=alive, again=True)
        evidence.waited = self.clock.waited_since(seen.wait_clock)
        if evidence.waited or evidence.by_person:
            sighting.times = 0
        elif self.unchanged(attempt) and _is_the_same(sighting, seen, evidence):
            sighting.times += seen.times

    def _is_beside_poll(self, seen: Sighting) -> bool:
        """Whether a live job was polled since this other look. The poll is paced, and the look with it."""
        return seen.number < self._last_poll and seen.is_look

    def _book(self, row: Row) -> None:
        self.number += 1
        if row.why is Why.POLL:
            self._last_poll = self.number
        if row.grade is Grade.WAITING:
            self.last_wait = self.number
        if row.grade is Grade.PROGRESS or row.why is Why.ONE_ANSWER:
            self.last_advance = self.number
        if row.grade is Grade.PROGRESS:
            self._last_change, self.idle_calls = self.number, 0
            self.clock.on_progress()


def _is_the_same(sighting: Sighting, seen: Sighting, evidence: Evidence) -> bool:
    if evidence.news is News.WORDS or sighting.status != seen.status:
        return False
    only_ids = evidence.news is News.NUMBERS and not evidence.moved
    return only_ids or sighting.exact == seen.exact or (sighting.poll and seen.poll)


def _answers_prose(reading: Reading, novelty: Novelty, sighting: Sighting, seen: Sighting) -> bool:
    """Ids come in no table, and count neither down nor up to a total."""
    match sighting.figures, seen.figures:
        case (count, total), (earlier, same) if earlier < count <= total == same:
            counts = f"{total:.0f}" not in reading.attempt.text
        case _:
            counts = sighting.fell and not sighting.rose
    is_table = len(novelty.unseen) > FEW_LINES or 0 < novelty.forms * _ROWS_OF_A_TABLE <= len(novelty.unseen)
    return not (is_table or counts) and has_prose(reading.attempt)


def _is_empty(reading: Reading, news: News) -> bool:
    if news is News.NOTHING and not reading.sample:
        effect, tool = reading.attempt.call.effect, reading.attempt.tool
        if effect == "read" if effect else (reading.lists or len(reading.text) > BRIEF) and cues.LOOK.is_in(tool):
            return True
    return news is not News.NUMBERS and reading.found_nothing
