"""In the log of a run that the real governor guarded, the replay finds what was done and nothing besides."""

from collections import Counter

import pytest

from dsh_bridle.dsh.scripted.wire import Reply, call
from kit.host import wait_for

CIRCLING = Reply(reasoning=["Wait, let me check that once again. "] * 200, text="done")


@pytest.mark.parametrize(
    ("config", "replies", "done", "wasted_steps"),
    [
        ({}, [call("look")] * 9, {"warn": 1, "deny": 4, "stop": 1}, 6),
        ({"maxStepsPerTurn": 4}, [call("look", at=at) for at in "abcdef"], {"warn": 1, "deny": 1, "stop": 1}, 1),
        ({}, [CIRCLING] * 3, {"warn": 2, "stop": 1}, 0),
    ],
    ids=["loop", "budget", "stream"],
)
def test_what_was_done_is_shown_once(configured, session, replayed, config, replies, done, wasted_steps):
    host = configured(**config)
    host.run(lambda request: replies[request.number], session_id=session)
    trial = [word for key, value in config.items() for word in ("--set", f"{key}={value}")]

    def once_written():
        line = replayed(host.home, "--id", session, *trial).get(session)
        return line if line and Counter(each["action"] for each in line["enforced"]) == done else None

    line = wait_for(once_written)
    assert line["estimated"] == []
    assert (line["wasted_tokens"], line["cost_after_stop"]) == (1050 * wasted_steps, 0)
    assert line["wasted_cost"] > 0
    assert list(line["by_model"]) == ["deepseek-v4-flash"]
