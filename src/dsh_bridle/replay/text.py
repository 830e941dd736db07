"""The replay's outcome for a terminal, and as JSON lines."""

import json
from collections.abc import Iterator

import msgspec
from rich.text import Text

from ..terminal import printable
from . import words
from .runs import Run, tally
from .summary import Comparison, Summary

_STYLES = {"warn": "yellow", "deny": "red", "stop": "bold red"}
_COLUMNS = "{:<10}  {:>6}  {:>6}  "
_VERDICT_WIDTH = 12


def json_line(run: Run) -> str:
    return json.dumps(
        {
            "id": run.log.id,
            "calls": run.calls,
            "interventions": msgspec.to_builtins(run.interventions),
            "tokens": run.ledger.total.tokens,
            "tokens_after_stop": run.ledger.after_stop,
        }
    )


def table(summary: Summary, width: int) -> Iterator[Text]:
    if summary.worst:
        heading = _COLUMNS.format("Date", "Wasted", "Tokens") + "Governor".ljust(_VERDICT_WIDTH) + "Session"
        yield Text(heading, "bold")
        for run in summary.worst:
            yield from _rows(run, width)
        if more := summary.flagged - len(summary.worst):
            yield Text(f"... and {more:,} more; --top N shows N runs.", "dim")
        yield Text()
    total = summary.ledger.total
    counted = [words.plural(summary.runs, "run"), words.plural(summary.calls, "call")]
    yield Text(f"{', '.join(counted)}, {words.short(total.tokens)} tokens.", "bold")
    if not summary.flagged:
        yield Text("No loops: the governor would have left every run alone.")
        return
    wasted = f"{words.short(total.wasted)} tokens ({words.share(total.wasted, total.tokens)})"
    yield Text(f"Wasted:           {wasted} in {words.plural(summary.flagged, 'run')}")
    yield Text(f"Really enforced:  {words.actions(summary.did)}")
    saved = f"; up to {words.short(summary.ledger.after_stop)} tokens saved" if summary.ledger.after_stop else ""
    yield Text(f"Replay estimate:  {words.actions(summary.would)}{saved}")


def changes(comparison: Comparison, after: Summary) -> Iterator[Text]:
    yield Text()
    if not comparison.changed:
        yield Text("Against the current settings, nothing would change.", "bold")
        return
    yield Text(f"Against the current settings, {words.plural(comparison.changed, 'run')} would change:", "bold")
    before = comparison.before
    yield Text(f"  All runs: {words.actions(before.would)} -> {words.actions(after.would)}")
    yield Text(
        f"  Tokens after a stop: {words.short(before.ledger.after_stop)} -> {words.short(after.ledger.after_stop)}"
    )
    for old, new in comparison.most_changed:
        yield Text(f"  {printable(new.log.id[:200])}: {_verdicts(old)} -> {_verdicts(new)}")
    if more := comparison.changed - len(comparison.most_changed):
        yield Text(f"  ... and {more:,} more.", "dim")


def _verdicts(run: Run) -> str:
    first = "".join(f" (first: {first.rule} at call {first.call})" for first in run.interventions[:1])
    return words.actions(tally(run.interventions)) + first


def _rows(run: Run, width: int) -> Iterator[Text]:
    total, loop = run.ledger.total, next(iter(run.loops), None)
    verdict = (words.verb(loop.worst), _STYLES[loop.worst.action]) if loop else ("-", "")
    row = Text(_COLUMNS.format(words.when(run.last_time), words.short(total.wasted), words.short(total.tokens)))
    row.append(verdict[0].ljust(_VERDICT_WIDTH), verdict[1]).append(printable(run.log.id[:200]))
    label = "subagent" if run.log.subagent else run.title
    if label and width - row.cell_len > 10:
        row.append(f"  {printable(label)}", "dim").truncate(width)
    yield row
    if loop is None:
        pointer = "started by an agent that would have been stopped"
    else:
        call = words.commonest_call(loop)
        what = f"{call.tool} {call.arguments}" if call else loop.worst.reason
        pointer = f"{words.place(loop)}, {loop.worst.rule}: {what}"
    line = Text(f"{'':<12}{printable(pointer)}", "dim")
    line.truncate(width)
    yield line
