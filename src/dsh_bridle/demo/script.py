"""What the demo's model says."""

import json
from dataclasses import replace

from ..dsh.scripted.model import Request
from ..dsh.scripted.wire import Reply, call

LOOP_PROMPT = "Find out why the tests fail."
HEALTHY_PROMPT = "Fix every failing module."
MODULES = ("parser", "lexer", "printer", "cache", "server", "client")

LOOP_STEPS = 30
"""Where the looping model gives up, so that the demo ends."""

CHARACTERS_PER_TOKEN = 4

_HEALTHY_WORK = [
    call("run_tests"),
    *(reply for module in MODULES for reply in (call("edit_module", module=module), call("run_tests"))),
]
_LOOP_WORK = [call("run_tests")] * (LOOP_STEPS - 1)


def answer(request: Request) -> Reply:
    """The next step of the task in the request, billed by size. It heeds no warning and no denial."""
    work = _LOOP_WORK if LOOP_PROMPT in request.transcript else _HEALTHY_WORK
    step = sum(message["role"] == "assistant" for message in request.body["messages"])
    reply = work[step] if step < len(work) else Reply(text="That is all.")
    said = [reply.text, *([made.name, made.arguments] for made in reply.calls)]
    return replace(reply, input_tokens=_tokens(request.body), output_tokens=_tokens(said))


def _tokens(value: object) -> int:
    return len(json.dumps(value)) // CHARACTERS_PER_TOKEN
