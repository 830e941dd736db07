"""How far a text shows an agent lines that it has not seen."""

import re
from enum import Enum, auto
from itertools import compress
from zlib import crc32

from msgspec import Struct

from ..patterns import lazy
from .echo import Echo
from .noise import digest

GENERATION = 4800
"""An agent remembers between one and two generations of lines."""
FEW_LINES = 8
_FEW_BYTES = 4096
_MOST_FIGURES = 64
_FRAME = 4  # So many known lines around each unseen one are only its frame.
# One memory holds lines as they are and these three other kinds of key.
_WHOLE, _LESS_ECHO, _LESS_NUMBERS = map(crc32, (b"whole", b"less echo", b"less numbers"))

_NUMBERING = lazy(rb"\n[ \t]*+(?:\d++(?:[:|\t]|[.)] )[ \t]*+)?")
_LINES_OF_A_LISTING = 3
_RECORDS_TO_LINES = bytes.maketrans(b"{}", b"\n\n")  # JSON often comes as one line.
_ID = lazy(
    r"""(?<![a-z0-9])(?=[a-z0-9]{6})[a-z]*+\d++[a-z]++\d[a-z0-9]*+                  # letters and digits, mixed
    | (?:id|ref|key|token|cursor)["']?\s?[:=]\s?["']?(?=[a-z_-]{0,9}+[\w-])[\w=-]++  # long or numbered, after a label
    | (?:\b(?:id|ref)\ |\#|编号\W{0,2})[a-z-]{0,16}+\d++
    | (?<=[a-z]/)(?<!page/)\d++(?![\w.])                                            # in an address
    """,
    re.VERBOSE,
)
_NUMBERED = lazy(r"(?<![a-z0-9])[a-z]*+[0-9][a-z0-9]*+")
_FIGURE = lazy(r"[0-9]{1,30}(?:\.[0-9]{1,30})?")


class News(Enum):
    NOTHING = auto()
    ECHO = auto()
    """Its unseen lines differ from known ones only by words of the call, or by their order."""
    NUMBERS = auto()
    """They differ only in numbers and ids."""
    WORDS = auto()


class Novelty(Struct):
    news: News
    usual: bool
    """Its known lines are few, or have come together like this before."""
    exact: int
    """Equal for texts with the same lines in the same order."""
    skeleton: int
    """Equal also where numbers differ."""
    unseen: list[bytes]

    @property
    def figures(self) -> tuple[float, ...]:
        """The numbers of its unseen lines that are no ids."""
        text = _ID.sub("", b" ".join(self.unseen).decode(errors="replace"))
        return tuple(map(float, _FIGURE.findall(text)[:_MOST_FIGURES]))


class Lines:
    def __init__(self) -> None:
        self._young: set[int] = set()
        self._old: set[int] = set()

    def take_in(self, text: str, echo: Echo, picture: str | None = None) -> Novelty:
        """`text` is lower-case, and less its noise."""
        lines = _lines_of(text)
        if picture:
            lines.append(digest(picture).encode())
        keyed = dict(zip(map(crc32, lines), lines, strict=True))
        keyed.pop(0, None)  # The empty line.
        new = set(keyed).difference(self._young).difference(self._old)
        unseen = list(compress(keyed.values(), map(new.__contains__, keyed)))
        whole = b"\n".join(keyed.values())
        exact = crc32(whole, _WHOLE)
        news = self._news_in(unseen, echo)
        usual = False
        if news is not News.WORDS:
            known = [line for key, line in keyed.items() if key not in new]
            usual = not self._is_new(crc32(b"\n".join(known), _WHOLE)) or len(known) <= _FRAME * len(unseen)
        self._remember([*keyed, exact])
        return Novelty(news, usual, exact, crc32(whole.translate(None, b"0123456789")), unseen)

    def _news_in(self, unseen: list[bytes], echo: Echo) -> News:
        if not unseen:
            return News.NOTHING
        if len(unseen) > FEW_LINES or sum(map(len, unseen)) > _FEW_BYTES:
            return News.WORDS
        new_numbers = new_words = False
        for line in unseen:
            text = line.decode(errors="replace")
            words = " ".join(sorted(set(echo.own_words(text))))
            plain = " ".join(sorted(set(echo.own_words(_NUMBERED.sub(" ", _ID.sub(" ", text))))))
            new_numbers |= bool(words) and self._is_new(crc32(words.encode(), _LESS_ECHO))
            new_words |= bool(plain) and self._is_new(crc32(plain.encode(), _LESS_NUMBERS))
        return News.WORDS if new_words else News.NUMBERS if new_numbers else News.ECHO

    def _is_new(self, key: int) -> bool:
        is_new = key not in self._young and key not in self._old
        self._remember([key])
        return is_new

    def _remember(self, keys: list[int]) -> None:
        if len(self._young) + len(keys) > GENERATION:
            self._old, self._young = self._young, set()
        self._young.update(keys)


def _lines_of(text: str) -> list[bytes]:
    data = text.encode(errors="surrogatepass")
    if b"\n" not in data and not data.isdigit():
        data = data[: (data + data).find(data, 1)]  # Saying a thing twice adds nothing.
    elif data.count(b"\n") + 1 >= _LINES_OF_A_LISTING:
        data = _NUMBERING.sub(b"\n", b"\n" + data)
    return list(map(bytes.strip, data.translate(_RECORDS_TO_LINES).split(b"\n")))
