"""The engine's process with a home, where the order of events has to be exact."""

import json
from contextlib import ExitStack

import pytest

from dsh_bridle.dsh.serve import Session
from kit.conversations import PRICES
from kit.host import wait_for
from kit.inbox import listening


class Client:
    def __init__(self, home, config):
        self.lines, self.number = [], 0
        self.session = Session(self.lines.append)
        self.tell({"type": "Hello", "home": str(home), "config": config})

    def tell(self, *requests):
        """No other thread gets in between these. Gives the last one's answer."""
        with self.session.lock:
            for request in requests:
                self.number += 1
                self.lines.append(self.session.answer(json.dumps([self.number, request]).encode()))
        return wait_for(self._answers)[0]

    def _answers(self):
        lines = map(json.loads, list(self.lines))
        return [answer for number, answer, *_ in lines if number == self.number and answer != "later"]


@pytest.fixture
def start(tmp_path):
    def start(**config):
        client = Client(tmp_path, config)
        stack.callback(client.session.close)
        client.tell({"type": "Open"})
        return client

    with ExitStack() as stack:
        yield start


def test_a_subagent_that_ends_before_its_price_is_known_counts_for_its_conversation(start):
    client = start()
    client.tell(
        {"type": "ChildStarted", "agent": "child", "parent": "main"},
        {"type": "Usage", "agent": "child", "model": "home-made", "input_tokens": 10**6},
        {"type": "AgentEnded", "agent": "child"},
    )
    assert [budget["used"] for budget in client.tell({"type": "Status"})["budgets"][:3]] == [3, 3, 3]


def test_hosts_with_different_limits_warn_once_for_each(start):
    with listening() as inbox:
        clients = [start(prices=PRICES, maxCostPerDay=limit, notify=[inbox.url]) for limit in (100, 101)]
        for client, tokens in zip(clients * 2, (80_000, 1, 1, 1), strict=True):
            client.tell({"type": "Usage", "input_tokens": tokens}, {"type": "Status"})
            client.tell({"type": "Status"})
        for client in clients:
            client.session.close()
    assert len(inbox.messages) == 2
