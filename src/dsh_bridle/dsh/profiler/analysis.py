"""Ranks what was measured, and names the plugin behind each kind of fault."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from .run import Measurement, Run, Site

_LOADING = ("(import)", "(apply)")
GUARD = "(guard)"
PROMPT = "(prompt "
_STAGES = ("boot", "mount", "steps", "dispose")

_SLOW_MS = 50
_SLOW_LOADING_MS = 250
_CHATTY_COUNT = 50
_SHOWN_LOADING_MS = 20
_SHOWN_HOST_ROWS = 5

Fault = Literal["unsettled", "slow", "chatty", "slow-loading"]


class Row(Struct, frozen=True, rename="camel"):
    """`total_ms` and `worst_ms` leave out `next_ms`. `blocking_ms` is the part of the total that held the thread."""

    plugin: str
    event: str
    calls: int
    total_ms: float
    worst_ms: float
    blocking_ms: float
    next_ms: float
    fired: int
    settled: bool
    module: str


class Culprit(Struct, frozen=True):
    fault: Fault
    plugin: str
    event: str
    detail: str


class Report(Struct, frozen=True, rename="camel"):
    profile: str
    findings: list[Culprit]
    listeners: list[Row]
    loading: list[Row]
    host: list[Row]
    stages_ms: dict[str, float]
    notes: list[str]


def analyse(measurement: Measurement) -> Report:
    # A frozen host reports no figures, so take the latest that there are.
    last = next((run for run in reversed(measurement.runs) if not run.frozen), measurement.runs[-1])
    timeout_ms = measurement.timeout_seconds * 1000
    rows = {(site.plugin, site.event): (site, _row(site)) for site in last.sites}
    for run in measurement.runs:
        rows |= {(site.plugin, site.event): (site, _stuck_row(site, run, timeout_ms)) for site in run.stuck}

    plugins = _ranked(row for site, row in rows.values() if not site.host)
    host = _ranked(row for site, row in rows.values() if site.host)
    listeners = [row for row in plugins if row.event not in _LOADING]
    loading = [row for row in plugins if row.event in _LOADING and _is_notable(row)]
    findings = [
        *(_unsettled(row, measurement.timeout_seconds) for row in plugins + host if not row.settled),
        *_slowest([row for row in listeners if not _is_callback(row)], "slow", _SLOW_MS),
        *_slowest([row for row in listeners if row.event == GUARD], "slow", _SLOW_MS),
        *_slowest([row for row in listeners if row.event.startswith(PROMPT)], "slow", _SLOW_MS),
        *_chattiest(plugins),
        *_slowest(loading, "slow-loading", _SLOW_LOADING_MS),
    ]
    stages = {stage: round(ms, 1) for stage, ms in last.stages.items()}
    notes = [*measurement.notes, *_notes(last)]
    return Report(measurement.profile, findings, listeners, loading, host[:_SHOWN_HOST_ROWS], stages, notes)


def _row(site: Site, unsettled_ms: float = 0, *, blocking: bool = False) -> Row:
    return Row(
        plugin=site.plugin,
        event=site.event,
        calls=max(site.calls, 1),
        total_ms=round(site.busy_ms + site.wait_ms + unsettled_ms, 1),
        worst_ms=round(max(site.worst_ms, unsettled_ms), 1),
        blocking_ms=round(site.busy_ms + (unsettled_ms if blocking else 0), 1),
        next_ms=round(site.next_ms, 1),
        fired=site.fired,
        settled=not unsettled_ms,
        module=site.module,
    )


def _stuck_row(stuck: Site, run: Run, timeout_ms: float) -> Row:
    measured = (site for site in run.sites if (site.plugin, site.event) == (stuck.plugin, stuck.event))
    return _row(next(measured, stuck), timeout_ms, blocking=run.frozen)


def _ranked(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (row.settled, -row.total_ms, -row.calls, row.plugin, row.event))


def _is_callback(row: Row) -> bool:
    return row.event.startswith((GUARD, PROMPT))


def _is_notable(loading: Row) -> bool:
    return loading.total_ms >= _SHOWN_LOADING_MS or loading.fired >= _CHATTY_COUNT or not loading.settled


def _unsettled(row: Row, seconds: float) -> Culprit:
    return Culprit("unsettled", row.plugin, row.event, f"had not settled after {seconds:g} s")


def _slowest(rows: list[Row], fault: Fault, least_ms: float) -> Iterator[Culprit]:
    row = next((row for row in rows if row.settled), None)
    if row and row.total_ms >= least_ms:
        yield Culprit(fault, row.plugin, row.event, f"took {row.total_ms:,.0f} ms in {_count(row.calls, 'call')}")


def _chattiest(rows: list[Row]) -> Iterator[Culprit]:
    """Who fires a flood of events is to blame before who hears it."""
    fired: Counter[str] = Counter()
    for row in rows:
        fired[row.plugin] += row.fired
    if not rows:
        return
    [(plugin, count)] = fired.most_common(1)
    # Cordis fires its own events for each plugin that loads, however the listener behaves.
    heard = (row for row in rows if not row.event.startswith("internal/") and not _is_callback(row))
    most_called = max(heard, key=lambda row: row.calls, default=None)
    if count >= _CHATTY_COUNT:
        source = max((row for row in rows if row.plugin == plugin), key=lambda row: row.fired)
        yield Culprit("chatty", plugin, source.event, f"fired {_count(count, 'event')}")
    elif most_called and most_called.calls >= _CHATTY_COUNT:
        yield Culprit("chatty", most_called.plugin, most_called.event, f"was called {most_called.calls:,} times")


def _notes(run: Run) -> Iterator[str]:
    unfinished = next((stage for stage in _STAGES if stage not in run.stages), None)
    if run.out_of_time:
        yield f"The run was out of time in {unfinished or 'its last listeners'}; a larger --timeout gives it longer."
    elif run.stuck and unfinished:
        yield f"The run did not get past {unfinished}."
    if run.failure:
        yield f"The scripted turn did not complete: {run.failure}"
    if run.inactive and unfinished != "boot":
        yield f"These plugins did not start, so their listeners were not measured: {', '.join(run.inactive)}."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
