"""The ladder: warn, deny, wrap up, stop."""

from dataclasses import replace

from .findings import Finding, verdict_of
from .verdicts import Verdict

DENIED_STEPS = 3
DENIALS_IN_A_PROGRAM = 100


class Escalation:
    def __init__(self, deny_message: str) -> None:
        self.halt: Finding | None = None
        self._deny_message = deny_message
        self._denial: Finding | None = None
        self._denied_steps = 0
        self._denied_in_program = 0

    @property
    def by_setting(self) -> bool:
        """Whether the latest denial came from the deny list or a cap."""
        return self._denial is not None and not self._denial.is_loop_rule

    def on_progress(self) -> None:
        self._denial, self._denied_steps, self._denied_in_program = None, 0, 0

    def on_step(self) -> Finding | None:
        """Asks for a wrap-up when denials have not led to progress."""
        denial, self._denial, self._denied_in_program = self._denial, None, 0
        if denial is None:
            return None
        self._denied_steps += 1
        if self._denied_steps < DENIED_STEPS:
            return None
        return Finding("wrap_up", denial.rule, f"{denial.reason} Calls were denied in {DENIED_STEPS} steps.")

    def hold_step(self) -> Verdict | None:
        return verdict_of(replace(self.halt, action="stop"), held=True) if self.halt else None

    def hold_call(self) -> Verdict | None:
        return verdict_of(replace(self.halt, action="deny"), self._deny_message, held=True) if self.halt else None

    def decide(self, finding: Finding, *, in_program: bool = False) -> Verdict:
        if finding.action == "deny":
            self._denial = finding
            self._denied_in_program += in_program
            if self._denied_in_program >= DENIALS_IN_A_PROGRAM:  # It catches the denials, so no step will come.
                reason = f"{finding.reason} A program went on after {DENIALS_IN_A_PROGRAM} denials."
                finding = Finding("stop", finding.rule, reason)
        if finding.action in ("wrap_up", "stop"):
            self.halt = finding
        return verdict_of(finding, self._deny_message)
