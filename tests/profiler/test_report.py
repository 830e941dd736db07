from rich.console import Console

from dsh_bridle.dsh.profiler.analysis import analyse
from dsh_bridle.dsh.profiler.run import Measurement, Run, Site
from dsh_bridle.dsh.profiler.text import print_report

STAGES = {"boot": 900, "mount": 20, "steps": 300, "dispose": 5}


def site(plugin, event="agent/pre-step", *, host=False, **spent):
    return Site(plugin, f"{plugin}-module", host, event, **spent)


def report_of(*sites):
    return analyse(Measurement("web", 10, [Run(stuck=[], sites=list(sites), stages=STAGES)]))


def blamed(report):
    return [(finding.fault, finding.plugin) for finding in report.findings]


def lines_of(report):
    console = Console(markup=False, width=200)
    with console.capture() as capture:
        print_report(report, console)
    return [" ".join(line.split()) for line in capture.get().splitlines()]


def test_neither_the_host_nor_a_quick_plugin_is_blamed():
    report = report_of(site("loop", host=True, calls=900, busy_ms=900), site("quick", calls=7, busy_ms=2, next_ms=900))
    assert blamed(report) == []
    assert [row.plugin for row in report.host] == ["loop"]


def test_a_listener_is_chatty_only_where_no_plugin_fires_the_flood():
    hearer = site("hearer", calls=500)
    assert blamed(report_of(hearer)) == [("chatty", "hearer")]
    assert blamed(report_of(hearer, site("source", "a", fired=30), site("source", "b", fired=30))) == [
        ("chatty", "source")
    ]


def test_a_run_that_ran_out_of_time_says_where():
    run = Run(stuck=[], sites=[site("slow", calls=3, wait_ms=9000)], stages={"boot": 900}, out_of_time=True)
    report = analyse(Measurement("web", 10, [run]))
    assert blamed(report) == [("slow", "slow")]
    assert report.notes == ["The run was out of time in mount; a larger --timeout gives it longer."]


def test_a_run_that_failed_is_not_reported_as_clean():
    run = Run(stuck=[], stages={"boot": 900}, failure="no preset")
    lines = lines_of(analyse(Measurement("web", 10, [run])))
    assert "No plugin stands out in what could be measured; see the notes." in lines
    assert "Note: The scripted turn did not complete: no preset" in lines
    assert "No plugin stands out." in lines_of(report_of())


def test_the_table_has_the_reports_figures_and_keeps_names_as_text():
    name = "[red]\x1b[2J"
    lines = lines_of(report_of(site(name, calls=7, busy_ms=100, wait_ms=50.25, worst_ms=30, next_ms=8, fired=2)))
    assert r"Slowest: [red]\x1b[2J, in agent/pre-step, took 150 ms in 7 calls." in lines
    assert r"[red]\x1b[2J agent/pre-step 7 150.2 30.0 100.0 8.0 2" in lines


def test_a_slower_listener_hides_neither_a_slow_guard_nor_a_slow_section():
    callbacks = [
        site("wary", "(guard)", calls=6, busy_ms=60),
        site("wordy", "(prompt section a)", calls=70, busy_ms=70),
    ]
    report = report_of(site("slow", calls=7, busy_ms=900), site("quick", "(guard)", calls=6, busy_ms=1), *callbacks)
    assert blamed(report) == [("slow", "slow"), ("slow", "wary"), ("slow", "wordy")]
    assert lines_of(report)[3:5] == [
        "Slowest tool guard: wary, in (guard), took 60 ms in 6 calls.",
        "Slowest part of the prompt: wordy, in (prompt section a), took 70 ms in 70 calls.",
    ]


def test_the_command_prints_the_findings_before_any_table(home):
    home.plant("innocent")
    home.plant("slow")
    done = home.run()
    assert done.returncode == 0
    assert done.stdout.splitlines()[2].startswith("Slowest: slow, in agent/pre-step, took ")
    assert "Profiling sdk: steps" in done.stderr


def test_hearing_each_plugin_load_is_not_chatty():
    watcher = site("watcher", "internal/plugin", calls=558)
    assert blamed(report_of(watcher)) == []
    assert blamed(report_of(watcher, site("hearer", calls=122))) == [("chatty", "hearer")]
