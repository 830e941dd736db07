"""Scripts for the model, and ways to read what came of them."""

from dsh_bridle.dsh.marks import denial_rule, notice_of
from dsh_bridle.dsh.scripted.wire import Reply, call

FINAL = "The final answer."
WORDS = [start + end for start in ("ba", "ko", "mi", "ru", "ze", "lu", "pi", "wo") for end in "gklmnprx"]


def play(*replies):
    """These replies in order, and then the final answer."""
    return lambda request: replies[request.number] if request.number < len(replies) else Reply(text=FINAL)


def each_step(reply_at, steps=60):
    return play(*map(reply_at, range(steps)))


def looping(tool, **arguments):
    return each_step(lambda _step: call(tool, **arguments))


def bash(command, description="Run it"):
    return call("bash", command=command, description=description)


def background(command):
    return call("bash", command=command, description="Start it", run_in_background=True)


def program(code):
    return call("run_code", description="Run it", code=code)


def data_of(result, kind):
    return [event["data"] for event in result.events if event["type"] == kind]


def outputs(result):
    """The text of each tool result, and whether it is an error, on either version of the host."""
    messages = [data["message"] for data in data_of(result, "tool/result")]
    messages = [message if "toolCallId" in message else message["content"][0] for message in messages]
    return [(message["content"][0].get("text"), bool(message.get("isError"))) for message in messages]


def denials(result):
    """The rule behind each denied call."""
    pairs = zip(data_of(result, "tool/result"), outputs(result), strict=True)
    return [rule for data, (text, failed) in pairs if failed and (rule := denial_rule(data.get("error"), text))]


def notices(result):
    """The action and the rule of each note to the model."""
    sources = [data.get("message", data)["source"] for data in data_of(result, "user/message")]
    return [notice for source in sources if (notice := notice_of(source))]
