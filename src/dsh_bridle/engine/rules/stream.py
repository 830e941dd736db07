"""A reply, the reasoning before it or the arguments of a call go in circles."""

from msgspec.structs import replace

from ..events import StreamText
from ..findings import Finding, LoopRule
from ..messages import Loop
from ..observe.noise import without_numbers
from ..patterns import lazy
from ..recent import Recent
from .base import Detector

REPEATED_CHARACTERS = 3000
ROOM_FOR_STRUCTURE = 16
ROOM_FOR_ARGUMENTS = 13
ROOM_FOR_A_FLOOD_IN_ARGUMENTS = 4
_LONGEST_TOKEN, _TAIL = 8, 48
_TIMES_ALLOWED = 2  # A draft may be written out again.
_CREDIT_FOR_NEW_TEXT = 3

# A line; in a long line, a sentence; in a long sentence, a few words. No match depends on text past the lookahead.
_SEGMENT = lazy(r"[^\n]{0,200}+\n|[^\n]{0,200}?(?:[.!?;] |[。！？；，])|[^\n]{0,40} |[^\n]{24}")
_LOOKAHEAD = 202
_FENCE = lazy(r"\s*(`{3,}|~{3,})(\w?)")
_CODE_OR_TABLE = lazy(r"[ \t|<{\[\"]")
_LIST_ITEM = lazy(r"[-*+>•·] |\*\*|#+ |\d+[.)、]|[^`]*(?: \| |\t)")
_SENTENCE = lazy(r"[^=(){}|#/*]*\w[.!?。！？][\"”]?\s*")
_NUMBERING = lazy(r"^\d+[.)、] ?(?=\D)")
_WORD_OR_BREAK = lazy(r"[^\W_]|\n")
_LETTER = lazy(r"[^\W\d_]")


class _Channel:
    def __init__(self, code: Loop) -> None:
        self._reasoning, self._arguments = code is Loop.CIRCLING_REASONING, code is Loop.CIRCLING_ARGUMENTS
        self._rest = self._tail = self._latest = ""
        self._times: Recent[str, int] = Recent()
        self._shapes: Recent[bytes, bool] = Recent(256)
        self._repeated = self._before_this_copy = 0.0
        self._at_line_start = True
        self._structured = False
        self._fence = ""

    def circles_after(self, piece: str) -> bool:
        text, start = self._rest + piece, 0
        while len(text) - start > _LOOKAHEAD and (match := _SEGMENT.match(text, start)):
            start = match.end()
            self._add(match[0])
            if self._repeated >= REPEATED_CHARACTERS:
                return True
        self._rest = text[start:]
        return False

    def _add(self, segment: str) -> None:
        if self._at_line_start:
            self._follow_fences(segment)
            self._structured = bool(self._fence) or self._looks_structured(segment)
        self._at_line_start = segment.endswith("\n")
        self._tail = (self._tail + segment)[-_TAIL:]
        key = _NUMBERING.sub("", segment) if self._reasoning else segment
        times = self._times.get(key, 0)
        self._times.put(key, times + 1)
        if not (self._arguments or self._fence or _WORD_OR_BREAK.search(self._tail)):
            self._repeated += len(segment)  # An endless line of marks or emoji says nothing, however they are mixed.
        elif times == 0 and not (self._arguments or self._fence) and self._is_renumbered_sentence(segment):
            self._repeated += len(segment) / ROOM_FOR_STRUCTURE
        elif times == 0 and self._reasoning:
            self._repeated = max(0, self._repeated - _CREDIT_FOR_NEW_TEXT * len(segment))
        elif times == 0:
            self._end_copy(segment)
        elif times >= _TIMES_ALLOWED:
            self._repeated += len(segment) / self._room_for(segment)
        if not segment.isspace():
            self._latest = segment

    def _room_for(self, segment: str) -> int:
        if self._is_flood():
            return ROOM_FOR_A_FLOOD_IN_ARGUMENTS if self._arguments else 1
        if self._arguments:
            return ROOM_FOR_ARGUMENTS
        return ROOM_FOR_STRUCTURE if self._structured or not _LETTER.search(segment) else 1

    def _is_flood(self) -> bool:
        """One token comes over and over, and is neither an item of an array nor a row."""
        tail = self._tail
        if ("," in tail or "\n" in tail) and any(map(str.isalnum, tail)):
            return False
        return any(tail[period:] == tail[:-period] for period in range(1, _LONGEST_TOKEN + 1))

    def _is_renumbered_sentence(self, segment: str) -> bool:
        return without_numbers(segment) == without_numbers(self._latest) and bool(_SENTENCE.fullmatch(segment))

    def _end_copy(self, new_line: str) -> None:
        """A reply may fill in a template many times. Copies that differ only in a number count as a list does."""
        only_renumbered = self._shapes.put(without_numbers(new_line), True)
        copy = self._repeated - self._before_this_copy
        self._repeated = self._before_this_copy + copy / ROOM_FOR_STRUCTURE if only_renumbered else 0
        self._before_this_copy = self._repeated

    def _follow_fences(self, line: str) -> None:
        if not (fence := _FENCE.match(line)):
            return
        if not self._fence:
            self._fence = fence[1]
        elif fence[1].startswith(self._fence) and not fence[2]:
            self._fence = ""

    def _looks_structured(self, line: str) -> bool:
        if line.startswith("<") and line == self._latest:
            return False  # Markup does not repeat one tag line after line, but a stuck model does.
        if self._reasoning:
            return bool(_CODE_OR_TABLE.match(line)) and not _SENTENCE.fullmatch(line)
        return bool(_CODE_OR_TABLE.match(line) or _LIST_ITEM.match(line))


class Stream(Detector):
    name = LoopRule.STREAM

    def start(self) -> None:
        self._unread: dict[Loop, str] = {}
        self._channels: dict[Loop, _Channel] = {}

    def on_step(self) -> None:
        self.start()

    def on_retry(self) -> None:
        self.start()

    def on_text(self, piece: StreamText) -> Finding | None:
        code = Loop.CIRCLING_ARGUMENTS if piece.arguments else Loop.CIRCLING_REPLY
        code = Loop.CIRCLING_REASONING if piece.reasoning else code
        text = piece.text
        if code not in self._channels:
            # Most replies are too short to be cut, and so are never read.
            text = self._unread[code] = self._unread.get(code, "") + text
            if len(text) <= REPEATED_CHARACTERS:
                return None
            self._channels[code] = _Channel(code)
        if not self._channels[code].circles_after(text):
            return None
        return replace(self.finding("stop", code, characters=REPEATED_CHARACTERS), retry_after=0)
