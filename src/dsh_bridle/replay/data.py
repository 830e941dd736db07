"""The replay's outcome as JSON: one object for each run, or one for all of them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import asdict

from ..dsh.logs.items import Action
from .previews import told_apart
from .runs import STREAM, Mark, Run
from .spend import Ledger, Spend
from .summary import Comparison, Outcome, Review
from .words import ACTIONS, Words

Data = dict[str, Any]


def of_run(run: Run, words: Words, *, explain: bool) -> Data:
    data = {
        "id": run.log.id,
        **_figures(run.ledger, run.found, run.enforced),
        "title": run.title,
        "project": run.log.cwd,
        "parent": run.log.parent_id,
        "currency": words.currency,
        "time": run.last_time,
        "loops": [
            {"first": each.first, "last": each.last, "action": each.worst.action, "rule": each.worst.rule}
            for each in run.episodes
        ],
    }
    if run.window is not run.ledger:
        found, enforced = ([mark for mark in marks if mark.in_window] for marks in (run.found, run.enforced))
        data["window"] = _figures(run.window, found, enforced)
    if explain:
        data["explain"] = _explained(run, words)
    return data


def of_review(review: Review) -> Data:
    summary = review.summary
    data = {
        "runs": summary.runs,
        "calls": summary.ledger.calls,
        "currency": review.words.currency,
        **_ledger(summary.ledger),
        "by_project": _spends(summary.by_project),
        "blank_runs": summary.blank,
        "copied_runs": summary.copies,
        "flagged_runs": summary.flagged,
        "wasteful_runs": summary.wasteful,
        "enforced": _counts(summary.enforced),
        "estimated": _counts(summary.estimated),
        "budgets": {
            each.key: {
                "amount": each.amount,
                "ended": each.ended,
                "ended_healthy": each.ended_healthy,
                "turns": each.turns,
            }
            for each in review.budgets
        },
        "unpriced": review.unpriced,
        "problems": review.problems.first,
    }
    return data | ({"comparison": _comparison(review.comparison)} if review.comparison else {})


def _figures(ledger: Ledger, found: list[Mark], enforced: list[Mark]) -> Data:
    return {
        "calls": ledger.calls,
        "interventions": _marks(mark for mark in found if mark.action != "pace"),  # Its readers know three actions.
        **_ledger(ledger),
        "enforced": _marks(enforced),
        "estimated": _marks(mark for mark in found if not mark.confirmed),
        "paced": [{"call": mark.call, "seconds": mark.seconds} for mark in found if mark.action == "pace"],
        "retried": [{"call": mark.call} for mark in found if (mark.action, mark.rule) == ("warn", STREAM)],
    }


def _ledger(ledger: Ledger) -> Data:
    return {
        **_spend(ledger.total),
        "by_day": _spends({str(day or ""): spend for day, spend in ledger.by_day.items()}),
        "by_model": _spends(ledger.by_model),
        "wasted_by_rule": _wastes(ledger.by_rule),
        "wasted_by_tool": _wastes(ledger.by_tool),
    }


def _spend(spend: Spend) -> Data:
    return {key: round(value, 10) for key, value in {**asdict(spend), "cache_share": spend.cache_share}.items()}


def _spends(spends: Mapping[str, Spend]) -> Data:
    return {name: _spend(spends[name]) for name in sorted(spends)}


def _wastes(spends: Mapping[str, Spend]) -> Data:
    return {name: {"tokens": spend.tokens, "cost": round(spend.cost, 10)} for name, spend in spends.items()}


def _mark(mark: Mark) -> Data:
    return {"call": mark.call, "action": mark.action, "rule": mark.rule}


def _marks(marks: Iterable[Mark]) -> list[Data]:
    return list(map(_mark, marks))


def _counts(counts: Counter[Action]) -> Data:
    return {action: counts[action] for action in ACTIONS}


def _explained(run: Run, words: Words) -> Data:
    shown = told_apart(run.rows)
    return {
        "calls": [
            {
                "call": row.number,
                "tool": row.tool,
                "arguments": shown[row.arguments],
                "result": row.result,
                "grade": row.graded.grade if row.graded else None,
                "reason": words.grade_of(row)[1],
                "wasted": bool(row.wasted_on),
                "after_stop": row.after_stop,
            }
            for row in run.rows
        ],
        "verdicts": [{**_mark(mark), "real": mark.real, "reason": words.reason(mark)} for mark in run.marks],
    }


def _comparison(comparison: Comparison) -> Data:
    runs = [
        vars(change) | {"before": _outcome(change.before), "after": _outcome(change.after)}
        for change in comparison.changes
    ]
    return {
        "changed": len(runs),
        "before": _outcome(comparison.before),
        "after": _outcome(comparison.after),
        "runs": runs,
    }


def _outcome(outcome: Outcome) -> Data:
    return {
        **_counts(outcome.actions),
        "saved_cost": round(outcome.spend.cost_after_stop, 10),
        "saved_tokens": outcome.spend.tokens_after_stop,
        "first": outcome.first and _mark(outcome.first),
    }
