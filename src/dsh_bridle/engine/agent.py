"""Takes one agent's events through its budget and its loop rules, and their findings up the ladder."""

from dataclasses import replace

from . import events
from .budgets import Budget, TreeSpend
from .config import Config
from .escalation import Escalation
from .findings import RULES, Finding, Limit, LoopRule, gravest, verdict_of
from .messages import Ladder, Spent, quoted
from .observe.attempt import Attempt
from .tools import ToolBook
from .tree import Tree
from .verdicts import Action, Verdict
from .watch import Watch


class Agent:
    def __init__(self, config: Config, tools: ToolBook, parent: "Agent | None") -> None:
        self.tree: Tree = parent.tree if parent else Tree()
        self._config, self._tools, self._is_top = config, tools, parent is None
        self._start_afresh()

    def handle(self, event: events.Event) -> Verdict | None:
        if self._generation != self.tree.generation:
            self._start_afresh()
        elif self._leave != (self.tree.paused, len(self.tree.allowed)):
            self._forget_loops()
        self.watch.memory.clock.tick(event.time)
        match event:
            case events.Call():
                return self._call(event)
            case events.Result():
                return self._result(event)
            case events.Step():
                return self._step()
            case events.StreamText():
                return None if self._escalation.halt else self._decide(self.watch.on_text(event))
            case events.Usage():
                self._budget.latest_tokens = event.input_tokens + event.cache_tokens + event.output_tokens
                self.tree.spend.tokens += self._budget.latest_tokens
            case events.Retry():
                self.watch.on_retry()
                return self._decide(self._escalation.on_retry())
            case events.UserMessage():
                if self._is_top:
                    self.tree.spend = TreeSpend()
                    self.tree.generation += 1
                self._start_afresh()
            case events.AutoTurn():
                self.watch.on_turn(event)
            case events.Report():
                self.watch.on_report(event)
            case events.Compaction():
                self.watch.memory.add_compaction()
            case events.Pause():
                self.tree.paused = event.paused
            case events.Allow():
                self.tree.allowed.update(event.keys)
                self._forget_loops()
            case events.Restore():
                self._restore(event)
        return None

    def admit_child(self, child: str) -> Verdict | None:
        if child not in self.tree.spend.counted:
            self.tree.team.work += 1
        return self._decide(self._budget.admit_child(self.tree.spend, child))

    def _start_afresh(self) -> None:
        self._generation = self.tree.generation
        self._budget = Budget(self._config)
        self._escalation = Escalation()
        self._forget_loops()

    def _forget_loops(self) -> None:
        self._leave = self.tree.paused, len(self.tree.allowed)
        self.watch = Watch(self._config, self._tools, self.tree)
        self._escalation.lift_loop_stop()

    def _restore(self, event: events.Restore) -> None:
        self._budget.steps, self._budget.calls = event.steps, event.calls
        self.tree.spend.tokens, self.tree.spend.subagents = event.tokens, event.subagents
        halt = event.halt
        self._escalation.halt = halt and Finding("stop", RULES[halt[0]], Ladder.RESTORED, {"reason": halt[1]})

    def _step(self) -> Verdict | None:
        if held := self._held("stop"):
            return held
        finding = gravest(self._budget.check_step(self.tree.spend), self._escalation.on_step(), self.watch.on_step())
        finding = finding or self._budget.warning(self.tree.spend)
        self._budget.steps += 1
        return self._decide(finding)

    def _call(self, call: events.Call) -> Verdict | None:
        if held := self._held("deny"):
            return held
        attempt = self.watch.attempt_of(call)
        finding = _listed(attempt) or self._budget.check_call() or self.watch.on_call(attempt)
        self.watch.open(attempt, finding)
        self._budget.calls += not attempt.denied
        verdict = self._decide(finding, in_program=bool(call.parent))
        if attempt.denied and call.parent:
            self._escalation.on_blocked_in_program()
        return verdict

    def _result(self, result: events.Result) -> Verdict | None:
        attempt = self.watch.close(result)
        if attempt is None or self._escalation.halt:
            return None
        if result.blocked:
            if attempt.hold:  # The caller did not wait, so the poll was denied after all.
                self._budget.calls -= 1
                if attempt.call.parent:
                    self._escalation.on_blocked_in_program()
            return None
        finding, advanced = self.watch.on_result(attempt, result)
        # A denial by the deny list or a cap stands, whatever a replay shows that the call would have given.
        if advanced and not (attempt.denied and self._escalation.by_setting):
            self._escalation.on_progress()
        return self._decide(finding)

    def _held(self, action: Action) -> Verdict | None:
        halt = self._escalation.halt
        return verdict_of(replace(halt, action=action, retry_after=None), self._config, held=True) if halt else None

    def _decide(self, finding: Finding | None, *, in_program: bool = False) -> Verdict | None:
        if finding is None:
            return None
        finding = self._escalation.decide(finding, in_program=in_program)
        if finding is self._escalation.halt and isinstance(finding.rule, LoopRule):
            finding = self._escalation.halt = self.watch.with_calls(finding)
        return verdict_of(finding, self._config)


def _listed(attempt: Attempt) -> Finding | None:
    if not attempt.rules.denied:
        return None
    return Finding("deny", Limit.DENY_LIST, Spent.LISTED, {"tool": quoted(attempt.tool)})
