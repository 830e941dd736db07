"""The ways in which a call can be like another without being the same."""

import re
from collections.abc import Iterator

from ..patterns import lazy
from . import cues
from .attempt import COMMANDS, Attempt
from .echo import FIELD, WORD, unescaped
from .noise import digest
from .reading import Reading

# Three plain words in a row, which code seldom has.
_PROSE = lazy(r"(?<!\S)(?:[^\W\d_]++(?:'\w++)?[,.:!?]?\s++){2}[^\W\d_]|[\u3040-\u9fff\uac00-\ud7af]{6}")
_START = 200
_PRINTS = lazy(r"(?:echo|printf|write-output|write-host) [^<>|&;$`*(\n]*+", re.IGNORECASE)
_DIGITS = lazy(r"\d+")
_WHOLE_NUMBER = lazy(r'"?(\d{1,9})"?[\]}, {]*+')
_NUMBER_IN_PROSE = lazy(r"(?:(?<=[^\W\d] )#?|(?<=[\u3040-\u9fff]))\d{1,9}+(?![A-Za-z_/-]|\.\w)")
_COUNT_OF_LINES = lazy(r"(?<!\S)-[nABC]? ?\d++(?![\w/.-])")
_COUNTER_LEAD = 5  # A counter may stand a little ahead, as an estimate of the total does.
_FILE_NAME = lazy(r"(?<![\w-])[\w-]++\.[a-z]{1,5}\b")


def has_prose(attempt: Attempt) -> bool:
    return any(_PROSE.search(value[:_START]) for name, value in _strings(attempt) if name not in COMMANDS)


def is_numbered_prose(attempt: Attempt) -> bool:
    return any(type(value) is int for value in attempt.named.values()) and has_prose(attempt)


def likeness(reading: Reading, calls: int) -> str:
    """Equal for calls whose arguments have the same words, whatever their order and their counters.

    `calls` is how often the tool has been used, which is about as far as a counter can have come.
    """
    attempt = reading.attempt
    text = unescaped(attempt.text)
    if reading.result.changed:
        return digest(attempt.tool, *places_of(attempt), _DIGITS.sub("", text))
    if _PRINTS.fullmatch(attempt.command):
        text = _DIGITS.sub("", text)
    elif attempt.command and reading.lists:
        text = _COUNT_OF_LINES.sub("", text)
    highest = calls + _COUNTER_LEAD if attempt.call.effect is None and has_prose(attempt) else -1
    if highest >= 0 and len(attempt.named) == 1:
        text = _NUMBER_IN_PROSE.sub(lambda number: "" if int(number[0].lstrip("#")) <= highest else number[0], text)
    unnamed, *parts = FIELD.split(text)
    fields = [("", unnamed), *zip(parts[::2], parts[1::2], strict=True)]
    kept = (f"{name}:{_words(value)}" for name, value in fields if not _is_counter(reading, name, value, highest))
    return digest(attempt.tool, *kept)


def _is_counter(reading: Reading, name: str, value: str, highest: int) -> bool:
    number = _WHOLE_NUMBER.fullmatch(value)
    if number is None or cues.THING.is_in(name):
        return False
    # As `noteNumber` is after `note`.
    named_after_a_text = any(len(text) > 1 and text.lower() in name.lower() for text, _ in _strings(reading.attempt))
    counts_the_calls = int(number[1]) <= highest and number[1] in WORD.findall(reading.text)
    return counts_the_calls or (named_after_a_text and value[0] != '"') or cues.TRY.is_in(name)


def _words(text: str) -> str:
    return " ".join(sorted(set(WORD.findall(text.lower()))))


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
    return max([value for value in attempt.named.values() if isinstance(value, str)], key=len, default="")


def _strings(attempt: Attempt) -> Iterator[tuple[str, str]]:
    return ((str(name), value) for name, value in attempt.named.items() if isinstance(value, str))
