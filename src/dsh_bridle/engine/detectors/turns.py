"""Turns that no person started follow each other and achieve nothing."""

from ..attempt import Attempt
from ..events import AutoTurn, Report, StreamText
from ..findings import Finding
from ..recent import Recent
from ..text import clip, denoise, without_numbers
from ..tools import idle_weight
from .base import Detector, Gauge

IDLE_TURNS = 6
_SUBSTANTIAL_REPLY = 200
_REPLY_KEPT = 2000
_ADVICE = "If the work is done or blocked, say so and close the goal. Otherwise take a new step."


class Turns(Detector):
    name = "turns"
    _weight: float
    _made_calls: bool

    def start(self) -> None:
        self._gauge = Gauge()
        self._texts: Recent[int, bool] = Recent(256)
        self._heard_report = self._ended_idle = False
        self._begin_turn(expected=True, new_prompt=False)

    def on_message(self, message: AutoTurn | Report) -> None:
        if isinstance(message, Report):
            self._heard_report = True
            return
        if self._achieved_something():
            self._gauge = Gauge()
        elif self._weight and (self._made_calls or not self._expected):
            self._gauge.add(self._weight / IDLE_TURNS)
            self._ended_idle = True
        self._begin_turn(expected=self._heard_report, new_prompt=self._is_new(message.text))

    def on_step(self) -> Finding | None:
        ended_idle, self._ended_idle, self._heard_report, self._reply = self._ended_idle, False, False, ""
        if ended_idle and (action := self._gauge.action()):
            reason = f"{self._gauge.count} automatic turns have repeated with no progress."
            return self.finding(action, reason, _ADVICE)
        return None

    def on_text(self, piece: StreamText) -> None:
        if not piece.reasoning:
            self._reply += piece.text[: _REPLY_KEPT - len(self._reply)]

    def on_call(self, attempt: Attempt) -> None:
        weight = attempt.rules.idle_weight
        self._weight = min(self._weight, weight) if self._made_calls else weight
        self._made_calls = True

    def _begin_turn(self, *, expected: bool, new_prompt: bool) -> None:
        self._expected = expected  # Taking note of a report needs no progress.
        self._new_prompt = new_prompt
        self._advance, self._wait_clock = self.ledger.last_advance, self.ledger.clock.seconds
        self._weight = idle_weight(self.config.repeat_threshold)
        self._made_calls = False
        self._reply = ""

    def _achieved_something(self) -> bool:
        wrote = self._is_new(self._reply) and not self._made_calls
        return (
            (wrote and (self._new_prompt or len(self._reply) >= _SUBSTANTIAL_REPLY))
            or self.ledger.last_advance != self._advance
            or self.ledger.clock.waited_since(self._wait_clock)
        )

    def _is_new(self, text: str) -> bool:
        return bool(text) and not self._texts.put(hash(without_numbers(denoise(clip(text).lower()))), True)
