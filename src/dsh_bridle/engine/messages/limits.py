"""What the budgets and the deny list say."""

from .code import Code

_FINISH = "Finish the most important part first, and report to the user."
_CALLS = (
    "The turn has used {used:,} of its budget of {cap:,} tool calls.",
    "本轮已调用工具 {used:,} 次，预算为 {cap:,} 次。",
)
_SUBAGENTS = (
    "The turn has used {used:,} of its budget of {cap:,} subagents.",
    "本轮已启动 {used:,} 个子代理，预算为 {cap:,} 个。",
)


class Spent(Code):
    TOKENS = (
        "The turn has used {used:,} of its budget of {cap:,} tokens.",
        "本轮已使用 {used:,} 个 token，预算为 {cap:,} 个。",
        _FINISH,
    )
    STEPS = (
        "The turn has used {used:,} of its budget of {cap:,} steps.",
        "本轮已执行 {used:,} 步，预算为 {cap:,} 步。",
        _FINISH,
    )
    ALL_STEPS = "The turn has reached its limit of {cap:,} steps.", "本轮已达到 {cap:,} 步的上限。"
    CALLS = *_CALLS, _FINISH
    ALL_CALLS = *_CALLS, "No more calls will run. Report to the user."
    SUBAGENTS = *_SUBAGENTS, _FINISH
    ALL_SUBAGENTS = *_SUBAGENTS, "Do the rest of the work yourself."
    LISTED = (
        "The user has put {tool} on the deny list.",
        "{tool} 已被用户列入禁用列表。",
        "Go on without it, or tell the user that you need it.",
    )
