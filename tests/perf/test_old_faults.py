"""Each fault of dsh-perf-patch: the right value is the stock host's, ours is the same, and an imitation's is not."""

import pytest

from dsh_bridle.dsh.scripted.wire import Reply


@pytest.fixture(scope="module")
def patched(open_lab, old_patch_row):
    with open_lab([old_patch_row]) as lab:
        yield lab


@pytest.fixture
def check(stock, fast, patched):
    def compare(scenario, right, observe=lambda lab, scenario: lab.play(scenario)):
        assert observe(stock, f"old-faults.{scenario}") == right
        assert observe(fast, f"old-faults.{scenario}") == right
        assert observe(patched, f"old-faults.{scenario}") != right

    return compare


def offered_to_the_model(lab, scenario):
    lab.model.play(lambda _request: Reply(text="done"))
    lab.play(scenario)
    return [tool["name"] for tool in lab.model.requests[0].body["tools"] if tool["name"].startswith("t_")]


def test_a_slow_mount_does_not_let_a_hidden_tool_reach_the_model(check):
    check("secretDuringSlowMount", ["t_open"], offered_to_the_model)


def test_a_new_agents_first_step_offers_no_hidden_tool(check):
    check("secretAtFirstStep", ["t_open"], offered_to_the_model)


def test_schemas_are_fresh_in_mid_mount(check):
    check("schemasInMidMount", [1, 2, 3])


def test_schemas_are_fresh_inside_an_earlier_listener(check):
    check("schemasInEarlierListener", ["t_a"])


def test_schemas_are_fresh_after_a_scope_is_rebound(check):
    check("schemasAfterRebind", [["t_first"], ["t_second"]])


def test_a_description_getter_is_read_once_for_each_list(check):
    check("descriptionGetter", ["read 1", "read 2"])


def test_parameters_edited_in_place_show_in_later_schemas_only(check):
    check("parametersEditedInPlace", ["string", "number"])


def test_defer_loading_is_kept(check):
    check("deferLoading", ["name", "description", "parameters", "deferLoading"])


def test_an_edit_of_a_schema_reaches_neither_other_callers_nor_the_prompt(check):
    check("editOfSchema", [True, False, False])


def test_an_edit_of_the_list_does_not_reach_other_callers(check):
    check("editOfList", ["t_a"])


def test_a_listener_hears_its_own_changes_while_its_flag_is_set(check):
    check("ownChangesUnderFlag", 0)


def test_a_throwing_listener_rejects_the_registration(check):
    check("throwingListener", ["refused", "refused", []])


def test_the_probe_honours_a_complete_section(check):
    check("probeWithCompleteSection", [{"name": "whole", "text": "All of it."}])


def test_the_probe_sees_a_section_that_a_listener_adds(check):
    check("probeWithSectionAdded", True)


def test_the_probe_misses_a_section_that_a_listener_removes(check):
    check("probeWithSectionRemoved", False)


def test_the_probe_lists_run_code_for_the_ptc_check(check):
    check("probeReadingTools", ["run_code"])
