"""A live run under `mode: observe` and the replay of its log give the same verdicts."""

import json
import re
from collections import Counter, defaultdict

import pytest

from dsh_bridle.dsh.scripted.wire import Reply, ToolCall, call
from kit.conversations import send
from kit.host import governor_row, wait_for
from kit.scripts import program

DONE = Reply(text="done")
STEP_TOKENS = 1050
LOOK = call("look")

ALL_IDLE = """async () => {
  const idle = () => ctx.agents.list().every((agent) => agent.status === 'idle');
  for (let quiet = 0; quiet < 5; quiet = idle() ? quiet + 1 : 0) await new Promise((go) => setTimeout(go, 20));
}"""
FOLLOW_UP = """(id) => ctx.agents.get(id).followup({
  id: crypto.randomUUID(), role: 'user', content: [{type: 'text', text: 'Go on.'}], source: {kind: 'continuer'},
})"""


class Observed:
    """A host that plays parts. An agent's part is named by the last `<<name>>` that it was told."""

    def __init__(self, host, config):
        self.host, self.config, self.parts = host, config, {}
        host.model.play(self._reply)
        host.mock_tool("look")
        host.mock_tool("peek", "(args) => `saw ${args.at}`", concurrent=True)
        host.mock_tool("fail", "() => { throw new Error('no such table'); }", concurrent=True)

    def _reply(self, request):
        told = json.dumps([message for message in request.body["messages"] if message["role"] == "user"])
        return next(self.parts[re.findall(r"<<(\w+)>>", told)[-1]], DONE)

    def prompt(self, name, replies):
        self.parts[name] = iter(replies)
        return f"Play <<{name}>>."

    def play(self, name, replies):
        self.host.harness.run(self.prompt(name, replies), session_id=name)
        self.host.js(ALL_IDLE)

    def verdicts(self):
        """Ends the host. The engine answers in order, so the verdict on one last call comes after all others."""
        self.play("last", [call("listed")])
        wait_for(lambda: '"agent":"last"' in self.host.stderr)
        self.host.harness.close()
        found = defaultdict(list)
        for verdict in map(json.loads, re.findall(r"\[dsh-bridle\] observed (.*)", self.host.stderr)):
            found[verdict.pop("agent")].append(verdict)
        return found


@pytest.fixture
def observed(request, start_host):
    def start(*rows, old_host=False, **config):
        config = {"mode": "observe", "denyTools": ["listed"], **config}
        dsh = request.getfixturevalue("old_dsh") if old_host else None
        return Observed(start_host([governor_row(**config), *rows], dsh_bin=dsh), config)

    return start


@pytest.fixture
def agreed(replayed, tmp_path):
    """Compares, and returns each run's verdicts as `action rule`."""

    def compare(run):
        live = run.verdicts()
        (config := tmp_path / "config.json").write_text(json.dumps(run.config), encoding="utf-8")
        lines = replayed(run.host.home, "--config", config)
        assert live.keys() <= lines.keys()
        for name, line in lines.items():
            paced = [{"call": poll["call"], "action": "pace", "rule": "poll"} for poll in line["paced"]]
            assert by_call(line["interventions"] + paced) == by_call(live[name]), name
        assert sum(line["tokens"] for line in lines.values()) == STEP_TOKENS * len(run.host.model.requests)
        return {
            name: Counter(f"{verdict['action']} {verdict['rule']}" for verdict in line["interventions"])
            for name, line in lines.items()
        }

    return compare


def by_call(verdicts):
    """The host may log the result of a program's call just after the start of the next."""
    return sorted(verdicts, key=lambda verdict: (verdict["call"], verdict["action"] != "pace"))


def batch(*tools):
    return Reply(calls=[ToolCall(tool, arguments) for tool, arguments in tools])


def delegate(prompt, tool="subagent"):
    return call(tool, description="Help", prompt=prompt)


@pytest.mark.parametrize(("policy", "old_host"), [("progress", False), ("strict", True)])
def test_calls_and_replies(observed, agreed, policy, old_host):
    run = observed(policy=policy, old_host=old_host, pollDelaySeconds=600)
    run.host.mock_tool("state", "() => 'running'")
    run.play("polling", [call("state", job="j1")] * 8)
    run.play("healthy", [call("peek", at=name) for name in "abcdef"])
    run.play("loop", [LOOK] * 10)
    run.play("loop", [LOOK] * 5)
    run.play("parallel", [batch(*[("peek", {"at": name}) for name in "aabaa"], ("look", {}))] * 6)
    run.play("failing", [batch(("fail", {"try": n}), ("peek", {"at": "a"}), ("fail", {"try": -n})) for n in range(9)])
    run.play("exiting", [call("bash", command="exit 3", description=f"Try {n}") for n in range(6)])
    run.play("unknown", [call("missing", odd="\ud800\0")] * 6)
    run.play("long", [call("peek", at="word " * 20_000 + name + " word" * 20_000) for name in "abcaaaaa"])
    run.play("circling", [Reply(reasoning=["Wait, let me check that once again. "] * 200, text="done")])
    verdicts = agreed(run)
    assert not verdicts["healthy"]
    assert all(verdicts[name] for name in ("loop", "parallel", "failing", "exiting", "unknown", "long"))
    if policy == "progress":
        assert verdicts["polling"] == {"warn poll": 1}
        assert verdicts["loop"]["stop repeat"] == verdicts["circling"]["warn stream"] == 1


