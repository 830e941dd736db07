"""Whether a turn that made no call has at least said something new."""

from zlib import crc32

from ..events import StreamText
from ..recent import Recent
from .noise import clip, steady, without_numbers

_SUBSTANTIAL_REPLY = 200
_REPLY_KEPT = 2000


class Speaker:
    def __init__(self) -> None:
        self._texts: Recent[int, bool] = Recent(256)
        self._reply = ""
        self._new_prompt = False

    def next_step(self) -> None:
        self._reply = ""

    def add(self, piece: StreamText) -> None:
        if not (piece.reasoning or piece.arguments):
            self._reply += piece.text[: _REPLY_KEPT - len(self._reply)]

    def next_turn(self, prompt: str) -> bool:
        """Whether the turn before ended in a new reply, and that was long or answered a new prompt."""
        said_much = self._is_new(self._reply) and (self._new_prompt or len(self._reply) >= _SUBSTANTIAL_REPLY)
        self._reply, self._new_prompt = "", self._is_new(prompt)
        return said_much

    def _is_new(self, text: str) -> bool:
        return bool(text) and not self._texts.put(crc32(without_numbers(steady(clip(text).lower()))), True)
