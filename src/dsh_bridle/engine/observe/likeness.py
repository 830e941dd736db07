"""The ways in which a call can be like another without being the same."""

import re
from collections.abc import Iterator

from ..patterns import lazy
from . import cues
from .attempt import COMMANDS, Attempt
from .echo import WORD, unescaped
from .noise import digest

_PROSE = lazy(r"\S\s+\S+\s+\S|[\u3040-\u9fff\uac00-\ud7af]{6}")
_START = 200
_PRINTS = lazy(r"(?:echo|printf|write-output|write-host) [^<>|&;$`*(\n]*+", re.IGNORECASE)
_DIGITS = lazy(r"\d+")
# A whole number after the name of its argument, after a word, or after a one-letter flag.
_NUMBER = lazy(r'(?<![\w./-])(?:"(\w++)": |([^\W\d]++) #?|-[a-z]? ?)\d++(?![\w/-]|\.\w)')
_FILE_NAME = lazy(r"(?<![\w-])[\w-]++\.[a-z]{1,5}\b")


def has_prose(attempt: Attempt) -> bool:
    return any(_PROSE.search(value[:_START]) for name, value in _strings(attempt) if name not in COMMANDS)


def is_numbered_prose(attempt: Attempt) -> bool:
    return any(type(value) is int for value in attempt.named.values()) and has_prose(attempt)


def likeness(attempt: Attempt, *, lists: bool) -> str:
    """Equal for calls in the same words, whatever their order and their counters.

    In a call that `lists` lines, the number after a one-letter flag is taken for their count.
    """
    prose, texts = has_prose(attempt), [name.lower() for name, _ in _strings(attempt) if len(name) > 1]

    def less_a_counter(match: re.Match[str]) -> str:
        if not (label := match[1] or match[2]):
            return "" if lists else match[0]
        # A number counts the call if it comes with prose, or is named after a text, as `noteNumber` is after `note`.
        counts = prose or cues.TRY.is_in(label) or any(name in label.lower() for name in texts)
        return label if counts and not cues.THING.is_in(label) else match[0]

    text = unescaped(attempt.text)
    text = _DIGITS.sub("", text) if _PRINTS.fullmatch(attempt.command) else _NUMBER.sub(less_a_counter, text)
    return digest(attempt.tool, *sorted(set(WORD.findall(text.lower()))))


def plan_of(attempt: Attempt) -> str | None:
    """A to-do list moves on when its statuses do, whatever its wording."""
    if not (attempt.call.effect == "plan" if attempt.call.effect else cues.PLAN.is_in(attempt.tool)):
        return None
    items = (item for value in attempt.named.values() if isinstance(value, list) for item in value)
    statuses = sorted(
        f"{item.get('id')}:{item['status']}" for item in items if isinstance(item, dict) and "status" in item
    )
    return digest(attempt.tool, *statuses) if statuses else None


def places_of(attempt: Attempt) -> Iterator[str]:
    """The files that an edit names."""
    for name, value in _strings(attempt):
        first_line = value[:_START].partition("\n")[0]
        yield from [first_line] if name.lower().endswith("path") else _FILE_NAME.findall(first_line)


def longest_text(attempt: Attempt) -> str:
    return max((value for _, value in _strings(attempt)), key=len, default="")


def _strings(attempt: Attempt) -> Iterator[tuple[str, str]]:
    return ((str(name), value) for name, value in attempt.named.items() if isinstance(value, str))
