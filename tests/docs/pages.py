"""The project's Markdown pages, and the examples in them."""

import re
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    return [dedent(body) for language, body in _BLOCK.findall(text_of(page)) if language in languages]


def prose(page):
    return _BLOCK.sub("", text_of(page))


def commands(page):
    lines = (line.partition(" #")[0].strip() for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def each(find):
    """Parameters for all that `find` gives in any page."""
    return [pytest.param(found, id=f"{page.name}-{at}") for page in PAGES for at, found in enumerate(find(page))]
