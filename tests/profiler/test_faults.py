"""`dsh-bridle profile` names planted plugins, in the real host."""

import pytest

from dsh_bridle.dsh.install.bundle import copy_bundle

QUICK = ("--timeout", "2")


def blamed(report):
    """A loaded machine can make any plugin slow to load, so that finding is left out."""
    return [(it["fault"], it["plugin"], it["event"]) for it in report["findings"] if it["fault"] != "slow-loading"]


def row_of(report, plugin, event):
    [row] = [it for it in report["listeners"] + report["loading"] if (it["plugin"], it["event"]) == (plugin, event)]
    return row


def plant_all(home):
    for name in ("innocent", "slow", "sleepy", "chatty", "wary", "wordy"):
        home.plant(name)
    home.plant("stuck", event="tools/post-execute")


ALL_FAULTS = [
    ("unsettled", "stuck", "tools/post-execute"),
    ("slow", "slow", "agent/pre-step"),
    ("slow", "wary", "(guard)"),
    ("slow", "wordy", "(prompt section essay)"),
    ("chatty", "chatty", "agent/created"),
]


@pytest.fixture(scope="module")
def report(make_home):
    home = make_home("web")
    plant_all(home)
    return home.report(*QUICK)


def test_each_plugin_is_named_for_its_fault_and_the_innocent_one_is_not(report):
    assert blamed(report) == ALL_FAULTS
    assert [row["plugin"] for row in report["listeners"] if row["plugin"] in ("stuck", "slow", "sleepy")] == [
        "stuck",
        "slow",
        "sleepy",
    ]


def test_a_guard_is_measured_at_each_call_and_a_section_at_each_step(report):
    guard, section = row_of(report, "wary", "(guard)"), row_of(report, "wordy", "(prompt section essay)")
    assert (guard["calls"], section["calls"]) == (6, 7)
    assert guard["blockingMs"] >= 6 * 20
    assert section["blockingMs"] >= 7 * 20


def test_the_run_goes_on_without_the_hook_that_never_settles(report):
    assert list(report["stagesMs"]) == ["boot", "mount", "steps", "dispose"]
    assert report["notes"] == []
    assert [row["plugin"] for row in report["listeners"] if not row["settled"]] == ["stuck"]


def test_time_in_a_listener_is_kept_apart_from_time_in_next(report):
    slow, innocent = row_of(report, "slow", "agent/pre-step"), row_of(report, "innocent", "agent/pre-step")
    assert slow["calls"] == innocent["calls"] == 7
    assert slow["totalMs"] >= slow["blockingMs"] >= 7 * 150
    assert 150 <= slow["worstMs"] < slow["totalMs"]
    assert innocent["nextMs"] >= slow["totalMs"] > 5 * innocent["totalMs"]


def test_waiting_counts_as_a_listeners_time_but_not_as_blocking(report):
    sleepy = row_of(report, "sleepy", "tools/pre-execute")
    assert sleepy["calls"] == 6
    assert sleepy["totalMs"] > 2 * sleepy["blockingMs"]


def test_events_are_counted_for_who_fires_them_and_who_hears_them(report):
    assert row_of(report, "chatty", "agent/created")["fired"] == 300
    assert row_of(report, "innocent", "chatter")["calls"] == 300


def test_host_0_1_5_on_the_path_gives_the_same_findings(home, old_dsh):
    plant_all(home)
    home.use_host(old_dsh)
    assert blamed(home.report(*QUICK)) == ALL_FAULTS


NEVER_SETTLING = {
    "(import)": "await new Promise(() => {}); export function apply() {}",
    "(apply)": "export const apply = () => new Promise(() => {});",
    "agent/pre-step": "export const apply = (ctx) => { ctx.on('agent/pre-step', () => { for (;;); }); };",
    "llm/stream": """export const apply = (ctx) => { ctx.on('llm/stream', async function* (_request, next) {
      for await (const chunk of next()) { yield chunk; await new Promise(() => {}); } }); };""",
    "(guard)": "export const inject = ['tools'], apply = (ctx) => { ctx.tools.guard(() => { for (;;); }); };",
    # Nobody awaits these two.
    "tools/result": "export const apply = (ctx) => { ctx.on('tools/result', () => new Promise(() => {})); };",
    "agent/disposed": "export const apply = (ctx) => { ctx.on('agent/disposed', () => new Promise(() => {})); };",
}


