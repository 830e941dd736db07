"""A result, reduced to what it says."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from .attempt import Attempt
from .events import Result
from .exits import exit_code_of
from .text import NOISE, WORD, clip, steady_part, without_numbers

_SHORT = 400

_SILENT = re.compile(r"\s*(?:\(no output\))?\s*(?:\[[a-z ]*exit code:? -?\d+\])?\s*")
_PENDING = re.compile(
    r"\b(?!running \d+ test)(?:running|pending|queued|waiting|starting|building|processing|busy|in.progress)\b"
    r"|\b(?:eta|remaining|not (?:yet|ready)|no (?:new|messages|events|updates))\b|运行中|进行中|等待|排队"
    r"|(?:^|(?:status|state|phase)\W{1,4})(?!nothing|missing|warning|failing|passing)[a-z]{3,20}ing\W*(?:$|,)"
)
_NOTHING = re.compile(
    r"\b(?:no|0|zero) (?:\w+ )?(?:match|result|file|hit|item|record|entr|row)|\b(?:not found|nothing|none found)\b"
    r"|^\W*(?:\w+\W+)?\[\]\W*$|^(?:null|none)$|未找到|没有找到|无结果"
)
_DONE = re.compile(
    r"\b(?:ok|done|success\w*|sent|set|written|wrote|true|clean|(?!fail|deni|refus|unchang)[a-z]{3,}ed)\b|成功|完成|已"
    r"|^(?:\{\}|(?:http\S{0,5} )?20[0-4](?: no content)?|(?:insert|update|delete)(?: \d+){1,2})$"
)
_PASSES = re.compile(r"\b(?:ok|pass\w*|succe\w+|finished|built|clean|(?:no|0) (?:error|issue|problem)s?)\b|通过|成功")
_FAILS = re.compile(r"\b(?<!\b0 )(?<!\bno )(?:fail(?:ed|ing|ures?)|errors?)\b(?!\W+0\b)")
_ONLY_NOISE = re.compile(r"(?:\W|real|user|sys)*+")  # With the words of the `time` command.
_RAISED = re.compile(r"(?:error|exception): ")
_TRANSIENT = re.compile(
    r"time[d ]{0,2}out|\b(?:429|50[0234]|529)\b|econn|eai_again|epipe|rate.?limit|too many requests|temporar"
    r"|try again|overloaded|unavailable|connection (?:reset|refused|closed)|socket hang up|fetch failed|超时|稍后|繁忙"
    r"|bad gateway|internal server error|network (?:error|is unreachable)|enotfound|throttl|deadline.exceeded"
    r"|resource.exhausted|\be?busy\b|\blocked\b|deadlock"
)
# By convention these commands say "no" with status 1.
_ASKS = re.compile(r"\b(?:[efpz]?grep|rg|ag|findstr|select-string|which|test -\w|cmp|diff)\b", re.IGNORECASE)


class Tone(Enum):
    SILENT = auto()
    DONE = auto()
    """A short receipt, such as "file updated"."""
    OTHER = auto()


class Fault(Enum):
    TRANSIENT = auto()
    SPECIFIC = auto()
    """An exit code, or an error that names what was asked for. Another call may well work."""
    GENERAL = auto()


@dataclass(slots=True)
class Reading:
    exact: int
    """Equal for results that differ only in noise."""
    skeleton: int
    """Equal also where their numbers differ."""
    gist: int
    """Equal for results that teach the same."""
    tone: Tone = Tone.OTHER
    is_error: bool = False
    fault: Fault | None = None
    fault_kind: int = 0
    passes: bool = False
    """It ends as a check does that found nothing wrong."""
    complains: bool = False
    """It ends on words of failure, which is no proof of one."""
    pending: bool = False
    """It says that something is still under way."""
    sample: int | None = None
    """For a result that is nothing but an id or a time: equal only if that is."""

    @property
    def is_receipt(self) -> bool:
        return self.tone in (Tone.SILENT, Tone.DONE)


def read(attempt: Attempt, result: Result) -> Reading:
    raw = clip(result.text).strip().lower()
    text, exit_code = steady_part(raw), exit_code_of(result)
    status, brief, ending = (result.is_error, exit_code), len(text) <= _SHORT, text[-_SHORT:]
    exact, skeleton = hash((status, text)), hash((status, without_numbers(text)))
    silent = brief and _SILENT.fullmatch(text) is not None
    if result.is_error or (exit_code and not (silent and exit_code == 1 and _ASKS.search(attempt.text))):
        own_words, echoes = _without_echo(attempt, text)
        kind = hash((status, without_numbers(own_words)))
        if _TRANSIENT.search(ending) or (result.is_error and _TRANSIENT.search(text[:_SHORT])):
            fault = Fault.TRANSIENT
        else:
            fault = Fault.GENERAL if result.is_error and not echoes else Fault.SPECIFIC
        gist = kind if result.is_error else hash((status, own_words))
        return Reading(exact, skeleton, gist, Tone.OTHER, result.is_error, fault, kind)
    pending = _PENDING.search(text if brief else _status_lines(ending)) is not None
    if brief and _NOTHING.search(text):
        return Reading(exact, skeleton, hash(_without_echo(attempt, text)[0]), passes=True, pending=pending)
    tone = Tone.SILENT if silent and not exit_code else _tone(text)
    complains = _FAILS.search(ending) is not None
    passes = not (exit_code or complains) and _PASSES.search(ending) is not None
    gist = hash((status, _distinct_parts(text)))
    sample = hash(raw) if brief and NOISE in text and _ONLY_NOISE.fullmatch(text) else None
    return Reading(exact, skeleton, gist, tone, passes=passes, complains=complains, pending=pending, sample=sample)


def _status_lines(ending: str) -> str:
    """Elsewhere in a long output, a word such as "building" says nothing of how it ended."""
    *lines, last = ending.split("\n")
    return "\n".join([*(line for line in lines if "stat" in line or "phase" in line), last])


def _tone(text: str) -> Tone:
    if len(text) > _SHORT or _RAISED.search(text):
        return Tone.OTHER
    only_an_id = NOISE in text and len(WORD.findall(text)) <= 1
    return Tone.DONE if only_an_id or _DONE.search(text) else Tone.OTHER


def _without_echo(attempt: Attempt, text: str) -> tuple[str, bool]:
    """The words that do not come from the call, and whether any came from the values of its arguments."""
    words = WORD.findall(text)
    asked = attempt.words()
    echoed = asked.intersection(words)
    dropped = echoed.union(WORD.findall(attempt.tool.lower()))
    names = WORD.findall(" ".join(map(str, attempt.arguments)).lower()) if isinstance(attempt.arguments, dict) else ()
    return " ".join(word for word in words if word not in dropped), bool(echoed.difference(names))


def _distinct_parts(text: str) -> frozenset[str]:
    """Saying a thing twice, or in another order, adds nothing."""
    lines = frozenset(text.split("\n"))
    if len(lines) > 1:
        return lines
    (line,) = lines
    return frozenset([line[: (line + line).find(line, 1)]])
