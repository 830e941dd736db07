"""Every word that the engine knows. A cue moves one limit by a bounded factor, or marks a call as a poll.

A cue is read from a result less its echo, or from the name of a tool or of an argument, and never from an argument's
data. Its examples and near misses are its tests.
"""

import re
from functools import lru_cache

from msgspec import Struct

from ..patterns import lazy

_NAME_PART = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")


class Cue(Struct):
    name: str
    pattern: re.Pattern[str]
    examples: tuple[str, ...]
    near_misses: tuple[str, ...]

    def is_in(self, text: str) -> bool:
        return self.pattern.search(text) is not None


class NameCue(Cue):
    def is_in(self, text: str) -> bool:
        return super().is_in(_words_of(text))


@lru_cache(1024)
def _words_of(name: str) -> str:
    """What comes before `__` names a server, and says nothing of the tool."""
    return " ".join(_NAME_PART.findall(name.rpartition("__")[2])).lower()


PENDING = Cue(
    "pending",
    lazy(
        r"\b(?:running(?! \d+ test)|pending|queued|waiting|starting|building|processing|busy|in.progress"
        r"|not (?:yet|ready)|no (?:new|messages|events|updates))\b|(?:运行|进行|处理|执行)中|正在|等待|排队"
        r"|^(?:(?!nothing|missing|warning|failing|passing)[a-z]{3,20}ing|[\u4e00-\u9fff]{2,4}中)\W*$",
        re.MULTILINE,
    ),
    ("running", "still queued (3 ahead)", "provisioning...", "in_progress", "no new events", "任务运行中", "部署中"),
    ("running 3 tests", "done", "nothing", "4 remaining", "rebuilding_tools", "已保存到文件中"),
)
PERCENT = Cue("percent", lazy(r"(?<![\d.])\d\d?(?:\.\d+)? ?[%\uff05]"), ("37%", "9.5 %"), ("100%", "37", "%s"))
TRANSIENT = Cue(
    "transient",
    lazy(
        r"time[d ]{0,2}out|\b(?:429|50[0234]|529)\b|\be(?:conn|ai_again|pipe|notfound)|rate.?limit|too many requests"
        r"|temporar|try again|overloaded|unavailable|connection (?:reset|refused|closed)|bad gateway|throttl"
        r"|deadline.exceeded|\be?busy\b|\blocked\b|超时|稍后|繁忙"
    ),
    ("timed out", "http 503", "econnreset", "database is locked", "服务繁忙"),
    ("http 404", "permission denied", "blocked", "line 5030"),
)
NOTHING = Cue(
    "nothing",
    lazy(
        r"\b(?:no|0|zero) (?:\w+ )?(?:match|result|file|hit|item|record|entr|row)|\b(?:not|nothing|none) found\b"
        r"|^\W*\[\]\W*$|未找到|没有找到|无结果"
    ),
    ("no matches found", "0 results", "[]", "未找到"),
    ("10 results", "no errors", "found it", "[1]", '{"errors": []}'),
)
COMPLAINT = Cue(
    "complaint",
    lazy(
        r"\b(?<!\b0 )(?<!\bno )(?:fail(?:ed|ing|ures?)|errors?|traceback)\b"
        r"(?!\W+(?:0|null|none|false)\b|\W{1,3}\[\])|失败"
    ),
    ("1 failed, 8 passed", "error: no such name", "测试失败"),
    ("0 failed", "no errors", "errors: 0", '"error": null', '"errors": []', "error_handler"),
)

KEY = NameCue(
    "key",
    lazy(r"\b(?:(?:press|send) ?keys?|key ?(?:press|down)|^key$|hotkey|scroll|swipe|wheel|undo|redo)\b|按键|滚动"),
    ("press_key", "mcp__pw__browser_press_key", "scrollDown", "key"),
    ("browser_click", "get_api_key", "mcp__scroll__read"),
)
WAIT = NameCue(
    "wait",
    lazy(r"\b(?:sleep|wait|pause|delay|watch|listen|poll|event|receive)\b|等待"),
    ("pause", "browser_wait_for", "nextEvent"),
    ("watchlist", "list_events", "waiter"),
)
STATUS = NameCue("status", lazy(r"\bstat(?:us|e)\b"), ("stack_status", "getState"), ("statement", "stats"))
LOOK = NameCue(
    "look",
    lazy(r"\b(?:get|list|search|read|find|grep|glob|lookup|view)\b|搜索|查找"),
    ("get_post", "webSearch", "mcp__db__list_rows"),
    ("forget", "mcp__search__index", "query"),
)
CREATE = NameCue(
    "create",
    lazy(r"\b(?:create|add|new|post|submit|save|insert|generate)\b|创建|新建"),
    ("create", "mcp__tracker__createIssue", "post_comment"),
    ("address", "renew", "postgres"),
)
MESSAGE = NameCue(
    "message",
    lazy(r"\b(?:message|reply|tell)\b|消息"),
    ("send_message", "replyToAgent"),
    ("list_messages", "teller"),
)
PLAN = NameCue("plan", lazy(r"\b(?:todos?|plan|checklist)\b"), ("todo_write", "updatePlan"), ("planet", "insert_order"))
SHELL = NameCue(
    "shell",
    lazy(r"\b(?:bash|sh|shell|pwsh|powershell|terminal|exec)\b"),
    ("bash", "run_shell"),
    ("browser", "push"),
)

TRY = NameCue(
    "try",
    lazy(r"\b(?:attempt|retry|try|nonce|iteration|round|step|seq|counter|timeout|sleep)\b|次数|重试"),
    ("attempt", "retryCount", "timeout_ms"),
    ("entry", "country", "row"),
)
THING = NameCue(
    "thing",
    lazy(
        r"\b(?:id|row|page|line|file|index|offset|start|column|cell|slide|chapter|item|record|issue|pull|pr|ticket"
        r"|order|user|customer)\b|[行页]"
    ),
    ("row", "issue_number", "userId", "页码"),
    ("thoughtNumber", "n", "idle"),
)

CUES = tuple(cue for cue in list(globals().values()) if isinstance(cue, Cue))
