"""Keeps text from logs, tools and users from acting on a terminal."""

import re

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, line breaks, direction overrides and lone surrogates."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
