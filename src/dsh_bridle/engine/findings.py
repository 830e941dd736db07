"""What a rule reports, and the words that the model and the user get for it."""

from dataclasses import dataclass

from .verdicts import Action, Verdict

_WRAP_UP = (
    "This is your last step, and tools are now denied. "
    "Tell the user what is done, what is not, and what you would need in order to go on."
)
_GO_ON = "Send a message to continue."
_LOOP_HINT = "If the repetition is intended, `/bridle off` pauses the loop rules for this conversation."


@dataclass(frozen=True, slots=True)
class Finding:
    action: Action
    rule: str
    reason: str
    advice: str = ""

    @property
    def is_loop_rule(self) -> bool:
        """The other rules are named after their config keys."""
        return self.rule.islower()


def verdict_of(finding: Finding, deny_message: str = "", *, held: bool = False) -> Verdict:
    tag, reason = f"[dsh-bridle: {finding.rule}]", finding.reason
    match finding.action:
        case "warn":
            message = f"{tag} {reason} {finding.advice}"
        case "deny":
            message = deny_message or f"{tag} This call was denied. {reason} {finding.advice or _WRAP_UP}"
        case "wrap_up":
            message = f"{tag} {reason} {_WRAP_UP}"
        case "stop":
            hint = _LOOP_HINT if finding.is_loop_rule else f"To allow more, change `{finding.rule}`."
            message = f"{tag} dsh-bridle stopped this turn. {reason} {_GO_ON} {hint}"
    return Verdict(finding.action, finding.rule, message, reason, held)
