"""The engine behind standard input and output. protocol.py describes what passes."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from ..engine import Engine, events
from ..engine.config import check_config
from ..engine.problems import Problem
from ..engine.recent import Recent
from ..spending.faults import log_fault
from ..version import VERSION
from . import protocol
from .books import Books
from .facts import Facts
from .protocol import LATER, News, Request
from .rulings import Ruling, ruling_of
from .speakers import Speaker, input_events, sets_a_goal_going

LONGEST_LINE = 4 * 1024 * 1024

_envelope = msgspec.json.Decoder(tuple[int, msgspec.Raw])
_request: msgspec.json.Decoder[Request] = msgspec.json.Decoder(Request)
_FREQUENT = (events.Call, events.Result, events.StreamText)
_CHANGE_NOTHING = (protocol.Status, protocol.Who, protocol.Keep)
_SAVED = (events.UserMessage, events.AutoTurn, events.Retry, events.Pause, events.Allow, events.Grant)


class Session:
    """`write` takes the lines that are not the answer in turn. It is called from other threads, under `lock`."""

    def __init__(self, write: Callable[[bytes], None] = lambda _line: None) -> None:
        self.lock = Lock()
        self._write = write
        self._engine = Engine()
        self._facts = Facts()
        self._books: Books | None = None
        self._problems: dict[str, Problem] = {}
        self._was_a_person = self._observes = False
        self._would_have_stopped: Recent[str, bool] = Recent()

    def answer(self, line: bytes) -> bytes:
        """A fault costs this one request its verdict, and is logged."""
        number = 0
        try:
            number, raw = _envelope.decode(line)
            request = _request.decode(raw)
            if not isinstance(request, _FREQUENT):
                return self._line(number, request, self._handle(number, request))
            ruling = self._judge(request)
            return self._line(number, request if ruling or self._was_a_person else None, ruling)
        except Exception as error:
            log_fault(error)
            return self._line(number, None, None)

    def close(self) -> None:
        if self._books:
            self._books.close()
            self._books = None

    def _line(self, number: int, request: Request | None, answer: object, news: News | None = None) -> bytes:
        if self._books and isinstance(request, events.BaseEvent) and not isinstance(request, _CHANGE_NOTHING):
            agent = self._engine.find(request.agent)
            news = News(agent.standing(), self._books.unstored_day()) if agent else None
        # The line break in front parts the answer from any stray output.
        return b"\n%b\n" % msgspec.json.encode((number, answer, news) if news else (number, answer))

    def _handle(self, number: int, request: Request) -> object:
        match request:
            case events.Step():
                if self._books:
                    self._books.turn_the_page()
                return self._judge(request)
            case events.Usage():
                if not self._books:
                    return self._judge(request)
                return None if self._books.bill(request, partial(self._answer_later, number, request)) else LATER
            case protocol.Hello():
                if request.home:
                    self._books = Books(self._engine, Path(request.home), self.lock, self._on_problem)
                return {"version": VERSION, "problems": self._configure(request.config)}
            case protocol.Configure():
                self._configure(request.config)
                self._tell_problems()
            case protocol.Hear():
                return self._hear(request)
            case protocol.Who():
                return _hearing(request)
            case protocol.Day():
                if self._books:
                    self._books.take_back(request)
            case protocol.Logged():
                if went_on := sets_a_goal_going(request.kind, request.data, in_turn=request.in_turn):
                    self._judge(events.UserMessage(agent=request.agent, time=request.time))
                return went_on
            case protocol.Check() | protocol.Open() | protocol.Status() | protocol.Keep() | protocol.Stopped():
                return self._books and self._look_up(self._books, request, partial(self._answer_later, number, request))
            case _:
                return self._judge(request)
        return None

    def _look_up(self, books: Books, request: Request, answer: Callable[[object], None]) -> object:
        match request:
            case protocol.Keep():
                books.keep(request)
                return None
            case protocol.Open():
                books.open(request, answer)
            case protocol.Status():
                books.status(request.agent, answer)
            case protocol.Stopped():
                books.stopped(request, answer)
            case protocol.Check():
                config, problems = check_config(request.config)
                if not config.notify:
                    return problems
                books.notifier.check(config.notify, lambda problem: answer([*problems, *filter(None, [problem])]))
        return LATER

    def _answer_later(self, number: int, request: Request, answer: object) -> None:
        self._write(self._line(number, request, answer))

    def _judge(self, event: events.Event) -> Ruling | None:
        event = self._facts.added_to(event)
        verdict = self._engine.handle(event)
        self._was_a_person = isinstance(event, events.Result) and event.by_person
        if self._books and (verdict or self._was_a_person or isinstance(event, _SAVED)):
            self._books.save(event.agent)
            if isinstance(event, events.Grant):
                self._books.save_grants(event.agent)
        if verdict is None:
            return None
        judge = self._engine.agent(event.parent if isinstance(event, events.ChildStarted) else event.agent)
        assert judge.latest_finding
        if self._observes and judge.halt:
            self._would_have_stopped.put(judge.name, True)
        return ruling_of(verdict, judge.latest_finding, is_top=judge.is_top)

    def _hear(self, heard: protocol.Hear) -> protocol.Hearing:
        for event in input_events(
            heard.messages,
            is_subagent=heard.is_subagent,
            starts_turn=heard.starts_turn,
            agent=heard.agent,
            time=heard.time,
        ):
            self._judge(event)
        return _hearing(heard)

    def _configure(self, raw: object) -> list[Problem]:
        config, problems = check_config(raw)
        config = replace(config, language="en")  # A ruling has both languages, and the bundle picks one.
        self._engine.reconfigure(config)
        self._observes = config.mode == "observe"
        while self._would_have_stopped and not self._observes:  # The agent went on, so that stop must not bind it now.
            if agent := self._engine.find(self._would_have_stopped.popitem()[0]):
                agent.handle(replace(agent.standing(), halt=None))
        if self._books:
            self._books.configure(config)
        lasting = {key: problem for key, problem in self._problems.items() if key == "store"}
        self._problems = {**{problem.key: problem for problem in problems}, **lasting}
        return problems

    def _on_problem(self, key: str, problem: Problem | None) -> None:
        if self._problems.get(key) == problem:
            return
        if problem:
            self._problems[key] = problem
        else:
            del self._problems[key]
        self._tell_problems()

    def _tell_problems(self) -> None:
        self._write(self._line(0, None, None, News(problems=list(self._problems.values()))))


def _hearing(heard: protocol.Hear | protocol.Who) -> protocol.Hearing:
    speakers = [message.speaker(heard.is_subagent) for message in heard.messages]
    return protocol.Hearing(
        person=Speaker.PERSON in speakers,
        keep=[speaker.outlasts_a_stop for speaker in speakers],
        recurs=[speaker is Speaker.SCHEDULE for speaker in speakers],
    )


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the host's terminal is for the host to act on.
    # The host going away is the normal end, and what it said before still has to be stored.
    with suppress(OSError), open(os.dup(sys.stdout.fileno()), "wb") as output:  # noqa: PTH123

        def write(line: bytes) -> None:
            try:
                output.write(line)
                output.flush()
            except OSError:
                pass

        session = Session(write)
        try:
            for line in _lines(sys.stdin.buffer):
                with session.lock:
                    write(session.answer(line))
        finally:
            session.close()


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    while line := stream.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE and not line.endswith(b"\n"):
            print(f"an event was skipped: it is longer than {LONGEST_LINE:,} bytes", file=sys.stderr, flush=True)
            while (rest := stream.readline(LONGEST_LINE)) and not rest.endswith(b"\n"):
                pass
        elif not line.isspace():
            yield line
