"""Shell tools say how a command ended in a bracketed line after its output."""

import re

from ..events import Result
from ..patterns import lazy

_NO_CODE = -1
_MARKER = lazy(
    r"\[[a-z ]{0,24}?(?:exit(?:ed)?:? code:? (-?\d{1,10})|killed by signal: \w+|timed out[\w ]{0,24})\]",
    re.IGNORECASE,
)
_ENDING = 200
_NO_OUTPUT = "(no output)"


def exit_code_of(result: Result) -> int:
    """A command that was killed or timed out has no code, but has failed."""
    if result.exit_code is not None:
        return result.exit_code
    last_line = result.text[-_ENDING:].rstrip().rpartition("\n")[2]
    marker = _MARKER.fullmatch(last_line)
    return int(marker[1] or _NO_CODE) if marker else 0


def less_marker(text: str) -> str:
    output, _, last_line = text.rstrip().rpartition("\n")
    text = output if _MARKER.fullmatch(last_line) else text
    return "" if text.strip() == _NO_OUTPUT else text
