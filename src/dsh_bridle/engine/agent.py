"""Takes one agent's events through its budget, its ledger and its detectors."""

from collections.abc import Callable

from . import events
from .attempt import Attempt, attempt_of
from .budgets import Budget, TreeSpend
from .config import Config
from .detectors import Detector, detectors_for
from .escalation import Escalation
from .findings import Finding
from .ledger import Grade, Ledger
from .text import quoted
from .tools import ToolBook
from .tree import Tree
from .verdicts import Verdict

_SEVERITY = {"warn": 0, "deny": 1, "wrap_up": 2, "stop": 3}
_LONGEST_NAME = 1024


class Agent:
    def __init__(self, config: Config, tools: ToolBook, parent: "Agent | None") -> None:
        self.tree: Tree = parent.tree if parent else Tree()
        self._config, self._tools, self._is_top = config, tools, parent is None
        self._latest_time: float | None = None
        self._start_afresh()

    def handle(self, event: events.Event) -> Verdict | None:
        if self._generation != self.tree.generation:
            self._start_afresh()
        elif self._paused != self.tree.paused:
            self._forget_loops()
        gap = 0 if event.time is None or self._latest_time is None else event.time - self._latest_time
        self._latest_time = event.time
        match event:
            case events.Call():
                return self._call(event, gap)
            case events.Result():
                return self._result(event)
            case events.Step():
                return self._step()
            case events.StreamText():
                return self._decide(self._ask(lambda detector: detector.on_text(event)))
            case events.Usage():
                self._budget.latest_tokens = event.input_tokens + event.cache_tokens + event.output_tokens
                self.tree.spend.tokens += self._budget.latest_tokens
            case events.UserMessage():
                if self._is_top:
                    self.tree.spend = TreeSpend()
                    self.tree.generation += 1
                self._start_afresh()
            case events.AutoTurn() | events.Report():
                self.ledger.clock.add(gap)
                if isinstance(event, events.Report):
                    self.ledger.add_report(event.text)
                self._ask(lambda detector: detector.on_message(event))
            case events.Compaction():
                self.ledger.add_compaction()
            case events.Pause():
                self.tree.paused = event.paused
            case events.Restore():
                self._restore(event)
        return None

    def admit_child(self, child: str) -> Verdict | None:
        return self._decide(self._budget.admit_child(self.tree.spend, child))

    def _start_afresh(self) -> None:
        self._generation = self.tree.generation
        self._budget = Budget(self._config)
        self._escalation = Escalation(self._config.deny_message)
        self._forget_loops()

    def _forget_loops(self) -> None:
        self._paused = self.tree.paused
        self.ledger = Ledger()
        self._detectors = [] if self._paused else detectors_for(self._config, self.ledger, self.tree)
        self._escalation.on_progress()
        if self._paused and self._escalation.halt and self._escalation.halt.is_loop_rule:
            self._escalation.halt = None

    def _restore(self, event: events.Restore) -> None:
        self._budget.steps, self._budget.calls = event.steps, event.calls
        self.tree.spend.tokens, self.tree.spend.subagents = event.tokens, event.subagents
        self._escalation.halt = event.halt and Finding("stop", *event.halt)

    def _step(self) -> Verdict | None:
        if held := self._escalation.hold_step():
            return held
        self.ledger.next_step()
        finding = _gravest(
            self._budget.check_step(self.tree.spend),
            self._escalation.on_step(),
            self._ask(lambda detector: detector.on_step()),
        )
        finding = finding or self._budget.warning(self.tree.spend)
        self._budget.steps += 1
        return self._decide(finding)

    def _call(self, call: events.Call, gap: float) -> Verdict | None:
        if held := self._escalation.hold_call():
            return held
        if len(call.tool) > _LONGEST_NAME:
            call = events.Call(call.id, call.tool[:_LONGEST_NAME], call.arguments, call.parent, time=call.time)
        attempt = attempt_of(call, self._tools.rules_of(call.tool))
        program = self.ledger.open_calls.get(call.parent) if call.parent else None
        if program:
            if program.made_calls and len(self.ledger.open_calls) == 1:
                self.ledger.clock.add_pause_in_program(gap)
            program.made_calls = True
        finding = _listed(attempt) or self._budget.check_call() or self._ask(lambda detector: detector.on_call(attempt))
        self.ledger.open_calls.put(call.id, attempt)
        if finding is None:
            self._budget.calls += 1
            return None
        attempt.denied = True
        if program:
            program.had_denial = True
        return self._escalation.decide(finding, in_program=program is not None)

    def _result(self, result: events.Result) -> Verdict | None:
        attempt = self.ledger.open_calls.pop(result.id, None)
        if attempt is None or result.blocked or self._escalation.halt:
            return None
        outcome = self.ledger.add_result(attempt, result)
        # A denial by the deny list or a cap stands, whatever a replay shows that the call would have given.
        if outcome.grade in (Grade.PROGRESS, Grade.COUNTER) and not (attempt.denied and self._escalation.by_setting):
            self._escalation.on_progress()
        return self._decide(self._ask(lambda detector: detector.on_outcome(outcome)))

    def _ask(self, question: Callable[[Detector], Finding | None]) -> Finding | None:
        if self._escalation.halt:
            return None
        finding = None
        for detector in self._detectors:
            try:
                if found := question(detector):
                    finding = _gravest(finding, found)
            except Exception as error:
                error.add_note(f"Raised by the `{detector.name}` detector.")
                raise
        return finding

    def _decide(self, finding: Finding | None) -> Verdict | None:
        return self._escalation.decide(finding) if finding else None


def _listed(attempt: Attempt) -> Finding | None:
    if not attempt.rules.denied:
        return None
    reason = f"The user has put {quoted(attempt.tool)} on the deny list."
    return Finding("deny", "denyTools", reason, "Go on without it, or tell the user that you need it.")


def _gravest(*findings: Finding | None) -> Finding | None:
    return max(filter(None, findings), key=lambda finding: _SEVERITY[finding.action], default=None)
