from msgspec import Struct, field

from .budgets import Purse, Total, TurnSpend
from .events import Totals
from .money import Currency, exchanged
from .observe.team import Team


class Tree(Struct, eq=False):
    """What an agent and all of its subagents share."""

    top: str
    purse: Purse
    team: Team = field(default_factory=Team)
    paused: bool = False
    allowed: set[str] = field(default_factory=set)
    """The keys of calls that the user has exempted."""
    generation: int = 0
    """Goes up when the top agent starts a new turn of the budgets. Each agent then starts afresh."""

    def totals(self, currency: Currency) -> Totals:
        turn, session = self.purse.turn, self.purse.session
        of_turn = turn.started, turn.tokens, turn.subagents, turn.seconds, turn.cost
        return Totals(*of_turn, currency, session.cost, session.grants, self.paused, tuple(self.allowed))

    def restore(self, totals: Totals, currency: Currency) -> None:
        turn_cost = exchanged(totals.turn_cost, totals.currency, currency)
        self.purse.turn = TurnSpend(totals.started, totals.tokens, totals.subagents, turn_cost, totals.seconds)
        self.purse.session = Total(exchanged(totals.session_cost, totals.currency, currency), totals.grants)
        self.paused, self.allowed = totals.paused, set(totals.allowed)
