"""Tells the user of a stop through Apprise. Its URLs hold secrets, so they are named only by their place."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from threading import Timer
from typing import Any

from msgspec import Struct

from ..engine.config import Language
from ..engine.messages import Code
from ..engine.money import money
from ..engine.problems import Problem, Text
from ..terminal import printable
from .errands import Errands

MOST_MESSAGES = 5
WINDOW_SECONDS = 600
RETRY_SECONDS = (30, 120, 600, 3600)
"""The wait after each failure to send a message."""

_LONGEST_TITLE = 80


class Say(Code):
    STOPPED = "dsh-bridle stopped a conversation", "dsh-bridle 停止了一个会话"
    CHILD_STOPPED = "dsh-bridle stopped a subagent", "dsh-bridle 停止了一个子代理"
    STOP = (
        "Conversation: {conversation}\nWhy: {why} ({rule})\n"
        "Cost: {turn} this turn, {session} in the conversation, {day} today",
        "会话：{conversation}\n原因：{why}（{rule}）\n花费：本轮 {turn}，本会话 {session}，今日 {day}",
    )
    LOOPED = "The agent kept going with no progress.", "代理反复操作，却没有任何进展。"
    NEARLY_SPENT = "dsh-bridle: today's budget is nearly spent", "dsh-bridle：今日预算即将用完"
    DAY = (
        "{day} of {limit} is spent, most recently in the conversation {conversation}.",
        "已花费 {day}，预算为 {limit}。最近的花费来自会话 {conversation}。",
    )
    MORE = "{count} more were left out, so as not to flood you.", "为避免打扰，另有 {count} 条通知未单独发送。"
    TEST = "dsh-bridle: a test", "dsh-bridle：测试通知"
    WORKS = "You will be told here when an agent is stopped.", "代理被停止时，你会在这里收到通知。"
    NOT_A_URL = (
        "notify: entry {place} is not a URL that Apprise knows",
        "notify：第 {place} 项不是 Apprise 能识别的 URL",
    )
    NOT_SENT = "notify: a message could not be sent to entry {place}", "notify：未能向第 {place} 项发送通知"


class Message(Struct, frozen=True):
    title: str
    body: str


def conversation_name(session: str, title: str) -> str:
    return printable(f"{title[:_LONGEST_TITLE]} ({session})" if title else session)


def amounts(currency: str, **costs: float) -> dict[str, str]:
    return {name: money(cost, currency) for name, cost in costs.items()}


def problem_with(code: Say, places: Sequence[int]) -> Problem:
    params = {"place": ", ".join(map(str, places))}
    return Problem("notify", Text(code.text("en", params), code.text("zh", params)))


def unknown_urls(urls: Sequence[str]) -> list[int]:
    """The places, from 1, of those that Apprise cannot use."""
    return _failing(urls, lambda _service: True)


def send(urls: Sequence[str], title: str, body: str) -> list[int]:
    """Returns the places, from 1, of those that did not get it."""
    return _failing(urls, lambda service: service.notify(body, title, body_format="text"))


def _failing(urls: Sequence[str], works: Callable[[Any], object]) -> list[int]:
    import logging
    from concurrent.futures import ThreadPoolExecutor

    logging.getLogger("apprise").disabled = True  # It logs a malformed URL with its secret.
    import apprise

    def tried(service: apprise.Apprise) -> bool:
        with suppress(Exception):  # So does an exception of one of its plugins.
            return bool(service and works(service))
        return False

    services = [apprise.Apprise() for _ in urls]
    for service, url in zip(services, urls, strict=True):
        with suppress(Exception):
            service.add(url)
    with ThreadPoolExecutor() as pool:  # One that hangs does not hold up the others.
        return [place for place, done in enumerate(pool.map(tried, services), 1) if not done]


class Notifier:
    """Call it with `lock` held. Past the limit, the latest message waits, and tells how many were left out."""

    def __init__(
        self, lock: AbstractContextManager[Any], errands: Errands, on_sent: Callable[[Problem | None], None]
    ) -> None:
        self.urls: Sequence[str] = ()
        self._lock, self._errands, self._on_sent = lock, errands, on_sent
        self._sent_at: deque[float] = deque(maxlen=MOST_MESSAGES)
        self._waiting: tuple[Message, Language] | None = None
        self._left_out = 0
        self._postponed: dict[Timer, Callable[[], None]] = {}
        self._is_closed = False

    def check(self, urls: Sequence[str], done: Callable[[Problem | None], None]) -> None:
        def checked(places: list[int] | None) -> None:
            done(problem_with(Say.NOT_A_URL, places) if places else None)

        self._errands.start(unknown_urls, [urls], list[int], checked, awaited=False)

    def notify(self, message: Message, language: Language) -> None:
        if not self.urls:
            return
        earlier, self._waiting = self._waiting, (message, language)
        wait = self._sent_at[0] + WINDOW_SECONDS - time.monotonic() if len(self._sent_at) == MOST_MESSAGES else 0
        if earlier:
            self._left_out += 1
        elif wait > 0 and not self._is_closed:
            self._postpone(wait, self._send_waiting)
        else:
            self._send_waiting()

    def close(self) -> None:
        """Gives each message that waits one last try. Call this one without the lock."""
        with self._lock:
            self._is_closed = True
            for timer in list(self._postponed):
                timer.cancel()
                self._postponed.pop(timer)()

    def _postpone(self, seconds: float, action: Callable[[], None]) -> None:
        def run() -> None:
            with self._lock:
                if self._postponed.pop(timer, None):
                    action()

        timer = Timer(seconds, run)
        timer.daemon = True
        self._postponed[timer] = action
        timer.start()

    def _send_waiting(self) -> None:
        assert self._waiting
        (message, language), self._waiting = self._waiting, None
        more = Say.MORE.text(language, {"count": self._left_out}) if self._left_out else ""
        self._left_out = 0
        self._sent_at.append(time.monotonic())
        self._deliver(Message(message.title, f"{message.body}\n{more}".rstrip()), self.urls, RETRY_SECONDS)

    def _deliver(self, message: Message, owed: Sequence[str], waits: Sequence[float]) -> None:
        """The user may have taken a URL off the list since the last try."""
        listed = self.urls
        urls = [url for url in listed if url in owed]

        def done(places: list[int] | None) -> None:
            failed = urls if places is None else [urls[place - 1] for place in places]
            self._on_sent(problem_with(Say.NOT_SENT, [listed.index(url) + 1 for url in failed]) if failed else None)
            if failed and waits and not self._is_closed:
                self._postpone(waits[0], lambda: self._deliver(message, failed, waits[1:]))

        if urls:
            self._errands.start(send, [urls, message.title, message.body], list[int], done)
