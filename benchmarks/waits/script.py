"""What the person asks, what the scripted model answers, and what agents saw meanwhile."""

import difflib
import json
import re
import time
from collections.abc import Iterable
from pathlib import Path

from dsh_bridle.dsh.scripted.model import Request
from dsh_bridle.dsh.scripted.wire import Reply, call

SERVER = "records"
TOPICS = ("billing", "shipping", "refunds", "payroll", "stock", "taxes", "leases", "audits", "travel", "permits")
PROMPTS = {
    "nativeStep": "Look up every topic.",
    "ptcStep": "Write a program for each topic.",
    "subagent": "Delegate the greeting.",
}
GREETING = "Say hello."

_CHILD_PROMPT = "Greet the team."
_CHILD_SECONDS = 0.5
_PTC_STEPS = 4
_CHANGING = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|call_[0-9a-f]{16}|127\.0\.0\.1:\d+|\d{4}-\d\d-\d\dT[\d:.]+"
)


def write_notes(work: Path) -> None:
    work.mkdir(parents=True)
    for topic in TOPICS:
        (work / f"{topic}.txt").write_text(f"Notes on {topic}.\n", encoding="utf-8")


def answer(request: Request) -> Reply:
    said = request.transcript
    step = sum(message["role"] == "assistant" for message in request.body["messages"])
    if PROMPTS["nativeStep"] in said and step < len(TOPICS):
        name, arguments = _lookup(request, step)
        return call(name, **arguments)
    if PROMPTS["ptcStep"] in said and step < _PTC_STEPS:
        name, arguments = _lookup(request, step)
        return call("run_code", code=f"return await tools.{name}({json.dumps(arguments)})", description="Look it up")
    if PROMPTS["subagent"] in said:
        if step == 0:
            return call("subagent", description="Greet", prompt=_CHILD_PROMPT)
    elif _CHILD_PROMPT in said:
        time.sleep(_CHILD_SECONDS)  # The parent's turn ends first.
    return Reply(text="Done.")


def _lookup(request: Request, step: int) -> tuple[str, dict[str, str]]:
    """A tool of the server, unless a plugin hides those."""
    name = f"mcp__{SERVER}__find_0"
    if name in json.dumps([request.body.get("tools"), request.body.get("system")]):
        return name, {"query": TOPICS[step]}
    return "read", {"file_path": f"{TOPICS[step]}.txt"}


def failed_call(requests: Iterable[Request]) -> str | None:
    """A call that fails is quicker than one that runs."""
    blocks = (block for request in requests for message in request.body["messages"] for block in message["content"])
    return next(
        (f"a call failed: {block}" for block in blocks if isinstance(block, dict) and block.get("is_error")), None
    )


def seen_in(requests: Iterable[Request], folder: Path) -> list[str]:
    """Each request's prompt, tools and messages, less the ids, ports, times and folder of any one host."""
    parts = ([request.body.get(key) for key in ("system", "tools", "messages")] for request in requests)
    texts = (json.dumps(part, indent=1).replace(folder.name, "FOLDER") for part in parts)
    return sorted(_CHANGING.sub("*", text) for text in texts)


def first_difference(expected: list[str], found: list[str]) -> str:
    before, after = ("\n".join(seen).splitlines() for seen in (expected, found))
    lines = difflib.unified_diff(before, after, n=2, lineterm="")
    return "\n".join(line[:300] for line in list(lines)[2:22])
