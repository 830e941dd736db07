from collections.abc import Mapping
from enum import Enum

from ...terminal import printable
from ..config import Language

_LONGEST_NAME = 80


class Code(Enum):
    """One thing to say: in English, in Chinese, and with any advice that the model gets after it."""

    def __init__(self, en: str, zh: str, advice: str = "") -> None:
        self.en, self.zh, self.advice = en, zh, advice

    def text(self, language: Language, params: Mapping[str, object] | None = None) -> str:
        template = self.zh if language == "zh" else self.en
        return template.format_map(params) if params else template


def quoted(name: str) -> str:
    """A tool's name, fit for a message."""
    return "`" + printable(name[:_LONGEST_NAME]).replace("`", "'") + "`"
