"""Reduces text to what tells it apart, at a bounded cost."""

import re
from hashlib import blake2b

# bundle/governor/bounds.js clips to the same ends before it sends.
KEPT_END = 16_384
_CLIPPED = 2 * KEPT_END + 100
_LONG, _STEADY_END, _MUCH_NOISE = 30_000, 4096, 10
_HEX_TO_LETTERS = str.maketrans("0123456789abcdef", "ghijklmnopqrstuv")

NOISE = "\ufffc"
WORD = re.compile(r"\w+")
_DIGIT = re.compile(r"[0-9]")

# Each pattern starts with a literal or a character class, which lets `re` skip ahead quickly.
_NOISE_PATTERNS = [
    re.compile(pattern, re.ASCII | re.VERBOSE)
    for pattern in (
        # UUIDs, hashes and addresses.
        r"[0-9a-f](?<![0-9a-z].)(?:x[0-9a-f]{6,16}\b|(?=[0-9a-f]{7})(?!\d++(?![a-f-]))[0-9a-f]++(?:-[0-9a-f]{4,12}+)*+\b)",
        r"""\d(?<!\d\d)(?:
            \d{3}[-/]\d\d[-/]\d\d[t\ _]\d\d[:_]\d\d (?:[:_]\d\d)? (?:[.,_]\d+)?         # date and time
            | (?<=[a-z]\[.) \d{2,6} \]:                                                 # process in a system log
            | \d?:\d\d:\d\d (?:[.,]\d+)?                                                # time
            | (?<=[12])\d{9} (?:\d{3}){0,3} (?:\.\d+)? \b                               # seconds since 1970, or finer
            | (?<![a-z_].) (?:\d*+[hm]\d)* \d*+ (?:\.\d++)? \ ?
              (?:(?:[nu\xb5m]?s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?)\b|毫?秒)            # duration
        )""",
    )
]
# Each of these is tried only on text that has its first word, which is far quicker than one pattern for all.
_VALUE = r"""(?:_?(?:m?s|sec(?:ond)?s?|time))?[\s"':=#(]{1,4}[a-z_-]{0,16}+\d[\w.-]*"""
_LABELLED_NOISE = [
    (word, re.compile(re.escape(word) + rest, re.ASCII))
    for words, rest in (
        (("pid", "attempt", "retry", "elapsed", "uptime", "took", "duration", "latency", "timestamp", "nonce"), _VALUE),
        (("roundsstarted",), _VALUE),  # A goal's own count.
        (("process", "(node:"), r"(?=\W{0,3}\d{3})\W*+\d++"),
        (("localhost:", "127.0.0.1:"), r"[3-6]\d{4}\b"),  # A port that the system picked.
        (("req_",), r"(?<![a-z]req_)(?=[a-z]*+\d)\w{8,}+"),
        (("; full output:", "result stored at:"), r"[^\n]*+"),  # Where the rest of a long result was saved.
        (("(omitted ",), r"\d++"),
        (("req", "trace", "correlation"), r"(?:uest)?[ _-]?id" + _VALUE),
        (("tmp",), r"(?<=[/\\]tmp)[.\w]{6,12}"),
        (("pytest-of-",), r"\w+[/\\]pytest-\d+"),
    )
    for word in words
]


def clip(text: str) -> str:
    """Keep both ends, and a digest of the middle that `denoise` leaves alone."""
    if len(text) <= _CLIPPED:
        return text
    digest = blake2b(text[KEPT_END:-KEPT_END].encode(errors="surrogatepass"), digest_size=12).hexdigest()
    return f"{text[:KEPT_END]} {digest.translate(_HEX_TO_LETTERS)} {text[-KEPT_END:]}"


def denoise(text: str) -> str:
    """Mask what changes by itself from one run of a command to the next, in lower-case text."""
    if _DIGIT.search(text):
        for pattern in _NOISE_PATTERNS:
            text = pattern.sub(NOISE, text)
    for word, pattern in _LABELLED_NOISE:
        if word in text:
            text = pattern.sub(NOISE, text)
    return text


def steady_part(raw: str) -> str:
    """A result, less its noise. Much noise in a long one moves every cut, so only its uncut ends are kept."""
    text = denoise(raw)
    if len(raw) < _LONG or text.count(NOISE, -_STEADY_END) < _MUCH_NOISE:
        return text
    ending = text[-_STEADY_END:]
    return ending if "truncated" in ending else text[:_STEADY_END] + ending


def without_numbers(text: str) -> bytes:
    return text.encode(errors="surrogatepass").translate(None, b"0123456789")


def quoted(name: str) -> str:
    """A tool's name, fit for a message."""
    return f"`{name[:80].encode(errors='replace').decode()}`"