def test_programs(observed, agreed):
    run = observed({"id": "tools", "config": {"mode": "ptc"}})
    run.play("inside", [program("for (let n = 0; n < 110; n++) await tools.look({}); return 'end';")])
    run.play("across", [program(f"return await tools.look({{}}); // {n}") for n in range(7)])
    run.play("parallel", [program("await Promise.all([...'aaaaa'].map((at) => tools.peek({at})));")] * 2)
    run.play("direct", [LOOK] * 8)
    verdicts = agreed(run)
    assert verdicts["inside"]["stop repeat"] == verdicts["across"]["stop repeat"] == 1
    assert verdicts["parallel"] and verdicts["direct"]


def test_subagents(observed, agreed):
    run = observed(maxSubagentsPerTurn=2)
    run.play("parent", [delegate(run.prompt("looping", [LOOK] * 10)), *[LOOK] * 4])
    run.play("forking", [LOOK, delegate(run.prompt("fork", [LOOK] * 5), "subagent_fork")])
    run.play("many", [delegate(run.prompt(f"child{name}", [])) for name in "abc"])
    task = run.prompt("passing", [])
    run.prompt("passing", [delegate(task)])
    run.play("recursive", [delegate(task)])
    verdicts = agreed(run)
    everywhere = sum(verdicts.values(), Counter())
    assert (
        everywhere["stop repeat"] == everywhere["deny recursion"] == verdicts["many"]["deny maxSubagentsPerTurn"] == 1
    )


def test_an_agent_that_is_loaded_again(observed, agreed):
    run = observed()
    run.play("parent", [delegate(run.prompt("child", [LOOK] * 2))])
    (child,) = {folder.name for folder in (run.host.home / "sessions").glob("*/*")} - {"parent"}
    run.play("parent", [call("send_message", agent_id=child, message=run.prompt("again", [LOOK] * 4))])
    assert agreed(run)[child] == {"warn repeat": 1, "deny repeat": 1}


def test_turns_that_no_person_started(observed, agreed):
    run = observed()
    run.play("goal", [call("create_goal", objective="Finish.", max_goal_rounds=10)])
    run.play("plugin", [])
    for _ in range(9):
        run.host.js(FOLLOW_UP, "plugin")
        run.host.js(ALL_IDLE)
    verdicts = agreed(run)
    assert verdicts["goal"]["stop turns"] == verdicts["plugin"]["stop turns"] == 1


def test_budgets_and_compaction(observed, agreed):
    run = observed(maxToolCallsPerTurn=8, maxStepsPerTurn=9, maxTokensPerTurn=12_000)
    run.play("calls", [batch(*[("peek", {"at": name}) for name in "abcdefghijkl"])])
    run.play("steps", [call("peek", at=name) for name in "abcdefghijk"])
    run.play("compacted", [call("peek", at="word " * 1000)] * 3)
    assert run.host.command("compacted", "/compact")["kind"] == "success"
    run.play("compacted", [LOOK] * 4)
    verdicts = agreed(run)
    assert verdicts["calls"]["deny maxToolCallsPerTurn"] == 4
    assert verdicts["steps"]["stop maxStepsPerTurn"] == 1


def test_a_conversation_s_budget_over_a_restart(start_host, replayed):
    config = {"maxCostPerSession": 0.006, "prices": {"*": {"input": 1, "cacheRead": 1, "output": 1}}}
    first = start_host([governor_row(**config)])
    for _ in range(4):
        first.run(lambda _request: DONE, session_id="s")
    first.harness.close()
    second = start_host([governor_row(**config)], home=first.home)
    second.harness.resume_session("s")
    for _ in range(2):
        send(second, "s", "Go on.", "user")
    second.harness.close()
    line = replayed(first.home, "--config", "-", input=json.dumps(config))["s"]
    warning = {"call": -1, "action": "warn", "rule": "maxCostPerSession"}
    assert (line["interventions"], line["enforced"], line["estimated"]) == ([warning], [warning], [])
