"""The replay's outcome for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from ..terminal import printable
from .previews import told_apart
from .runs import Episode, Run
from .spend import Spend
from .summary import Comparison, Review, Summary
from .timeline import commonest_call
from .turns import HEADROOM
from .words import Words, decimal, minute, name, share, short, when

STYLES = {"pace": "cyan", "warn": "yellow", "deny": "red", "stop": "bold red"}

_COLUMNS = (-10, 9, 9, 6, -10)  # A negative width aligns to the left.
_BREAKDOWN_COLUMNS = (9, 9, 6, 11)
_LABEL_WIDTH = -18
_DAYS, _LARGEST = 7, 5


def lines(review: Review, width: int) -> Iterator[Text]:
    summary, words = review.summary, review.words
    if not summary.runs:
        return
    yield from _table(summary, words, width)
    if summary.ledger.total.tokens or summary.ledger.total.cost:
        days = {day: spend for day, spend in summary.ledger.by_day.items() if day}
        yield from _breakdown("day", dict(sorted(days.items(), reverse=True)), _DAYS, words)
        yield from _breakdown("project", _dearest(summary.by_project), _LARGEST, words)
        yield from _breakdown("model", _dearest(summary.ledger.by_model), _LARGEST, words)
    yield from _totals(review)
    if review.budgets:
        yield Text()
        yield Text(words("budgets"), "bold")
        yield Text(printable(budget_advice(review)), "dim")
        yield from map(Text, budget_lines(review))
    if review.comparison:
        yield from _changes(review.comparison, words)


def budget_advice(review: Review) -> str:
    words, where = review.words, "paste_keys" if review.trial.has_entry else "paste_entry"
    return words("budgets_how", headroom=HEADROOM) + words("space") + words(where, file=review.trial.patch)


def budget_lines(review: Review) -> Iterator[str]:
    """As they are written in a patch. A second entry would replace the whole of one that is there."""
    if not review.trial.has_entry:
        yield from ("- id: bridle-governor", "  config:")
    yield from (f"    {key}: {value}" for key, value in review.trial.unit.items())
    for each in review.budgets:
        effect = review.words.budget_effect(each.ended, each.ended_healthy, each.turns)
        yield f"    {each.key}: {decimal(each.amount)}  # {review.words.currency}; {effect}"


def scope(review: Review) -> str:
    """What was counted, and how."""
    words, ledger = review.words, review.summary.ledger
    runs, calls = words.count("runs", review.summary.runs), words.count("calls", ledger.calls)
    sentences = [
        words("counted", runs=runs, calls=calls, tokens=short(ledger.total.tokens)),
        words.count("copies", review.summary.copies) if review.summary.copies else "",
        "" if review.since is None else words("since", time=minute(review.since)),
        review.filters and words("filtered", filters=review.filters),
        words("replayed_with", settings=review.trial.description),
    ]
    return words("space").join(filter(None, sentences))


def totals(review: Review) -> list[tuple[str, str, str]]:
    """The key of each main figure, the money, and a detail."""
    words, total = review.words, review.summary.ledger.total
    runs, part = words.count("runs", review.summary.wasteful), share(total.wasted_tokens, total.tokens)
    figures = (
        ("spent", total.cost, words("tokens_detail", tokens=short(total.tokens))),
        ("cache_saved", total.cache_saved, words("cache_detail", share=share(total.cache_share))),
        ("wasted", total.wasted_cost, words("waste_detail", tokens=short(total.wasted_tokens), share=part, runs=runs)),
        ("stops_save", total.cost_after_stop, words("saving_detail", tokens=short(total.tokens_after_stop))),
    )
    return [(key, words.money(amount), detail) for key, amount, detail in figures]


def without_verdicts(review: Review) -> str:
    """What to say if no verdict falls within what is counted. That alone is no all-clear."""
    summary = review.summary
    if summary.ledger.total.is_affected:
        return review.words("verdict_elsewhere")
    if summary.blank == summary.runs:
        return review.words("nothing_to_judge")
    return review.words("left_alone_partial" if review.problems.count else "left_alone")


def unpriced(review: Review) -> str:
    names = [review.words.label("model", model) for model in review.unpriced[:_LARGEST]]
    rest = len(review.unpriced) - len(names)
    return review.words("unpriced", models=", ".join([*names, *([review.words.count("others", rest)] if rest else [])]))


def _cells(texts: Sequence[str], widths: Sequence[int]) -> str:
    """Chinese characters are two columns wide."""
    padded = [
        (text, " " * (abs(width) - cell_len(text)), width < 0) for text, width in zip(texts, widths, strict=False)
    ]
    return "".join(f"{text}{pad}  " if left else f"{pad}{text}  " for text, pad, left in padded)


def _dearest(spends: Mapping[str, Spend]) -> dict[str, Spend]:
    return dict(sorted(spends.items(), key=lambda item: -item[1].cost))


def _table(summary: Summary, words: Words, width: int) -> Iterator[Text]:
    if summary.listed:
        heading = [words(key) for key in ("date", "cost", "wasted", "tokens", "governor")]
        yield Text(_cells(heading, _COLUMNS) + words("run"), "bold")
        for family in summary.listed:
            for run, depth in family.members:
                yield from _rows(run, depth, words, width)
        if more := summary.listable - len(summary.listed):
            yield Text(words("more_runs", n=f"{more:,}"), "dim")
        yield Text()


def _rows(run: Run, depth: int, words: Words, width: int) -> Iterator[Text]:
    total, episode = run.window.total, run.worst
    figures = [when(run.last_time), words.money(total.cost), words.money(total.wasted_cost), short(total.tokens)]
    verb, style = (words.verb(episode.worst), STYLES[episode.worst.action]) if episode else ("-", "")
    row = Text(_cells(figures, _COLUMNS)).append(_cells([verb], _COLUMNS[-1:]), style)
    row.append("  " * min(depth, _LARGEST) + printable(name(run.log.id)))
    label = f"({words('subagent')}) {run.title}".strip() if run.log.subagent else run.title
    fits = row.cell_len + 2 + cell_len(label) <= width
    yield row.append(f"  {printable(label)}", "dim") if label and fits else row
    if label and not fits:
        yield Text(f"{'':<12}{printable(label)}")
    if episode:
        line = Text(f"{'':<12}{printable(_pointer(episode, words))}", "dim")
        line.truncate(width, overflow="ellipsis")
        yield line
    elif total.is_affected:
        yield Text(f"{'':<12}{words('after_verdict')}", "dim")


def _pointer(episode: Episode, words: Words) -> str:
    call = commonest_call(episode)
    what = f"{call.tool} {told_apart(episode.rows)[call.arguments]}" if call else words.reason(episode.worst)
    return words("pointer", place=words.place(episode), rule=episode.worst.rule, what=what)


def _breakdown(kind: str, spends: Mapping[Any, Spend], most: int, words: Words) -> Iterator[Text]:
    if spends:
        heading = [words(key) for key in ("cost", "wasted", "tokens", "cache_saved")]
        yield Text(_cells(heading, _BREAKDOWN_COLUMNS) + words(kind), "bold")
        for key, spend in list(spends.items())[:most]:
            figures = [
                words.money(spend.cost),
                words.money(spend.wasted_cost),
                short(spend.tokens),
                share(spend.cache_share),
            ]
            yield Text(_cells(figures, _BREAKDOWN_COLUMNS) + printable(words.label(kind, key)))
        if len(spends) > most:
            yield Text(words("more_rows", n=f"{len(spends) - most:,}"), "dim")
        yield Text()


def _totals(review: Review) -> Iterator[Text]:
    summary, words, total = review.summary, review.words, review.summary.ledger.total

    def line(key: str, text: str) -> Text:
        return Text(_cells([words(key) + words("colon")], [_LABEL_WIDTH]) + text)

    yield Text(printable(scope(review)), "bold")
    if total.tokens or total.cost:
        for key, amount, detail in totals(review)[: None if summary.flagged or total.is_affected else 2]:
            yield line(key, amount + words("comma") + detail)
    else:
        yield Text(words("headline_no_tokens"))
    if summary.flagged:
        yield line("really_done", words.actions(summary.enforced))
        yield line("estimated", words.actions(summary.estimated))
    else:
        yield Text(without_verdicts(review))
    if review.unpriced:
        yield Text(printable(unpriced(review)), "yellow")


def _changes(comparison: Comparison, words: Words) -> Iterator[Text]:
    changes, before, after = comparison.changes, comparison.before, comparison.after
    yield Text()
    yield Text(words.change(len(changes)) + words("colon" if changes else "full_stop"), "bold")
    if not changes:
        return
    yield Text(f"  {words('all_runs')}: {words.actions(before.actions)} -> {words.actions(after.actions)}")
    saved = [words.money(each.spend.cost_after_stop) for each in (before, after)]
    yield Text(f"  {words('stops_save')}: {' -> '.join(saved)}")
    for change in changes:
        label = f"{change.title} ({name(change.id)})" if change.title else name(change.id)
        was, now = (words.outcome(each.actions, each.first) for each in (change.before, change.after))
        yield Text(f"  {printable(label)}: {was} -> {now}")
