"""What goes into the store and what comes out. An account is a day, a conversation, or the cache of prices."""

from enum import Enum
from pathlib import Path

from msgspec import Struct

from ..engine.money import Currency, exchanged
from ..engine.problems import Text

STORE_NAME = "dsh-bridle.sqlite"


class Cause(Enum):
    """What is wrong with the store, and the cure."""

    LOCKED = (
        Text("is locked by another program", "被其他程序锁定"),
        Text("Close the program that holds it.", "请关闭占用它的程序。"),
    )
    FULL = (
        Text("cannot be written, as the disk is full or failing", "无法写入，磁盘已满或出现故障"),
        Text("Free some space on that disk.", "请释放该磁盘的空间。"),
    )
    READ_ONLY = (
        Text("is read-only, or cannot be opened", "为只读或无法打开"),
        Text(
            "Give your user the right to write to it and to its folder.", "请为当前用户授予该文件及其目录的写入权限。"
        ),
    )
    DAMAGED = (
        Text("is damaged", "已损坏"),
        Text(
            "Stop DSH and move the file away, and a new one will be made.", "请退出 DSH 并移走该文件，之后会自动新建。"
        ),
    )
    NEWER = (
        Text("was written by a newer dsh-bridle, and is left as it is", "由更新版本的 dsh-bridle 写入，已保持原样"),
        Text("Upgrade dsh-bridle.", "请升级 dsh-bridle。"),
    )


class StoreFault(Exception):
    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
        self.cure: Text = cause.value[1]

    def described(self, path: Path) -> Text:
        state: Text = self.cause.value[0]
        return Text(f"The file of totals, {path}, {state.en} ({self}).", f"用量记录文件 {path} {state.zh}（{self}）。")


class Account(Struct):
    costs: dict[Currency, float] = {}
    records: dict[str, str] = {}
    """JSON texts by name, the oldest first."""
    fault: StoreFault | None = None
    """Why some or all of it could not be read."""

    def total(self, currency: Currency) -> float:
        return sum(exchanged(amount, counted_in, currency) for counted_in, amount in self.costs.items())


class Changes(Struct):
    costs: dict[tuple[str, Currency], float] = {}
    """To add, by account."""
    records: dict[tuple[str, str], str | None] = {}
    """By account and name. None deletes one."""

    def __bool__(self) -> bool:
        return bool(self.costs or self.records)

    def add_cost(self, account: str, currency: Currency, amount: float) -> None:
        self.costs[account, currency] = self.costs.get((account, currency), 0) + amount

    def add(self, later: "Changes") -> None:
        for (account, currency), amount in later.costs.items():
            self.add_cost(account, currency, amount)
        self.records.update(later.records)

    def laid_over(self, account: str, stored: Account) -> Account:
        costs = dict(stored.costs)
        for (owner, currency), amount in self.costs.items():
            if owner == account:
                costs[currency] = costs.get(currency, 0) + amount
        records = stored.records | {name: body for (owner, name), body in self.records.items() if owner == account}
        return Account(costs, {name: body for name, body in records.items() if body is not None}, stored.fault)
