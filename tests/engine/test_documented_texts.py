"""docs/rules.md quotes the engine word for word."""

import re
from pathlib import Path

from engine.driver import Driver, did, shell

from dsh_bridle import AutoTurn, ChildStarted, Retry, Step, StreamText, Usage
from dsh_bridle.engine.observe.cues import CUES
from dsh_bridle.engine.progress import TABLE
from kit.scripts import WORDS

RULES = Path(__file__).parents[2] / "docs" / "rules.md"


def messages():
    failing = shell("pytest", "1 failed", exit_code=1)
    loop = Driver().play([shell("ls", "a.txt")] * 60)
    talker, rambler, spender = Driver(), Driver(), Driver(max_tokens_per_turn=100_000)
    for _ in range(5):
        talker.send(AutoTurn)
        talker.send(Step)
    rambler.send(StreamText, "Let me think again. " * 500, reasoning=True)
    rambler.send(Retry)
    spender.send(Usage, 80_000)
    spender.send(Usage, 1000)
    spender.send(Step)
    child = Driver("child", Driver().play([did("subagent", "started", prompt="Do it all.")]).engine)
    child.send(ChildStarted, "main")
    child.send(AutoTurn, "Do it all.")
    runs = [
        loop,
        talker,
        rambler,
        spender,
        child.play([did("subagent", "started", prompt="Do it all.")]),
        Driver().play([did("tag", "saved", row=row) for row in range(80)]),
        Driver().play([did("job", "running")] * 3),
        Driver().play([did("fetch", "forbidden", error=True, url=word) for word in WORDS[:3] * 2]),
        Driver().play([made for word in WORDS for made in (did("edit", "edited", path="a.py", new=word), failing)]),
        Driver(deny_tools=("web_*",)).play([did("web_fetch")]),
        Driver(policy="strict").play([shell("ls")] * 4),
    ]
    return {loop.send(Step).message, *(verdict.message for run in runs for verdict in run.verdicts)}


def test_each_quoted_text_is_the_engine_s():
    quotes = re.findall(r"^> (\[dsh-bridle: .*(?:\n> .*)*)", RULES.read_text(encoding="utf-8"), re.MULTILINE)
    assert len(quotes) >= 12
    assert {quote.replace("\n> ", " ") for quote in quotes} <= messages()


def test_the_tables_of_grades_and_cues_are_the_engine_s():
    text = RULES.read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([^|`]+\.) \| `(\w+)` \|", text, re.MULTILINE)
    assert rows == [(row.why.en, row.grade.name.lower()) for row in TABLE]
    cues = re.findall(r"^\| `(\w+)` \| `?([^|`]+)`? \|", text, re.MULTILINE)
    assert [name for name, _ in cues] == [cue.name for cue in CUES]
    assert all(cue.is_in(example) for cue, (_, example) in zip(CUES, cues, strict=True))
