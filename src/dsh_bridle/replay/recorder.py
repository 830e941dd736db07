"""Puts a tree of logs through one engine, and records what it would have done in each."""

from ..dsh.logs.items import Action, Closed, Enforced, Item, Opened, Title
from ..engine import Engine
from ..engine.config import Config
from ..engine.events import Call, ChildStarted, Event, Result, Step, StreamText, Usage, UserMessage
from ..engine.observe.exits import exit_code_of
from ..engine.verdicts import Verdict
from .runs import CallRow, Intervention, Note, Run
from .steps import OpenStep
from .timeline import Timeline, preview, row_of


class TreeReplay:
    def __init__(self, config: Config) -> None:
        self._engine = Engine(config)
        self._recorders: dict[str, _Recorder] = {}

    def feed(self, item: Item) -> Run | None:
        """Returns a run when `item` is its last."""
        if isinstance(item, Opened):
            self._recorders[item.agent] = _Recorder(item, self._engine)
            return None
        if isinstance(item, Closed):
            return self._recorders.pop(item.agent).finish()
        recorder = self._recorders[item.agent]
        if isinstance(item, Title):
            recorder.run.title = preview(item.text)
        elif isinstance(item, Enforced):
            recorder.enforced(item)
        elif isinstance(item, ChildStarted):
            recorder.prevented_by = self._recorders[item.parent].child_started(item)
        else:
            recorder.event(item)
        return None


class _Recorder:
    def __init__(self, log: Opened, engine: Engine) -> None:
        self.run = Run(log, last_time=log.time)
        self.prevented_by: str | None = None  # The rule that would have kept this subagent from starting.
        self._engine = engine
        self._timeline = Timeline()
        self._step = OpenStep(log.time)
        self._open_calls: dict[str, CallRow] = {}
        self._programs: set[str] = set()
        self._turn_start = 0
        self._really_stopped = False

    def event(self, event: Event) -> None:
        verdict = self._engine.handle(event)
        self.run.last_time = event.time or self.run.last_time
        row = None
        if isinstance(event, Call):
            row = self._call(event)
        elif isinstance(event, Result):
            row = self._result(event)
        elif isinstance(event, Usage):
            if self._step.tokens:  # A compaction's request, which is no part of the step before it.
                self._next_step(self._step.stopped_by)
            self._step.tokens += event.input_tokens + event.cache_tokens + event.output_tokens
        elif isinstance(event, Step):
            self._next_step((verdict.rule if verdict and verdict.action == "stop" else None) or self.prevented_by)
        elif isinstance(event, UserMessage):
            self._next_step(None)
            self._timeline.end_turn()
            self._turn_start, self._really_stopped, self.prevented_by = self.run.calls, False, None
        if verdict:
            self._verdict(verdict, event, row)

    def child_started(self, event: ChildStarted) -> str | None:
        """Returns the rule that would have prevented it, if any."""
        call = next(reversed(self._open_calls.values()), None)
        if verdict := self._engine.handle(event):
            self._verdict(verdict, event, call)
            return verdict.rule
        return self._step.stopped_by or (call.denial.rule if call and call.denial else None)

    def enforced(self, mark: Enforced) -> None:
        if mark.action == "stop" and self._really_stopped:  # One stop leaves a mark at each turn that it holds.
            return
        self._really_stopped |= mark.action == "stop"
        row = None if mark.call_id is None else self._open_calls.get(mark.call_id)
        note = Note(mark.action, preview(mark.rule), real=True, reason=preview(mark.reason))
        if row:
            row.denial = note
        self._record(self.run.enforced, note, row)

    def finish(self) -> Run:
        self._next_step(None)
        self._timeline.end_turn()
        self.run.loops = self._timeline.loops
        return self.run

    def _call(self, call: Call) -> CallRow:
        row = self._open_calls[call.id] = row_of(call, self.run.calls)
        row.after_stop = bool(self._step.stopped_by)
        if call.parent and (program := self._open_calls.get(call.parent)):
            self._programs.add(call.parent)
            row.denial = program.denial
        self.run.calls += 1
        self._timeline.add_call(row)
        return row

    def _result(self, result: Result) -> CallRow | None:
        row = self._open_calls.pop(result.id, None)
        if row:
            row.result, row.failed = preview(result.text), result.is_error or bool(exit_code_of(result))
            if result.id not in self._programs:  # A program is judged by the calls that it makes.
                self._step.count_call(row.tool, row.denial)
        return row

    def _next_step(self, stopped_by: str | None) -> None:
        self._timeline.add_waste(self._step.book(self.run.ledger))
        self._step = OpenStep(self.run.last_time, stopped_by)
        self._open_calls.clear()
        self._programs.clear()

    def _verdict(self, verdict: Verdict, event: Event, row: CallRow | None) -> None:
        action: Action = "stop" if verdict.action == "wrap_up" else verdict.action
        note = Note(action, verdict.rule, real=False, reason=verdict.reason)
        if row and isinstance(event, Call | ChildStarted) and action != "warn":
            row.denial = note
        if verdict.held:
            return
        if isinstance(event, StreamText):
            self._step.cut_by = verdict.rule
        self._record(self.run.interventions, note, None if action == "stop" else row)

    def _record(self, interventions: list[Intervention], note: Note, row: CallRow | None) -> None:
        call = row.number if row else self.run.calls - 1
        interventions.append(Intervention(call, note.action, note.rule))
        first = max(self._turn_start, self.run.calls - self._engine.idle_calls(self.run.log.agent))
        self._timeline.add_note(note, min(first, call) if row else first, call)
