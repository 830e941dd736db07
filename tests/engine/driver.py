"""Plays a model that ignores what it is told against the engine alone."""

from itertools import count

from dsh_bridle import Call, Config, Engine, Result, Step


def did(tool, text="", *, error=False, exit_code=None, seconds=0.0, **arguments):
    """A call, and what it gives if it runs."""
    return {"tool": tool, "arguments": arguments, "result": (text, error, exit_code), "seconds": seconds}


def shell(command, text="", **outcome):
    return did("bash", text, command=command, **outcome)


class Driver:
    def __init__(self, agent="main", engine=None, **config):
        self.engine, self.agent = engine or Engine(Config(**config)), agent
        self.verdicts, self.steps, self.ran, self.now = [], 0, 0, 0.0
        self._ids = count()

    def send(self, kind, *args, **fields):
        verdict = self.engine.handle(kind(*args, agent=self.agent, time=self.now, **fields))
        if verdict and not verdict.held:
            self.verdicts.append(verdict)
        return verdict

    def play(self, steps, thinking=1.0):
        """Each step is a call or a list of them. Ends at a stop."""
        for calls in steps:
            if (verdict := self.send(Step)) and verdict.action == "stop":
                break
            self.steps += 1
            self.now += thinking
            for made in calls if isinstance(calls, list) else [calls]:
                self.call(made)
        return self

    def call(self, made, parent=None):
        call_id = str(next(self._ids))
        if denial := self.send(Call, call_id, made["tool"], made["arguments"], parent):
            self.send(Result, call_id, denial.message, is_error=True, blocked=True)
        else:
            self.ran += 1
            self.now += made["seconds"]
            self.send(Result, call_id, *made["result"])
        return denial

    @property
    def stopped_by(self):
        return next((verdict.rule for verdict in self.verdicts if verdict.action in ("wrap_up", "stop")), None)

    @property
    def actions(self):
        return [verdict.action for verdict in self.verdicts]

    @property
    def left_alone(self):
        return set(self.actions) <= {"warn"}
