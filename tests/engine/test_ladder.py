"""What follows a finding: the texts of each rung, and the count of denials."""

import pytest
from engine.driver import Driver, did, shell

from dsh_bridle import Call, Config, Result, Step, ToolConfig, Usage
from dsh_bridle.engine.messages.ladder import WRAP_UP

LOOK = did("look", "same")
REPEATED = "`look` repeated the same result for the same arguments 3 times, with no progress in between."


def in_a_program(run, made, times):
    run.send(Step)
    run.send(Call, "program", "run_code", {"code": "loop"})
    return [run.call(made, "program") for _ in range(times)]


def test_a_program_is_stopped_at_its_hundredth_denial():
    *_, denial, stop = in_a_program(Driver(), LOOK, 103)
    assert (denial.action, stop.action, stop.rule) == ("deny", "stop", "repeat")
    assert stop.reason == f"{REPEATED} A program went on after 100 denials."


def test_the_denials_of_a_program_count_by_step_and_other_calls_do_not_count():
    run = Driver(deny_tools=("look",))
    for _ in range(2):
        assert in_a_program(run, LOOK, 99)[-1].action == "deny"
    assert Driver().play([[LOOK] * 200]).stopped_by is None
    run = Driver()
    assert in_a_program(run, did("look", lambda _: "ab" + "x" * run.ran + "c"), 200) == [None] * 200
    assert [run.call(LOOK, "program") for _ in range(9)][-1].action == "deny"


def test_a_poll_that_a_program_does_not_wait_for_is_a_denial_and_no_call():
    verdicts = in_a_program(Driver(max_tool_calls_per_turn=5), did("job", "running"), 103)
    assert [(verdict.action, verdict.rule) for verdict in verdicts[-2:]] == [("deny", "poll"), ("stop", "poll")]


@pytest.mark.parametrize(
    ("config", "stopped_by"),
    [({"deny_tools": ("look",)}, "denyTools"), ({"policy": "strict"}, None)],
    ids=["a_setting", "a_loop_rule"],
)
def test_progress_that_a_denied_call_would_have_made_lifts_only_a_loop_rule_s_denial(config, stopped_by):
    run = Driver(**config)
    for at in range(9):
        run.send(Step)
        run.send(Call, "1", "look", {})
        run.send(Result, "1", "ab" + "x" * at + "c")
    assert run.stopped_by == stopped_by


def test_the_model_reads_english_and_the_user_their_own_language():
    run = Driver(language="zh").play([LOOK] * 7)
    warning, denial, *_, wrap_up = run.verdicts
    assert all(REPEATED in verdict.message and not verdict.reason.isascii() for verdict in run.verdicts)
    assert [WRAP_UP in verdict.message for verdict in (warning, denial, wrap_up)] == [False, False, True]
    assert wrap_up.reason.startswith(denial.reason)
    assert run.call(LOOK).message.endswith(WRAP_UP)
    assert run.send(Step).message.endswith("发送一条消息即可继续。")


def test_the_deny_list_names_the_tool():
    assert "`bash`" in Driver(deny_tools=("bash",)).call(shell("ls")).reason


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: Config(repeat_threshold=-1), "repeat_threshold is -1; allowed: a whole number"),
        (lambda: ToolConfig(exempt="yes"), "exempt is 'yes'; allowed: true or false"),
    ],
    ids=["config", "tool"],
)
def test_a_bad_argument_is_named_with_its_value_and_what_is_allowed(make, text):
    with pytest.raises(ValueError, match=text):
        make()


def test_no_tokens_are_a_valid_usage():
    assert Driver(max_tokens_per_turn=1).send(Usage, 0, 0) is None


def test_a_stop_for_money_counts_the_wrap_up_too():
    run = Driver(max_cost_per_turn=3)
    while not ((verdict := run.send(Step)) and verdict.action == "stop"):
        run.send(Usage, 1, 1, cost=1)
    assert run.verdicts[-1].reason == "The turn has used $2.00 of its budget of $3.00."
    assert verdict.reason == "The turn has used $3.00 of its budget of $3.00."