def test_every_way_of_never_settling_is_named_even_all_at_once(home):
    home.plant("innocent")
    for number, source in enumerate(NEVER_SETTLING.values()):
        home.plant(f"culprit{number}", source)
    report = home.report(*QUICK)
    expected = [("unsettled", f"culprit{number}", event) for number, event in enumerate(NEVER_SETTLING)]
    assert sorted(it for it in blamed(report) if it[0] == "unsettled") == expected
    assert "dispose" in report["stagesMs"]


@pytest.fixture(scope="module")
def crowded_home(make_home):
    """In PTC mode, with dsh-bridle and its live profiler, and plugins that work in odd places or not at all."""
    home = make_home()
    copy_bundle(home.path / "profiles" / "node_modules" / "dsh-bridle")
    home.bundles += ["dsh-bridle", "absent"]
    home.add({"id": "bridle-perf", "config": {"profile": True}}, {"id": "tools", "config": {"mode": "ptc"}})
    spin = "const spin = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };"
    home.plant("heavy", f"{spin} spin(300); export function apply() {{ spin(100); }}")
    home.plant(
        "scoped",
        spin
        + """export function apply(ctx) { ctx.on('agent/created', ({ agent }) => {
               agent.ctx.on('tools/result', () => spin(20));
               agent.ctx.inject(['tools'], (inner) => { inner.on('agent/status', () => spin(20)); }); }); }""",
    )
    home.plant(
        "parts",
        spin
        + """export const inject = ['systemPrompt']; export function apply({ systemPrompt }) {
               systemPrompt.context({ name: 'weather', order: 1, text: () => (spin(5), 'It is {{sky}}.') });
               systemPrompt.variable('sky', () => (spin(5), 'clear'));
               systemPrompt.tools(() => (spin(5), { schemas: [] })); }""",
    )
    home.plant("broken", "export function apply() { throw new Error('no'); }")
    home.plant("slow")
    return home


@pytest.fixture(scope="module")
def crowded(crowded_home):
    return crowded_home.report()


def test_a_profile_with_dsh_bridle_and_its_live_profiler_is_measured_once(crowded):
    assert ("slow", "slow", "agent/pre-step") in blamed(crowded)
    assert row_of(crowded, "slow", "agent/pre-step")["calls"] == 7


def test_in_ptc_mode_the_calls_still_reach_the_listeners(crowded):
    assert row_of(crowded, "bridle-governor", "tools/pre-execute")["calls"] == 2 * 6  # run_code, and the call in it


def test_work_is_charged_to_its_plugin_wherever_it_runs(crowded):
    assert row_of(crowded, "heavy", "(import)")["blockingMs"] >= 300
    assert row_of(crowded, "heavy", "(apply)")["blockingMs"] >= 100
    assert row_of(crowded, "scoped", "tools/result")["blockingMs"] >= 6 * 20
    assert row_of(crowded, "scoped", "agent/status")["worstMs"] >= 20
    assert "slow-loading" in [it["fault"] for it in crowded["findings"]]


@pytest.mark.parametrize("event", ["(prompt context weather)", "(prompt variable sky)", "(prompt tools)"])
def test_every_computed_part_of_the_prompt_is_measured(crowded, event):
    assert row_of(crowded, "parts", event)["blockingMs"] >= 7 * 5


def test_what_did_not_load_is_noted(crowded_home, crowded):
    skipped, inactive = crowded["notes"]
    assert '"absent"' in skipped
    assert str(crowded_home.folder) in skipped
    assert inactive == "These plugins did not start, so their listeners were not measured: broken."


@pytest.mark.parametrize("name", ["headless", "acp"])
def test_other_apps_profiles_run_to_the_end(make_home, name):
    home = make_home(name)
    home.plant("chatty")
    report = home.report()
    assert ("chatty", "chatty", "agent/created") in blamed(report)
    assert (report["profile"], report["notes"]) == (name, [])
    assert "dispose" in report["stagesMs"]
