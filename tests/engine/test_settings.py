import pytest
from engine.driver import Driver, did

from dsh_bridle import Config, ToolConfig
from dsh_bridle.engine.config import load_config
from kit.scripts import WORDS


def test_strict_counts_identical_calls_whatever_the_results():
    run = Driver(policy="strict").play(
        [made for word in WORDS for made in (did("poll", word), did("read", at=word))][:9]
    )
    assert [verdict.rule for verdict in run.verdicts] == ["repeat", "repeat"]


def test_strict_pauses_a_tool_after_failures_in_a_row():
    def tries(*failures):
        return [did("open", word, error=failed, path=word) for word, failed in zip(WORDS, failures, strict=False)]

    assert Driver(policy="strict").play(tries(True, True, False, True, True, False)).verdicts == []
    assert Driver(policy="strict").play(tries(True, True, True, False)).ran == 3


@pytest.mark.parametrize("policy", ["progress", "strict"])
@pytest.mark.parametrize("threshold", [1, 3, 10, 25])
def test_the_threshold_is_the_number_of_calls_that_run(policy, threshold):
    assert Driver(policy=policy, repeat_threshold=threshold).play([did("look", "same")] * 60).ran == threshold


def test_the_most_specific_glob_has_the_last_word():
    tools = {"mcp_slow": ToolConfig(repeat_threshold=6), "mcp_*": ToolConfig(repeat_threshold=1)}
    ran = [Driver(tools=tools).play([did(tool, "same")] * 60).ran for tool in ("mcp_slow", "mcp_other", "MCP_other")]
    assert ran == [6, 1, 3]


def test_ignored_arguments():
    calls = [did("ask", "same", question="q", trace=word) for word in WORDS]
    assert Driver(tools={"ask": ToolConfig(ignore_arguments=("trace",))}).play(calls).ran == 3


def test_exemption_does_not_lift_the_deny_list_or_a_cap():
    exempt = {"*": ToolConfig(exempt=True)}
    assert Driver(tools=exempt, deny_tools=("look",)).play([did("look")] * 60).ran == 0
    assert Driver(tools=exempt, max_tool_calls_per_turn=9).play([did("look")] * 60).ran == 9


@pytest.mark.parametrize(
    ("raw", "problem"),
    [
        ({"repeatThreshold": "5"}, "repeatThreshold is '5'; allowed: a whole number"),
        ({"repeatThreshold": True}, "repeatThreshold is True; allowed: a whole number"),
        ({"repeatTreshold": 5}, "repeatTreshold is not a known key; allowed: repeatThreshold, "),
        ({"policy": "lax"}, "policy is 'lax'; allowed: 'progress' or 'strict'"),
        ({"detectors": {"nope": False}}, "detectors is {'nope': False}; allowed: a mapping from repeat, "),
    ],
)
def test_a_bad_key_is_named_and_the_others_hold(raw, problem):
    config, (told,) = load_config({**raw, "maxStepsPerTurn": 9})
    assert config == Config(max_steps_per_turn=9)
    assert told.startswith(problem)


def test_a_bad_key_of_one_tool():
    config, problems = load_config({"tools": {"a*": {"exempt": 1, "repeatThreshold": 5}}})
    assert config.tools == {"a*": ToolConfig(repeat_threshold=5)}
    assert problems == ["tools.a*.exempt is 1; allowed: true or false"]
