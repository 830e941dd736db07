"""What a result says of itself: by its facts, and where there are none, by a cue."""

from enum import Enum, auto
from functools import cached_property

from ..events import Result
from ..patterns import lazy
from . import cues
from .attempt import Attempt
from .echo import WORD, Echo
from .exits import exit_code_of, less_marker
from .noise import NOISE, clip, digest, random_tokens, steady, without_numbers

BRIEF = 400
_LINES_OF_A_NOTICE = 3
_SECONDS_OF_A_GLANCE, _SECONDS_OF_WORK = 4, 10
_FIRST_HTTP_ERROR = 400
_TRANSIENT_HTTP = frozenset({408, 425, 429, *range(500, 600)})
_STATUS = lazy(r"(?:status|state|phase|状态)\W{1,4}([\w -]{1,40})")
_ONLY_NOISE = lazy(r"(?:\W|real|user|sys)*+")  # With the words of the `time` command.
_POSITION = lazy(r"""(?<=\w)\.[a-z]{1,5}+(?:[:(]|["', ]{1,3}+[^\W\d]{1,8}+ )\d[\d:,]*+|\n[ >]*+\d++ ?\|""")
# These programs say "no" with status 1.
_ASKS = lazy(r"(?:^|[|;&])\s*+(?:git )?(?:[efpz]?grep|rg|findstr|which|test|cmp|diff)\s")


class Fault(Enum):
    TRANSIENT = auto()
    SPECIFIC = auto()
    """An exit code, or an error that names what was asked for. Another call may well work."""
    GENERAL = auto()


class Reading:
    def __init__(self, attempt: Attempt, result: Result) -> None:
        self.attempt, self.result = attempt, result
        self.raw = less_marker(clip(result.text))
        self.text = steady(self.raw.lower()).strip()
        self.echo = Echo(self.attempt)
        self.is_error = result.is_error or (result.http_status or 0) >= _FIRST_HTTP_ERROR
        exit_code = exit_code_of(result)
        self.says_no = exit_code == 1 and self.text in ("", "0") and _ASKS.search(self.attempt.command) is not None
        self.failed = self.is_error or (exit_code != 0 and not self.says_no)
        self.status = f"{self.is_error} {exit_code} {result.http_status} {result.alive}"

    @cached_property
    def fault(self) -> Fault | None:
        if not self.failed:
            return None
        if self.result.http_status:
            return Fault.TRANSIENT if self.result.http_status in _TRANSIENT_HTTP else Fault.SPECIFIC
        if self._says(cues.TRANSIENT, self._ends if self.is_error else self.text[-BRIEF:]):
            return Fault.TRANSIENT
        return Fault.GENERAL if self.is_error and not self.echo.is_in(self._ends) else Fault.SPECIFIC

    @property
    def fault_kind(self) -> str:
        """Equal for failures in the same words of their own."""
        named = WORD.findall(self.attempt.tool.lower())
        words = " ".join(word for word in self.echo.own_words(self._ends) if word not in named)
        return digest(self.status, *without_numbers(words).decode(errors="replace").split())

    @property
    def failure(self) -> str:
        """Equal for results in the same words and counts of their own, wherever in a file they point."""
        return digest(self.status, *self.echo.own_words(_POSITION.sub(" ", self._ends)))

    @property
    def is_command(self) -> bool:
        return not self.is_error and (bool(self.attempt.command) or self.result.exit_code is not None)

    @property
    def seconds(self) -> float | None:
        """How long the call ran, if its events have times."""
        began, ended = self.attempt.call.time, self.result.time
        return None if began is None or ended is None else ended - began - self.attempt.hold

    @property
    def alive(self) -> bool | None:
        """Whether it reports on something that still runs, if a fact says."""
        call = self.attempt.call
        facts = (self.result.alive, call.alive, self.attempt.rules.poll)
        known = next((fact for fact in facts if fact is not None), None)
        return False if known is None and (self.failed or call.effect not in (None, "poll")) else known

    @property
    def says_pending(self) -> bool:
        if (statuses := _STATUS.findall(self._ends)) and self._says(cues.PENDING, "\n".join(statuses)):
            return not self.attempt.creates
        if len(self.text) > BRIEF or self.attempt.creates:
            return False
        seconds = self.seconds or 0
        if not self.attempt.command and self.text.count("\n") < _LINES_OF_A_NOTICE:
            is_a_gauge = seconds < _SECONDS_OF_A_GLANCE and self.has_percentage
            return is_a_gauge or (self._says(cues.PENDING, self.text) and not self.complains)
        # A command that has done work and ended says what it did, and not what goes on.
        worked = self.attempt.command and seconds >= _SECONDS_OF_WORK and "sleep " not in self.attempt.command
        return not worked and self._says(cues.PENDING, self.text.rpartition("\n")[2]) and not self.complains

    @property
    def has_percentage(self) -> bool:
        return self._says(cues.PERCENT, self._ends) and not self.complains

    @property
    def complains(self) -> bool:
        return self._says(cues.COMPLAINT, self.text[-BRIEF:])

    @property
    def found_nothing(self) -> bool:
        return self.says_no or (len(self.text) <= BRIEF and self._says(cues.NOTHING, self.text))

    @property
    def lists(self) -> bool:
        return "\n" in self.text

    @property
    def sample(self) -> str | None:
        """For a result that is nothing but an id or a time: equal only if that is."""
        is_noise = NOISE in self.text and _ONLY_NOISE.fullmatch(self.text)
        is_token = len(self.text) <= BRIEF and self.text.rstrip("=") in random_tokens(self.raw)
        return digest(self.raw) if is_noise or is_token else None

    @property
    def _ends(self) -> str:
        return self.text if len(self.text) <= 2 * BRIEF else f"{self.text[:BRIEF]}\n{self.text[-BRIEF:]}"

    def _says(self, cue: cues.Cue, part: str) -> bool:
        return cue.is_in(part) and cue.is_in(self.echo.less_names(part).strip())
