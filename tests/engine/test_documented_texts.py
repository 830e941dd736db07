"""docs/rules.md quotes the engine word for word."""

import re
from pathlib import Path

from engine.driver import Driver, did, shell

from dsh_bridle import AutoTurn, ChildStarted, Step, StreamText, Usage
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
        Driver().play([did("read", word, path=word) for word in WORDS[:8]] * 9),
        Driver().play([did("fetch", "forbidden", error=True, url=word) for word in WORDS]),
        Driver().play([did("fetch", "forbidden", error=True, url=word) for word in WORDS[:3] * 2]),
        Driver().play([made for word in WORDS for made in (did("edit", "edited", path="a.py", new=word), failing)]),
        Driver(deny_tools=("browser_*",)).play([did("browser_open")]),
        Driver(policy="strict").play([shell("ls")] * 4),
    ]
    return {loop.send(Step).message, *(verdict.message for run in runs for verdict in run.verdicts)}


def test_each_quoted_text_is_the_engine_s():
    quotes = re.findall(r"^> (\[dsh-bridle: .*(?:\n> .*)*)", RULES.read_text(encoding="utf-8"), re.MULTILINE)
    assert len(quotes) >= 12
    assert {quote.replace("\n> ", " ") for quote in quotes} <= messages()
