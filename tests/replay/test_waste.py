"""Where a loop's waste begins and ends, and what is said of it when its verdicts are out of sight."""

import pytest
from logs.samples import DAY, Log

WORDS = ["oak", "fir", "yew", "elm", "ash", "pine", "lime", "plum", "pear", "palm"]

pytestmark = pytest.mark.usefixtures("priced")


def test_quiet_work_before_a_loop_is_no_part_of_it(sessions, replayed):
    log = Log().turn()
    for word in WORDS:
        log.bash(f"mkdir {word}", "")
    log.loop(6, "touch lock", "").save(sessions)
    line = replayed()["s"]
    assert (line["wasted_tokens"], [(loop["first"], loop["last"]) for loop in line["loops"]]) == (5000, [(10, 15)])


def test_a_run_that_recovers_after_a_stop_wastes_nothing_until_it_loops_again(sessions, replayed):
    log = Log().turn().loop(10)
    for word in WORDS:
        log.step().call("edit", {"file_path": "a.py", "new_string": word}).result("The file a.py has been updated.")
        log.bash("pytest", f"FAILED test_{word}")
    log.save(sessions)
    assert replayed()["s"]["wasted_tokens"] == 9000
    log.loop(5).save(sessions)
    assert replayed()["s"]["wasted_tokens"] == 13_000


def test_the_answer_after_a_loop_is_no_waste_and_goal_rounds_after_its_stop_are(sessions, replayed):
    log = Log().turn().loop(10).step("I give up.").end()
    log.save(sessions)
    assert replayed()["s"]["wasted_tokens"] == 9000
    for _ in range(4):
        log.turn("Go on.", "goal").step("I give up.").end()
    log.save(sessions)
    assert replayed()["s"]["wasted_tokens"] == 13_000


def test_a_loop_that_runs_into_the_window_gets_no_all_clear(sessions, bridle, report):
    log = Log("overnight").turn().loop(10)
    log.time += 3 * DAY
    log.loop(50).save(sessions)
    page = report("--since", "2026-06-03")
    for text in (bridle("replay", "--since", "2026-06-03").stdout, page.inner_text("body")):
        assert "alone" not in text
        assert "would have stepped in before this time" in text
        assert "follows an earlier verdict" in text
        assert "50k tokens (100%)" in text


def test_a_subagent_that_would_not_have_started_gets_no_all_clear(sessions, bridle):
    parent = Log("parent").turn().loop(10).step().call("subagent", {})
    parent.child("child").turn("Help.").work(5).save(sessions)
    parent.result().save(sessions)
    shown = bridle("replay", "--id", "child").stdout
    assert "or in a parent run" in shown
    assert "$0.04, 5k tokens, at most" in shown


def test_runs_with_nothing_in_them_get_no_all_clear(sessions, bridle):
    Log(isSeeded=True).turn().loop(20).save(sessions)
    assert "there was nothing to judge" in bridle("replay").stdout
