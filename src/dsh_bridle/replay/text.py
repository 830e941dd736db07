"""The replay's outcome for a terminal, and as JSON lines."""

import json
from collections.abc import Iterator

import msgspec
from rich.text import Text

from ..terminal import printable
from . import words
from .runs import Run
from .summary import Comparison, Review, Summary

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


def lines(review: Review, width: int) -> Iterator[Text]:
    if not review.summary.runs:
        return
    yield from _table(review.summary, width)
    yield from _totals(review.summary, review.settings)
    if review.comparison:
        yield from _changes(review.comparison)


def _table(summary: Summary, width: int) -> Iterator[Text]:
    if summary.worst:
        yield Text(_COLUMNS.format("Date", "Wasted", "Tokens") + "Governor".ljust(_VERDICT_WIDTH) + "Run", "bold")
        for run in summary.worst:
            yield from _rows(run, width)
        if more := summary.flagged - len(summary.worst):
            yield Text(f"... and {more:,} more; --top N shows N runs.", "dim")
        yield Text()


def _totals(summary: Summary, settings: str) -> Iterator[Text]:
    total, saved = summary.ledger.total, summary.ledger.after_stop
    counted = f"{words.plural(summary.runs, 'run')}, {words.plural(summary.calls, 'call')}"
    yield Text(f"{counted}, {words.short(total.tokens)} tokens. Replayed with {printable(settings)}.", "bold")
    if not summary.flagged:
        yield Text("The governor would have left every run alone.")
        return
    wasted = f"{words.short(total.wasted)} tokens ({words.share(total.wasted, total.tokens)})"
    saving = f"; up to {words.short(saved)} tokens saved" if saved else ""
    yield Text(f"Wasted:             {wasted}, in {words.plural(summary.flagged, 'run')}")
    yield Text(f"Really done:        {words.actions(summary.enforced)}")
    yield Text(f"Estimated besides:  {words.actions(summary.estimated)}{saving}")


def _changes(comparison: Comparison) -> Iterator[Text]:
    yield Text()
    yield Text(words.change(comparison.changed) + (":" if comparison.changed else "."), "bold")
    if not comparison.changed:
        return
    before, after = comparison.before, comparison.after
    yield Text(f"  All runs: {words.actions(before.actions)} -> {words.actions(after.actions)}")
    yield Text(f"  Tokens after a stop: {words.short(before.saved)} -> {words.short(after.saved)}")
    for old, new in comparison.most_changed:
        yield Text(f"  {printable(words.name(new))}: {words.verdicts(old)} -> {words.verdicts(new)}")
    if more := comparison.changed - len(comparison.most_changed):
        yield Text(f"  ... and {more:,} more.", "dim")


def _rows(run: Run, width: int) -> Iterator[Text]:
    total, loop = run.ledger.total, next(iter(run.loops), None)
    verdict = (words.verb(loop.worst), _STYLES[loop.worst.action]) if loop else ("-", "")
    row = Text(_COLUMNS.format(words.when(run.last_time), words.short(total.wasted), words.short(total.tokens)))
    row.append(verdict[0].ljust(_VERDICT_WIDTH), verdict[1]).append(printable(words.name(run)))
    label = "subagent" if run.log.subagent else run.title
    if label and width - row.cell_len > 10:
        row.append(f"  {printable(label)}", "dim").truncate(width, overflow="ellipsis")
    yield row
    if loop is None:
        pointer = words.NO_LOOP
    else:
        call = words.commonest_call(loop)
        what = f"{call.tool} {call.arguments}" if call else loop.worst.reason
        pointer = f"{words.place(loop)}, {loop.worst.rule}: {what}"
    line = Text(f"{'':<12}{printable(pointer)}", "dim")
    line.truncate(width, overflow="ellipsis")
    yield line
