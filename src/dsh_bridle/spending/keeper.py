"""Uses the store from a thread of its own, so that no caller waits for the disk. What cannot be written is kept."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

from ..engine.money import Currency
from .entries import Account, Cause, Changes, StoreFault
from .faults import logging_faults

if TYPE_CHECKING:
    from .store import Store

_PATIENCE_SECONDS = 0.05
_BRIEF_LOCKS = 3  # Another host's write ends within so many tries.
_RETRY_SECONDS = 1
_LAST_TRIES = 20
_CLOSING_SECONDS = 5

Reader = Callable[[list[Account]], None]


class Keeper:
    """Call it with `lock` held. It holds that lock itself when it calls a reader or `on_fault`."""

    def __init__(
        self, path: Path, lock: AbstractContextManager[Any], on_fault: Callable[[StoreFault | None], None]
    ) -> None:
        self._path, self._lock, self._on_fault = path, lock, on_fault
        self._unwritten = Changes()
        self._readers: list[tuple[Sequence[str], Reader]] = []
        self._fault: StoreFault | None = None
        self._failures = 0
        self._closing = False
        self._wake = Event()
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def add_cost(self, account: str, currency: Currency, amount: float) -> None:
        self._unwritten.add_cost(account, currency, amount)
        self._wake.set()

    def put(self, account: str, name: str, body: str | None) -> None:
        self._unwritten.records[account, name] = body
        self._wake.set()

    def read(self, accounts: Sequence[str], reader: Reader) -> None:
        """`reader` is always called, with what the file holds and what has yet to be written to it."""
        self._readers.append((accounts, reader))
        self._wake.set()

    def settle(self) -> None:
        """Waits until what was asked for so far has been tried. Call this one and `close` without the lock."""
        done = Event()
        with self._lock:
            self.read([], lambda _accounts: done.set())
        done.wait(_CLOSING_SECONDS)

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        self._wake.wait()
        from .store import Store  # Importing SQLite would slow the engine's start.

        store = Store(self._path, _PATIENCE_SECONDS)
        last_tries = _LAST_TRIES
        while last_tries:
            self._wake.clear()
            closing = self._closing
            fault = self._work(store)
            locked = fault is not None and fault.cause is Cause.LOCKED
            if closing:
                last_tries = last_tries - 1 if self._readers or (self._unwritten and (locked or not fault)) else 0
            elif not self._may_pass(fault):
                self._wake.wait(_RETRY_SECONDS if self._unwritten else None)
        store.close()

    def _work(self, store: "Store") -> StoreFault | None:
        with self._lock:
            changes, self._unwritten = self._unwritten, Changes()
            readers, self._readers = self._readers, []
        fault = None
        try:
            if changes:
                store.write(changes)
        except StoreFault as error:
            fault = error
        stored = {name: store.read(name) for name in {name for names, _ in readers for name in names}}
        with self._lock:
            if fault:
                changes.add(self._unwritten)
                self._unwritten = changes
            fault = fault or next((account.fault for account in stored.values() if account.fault), None)
            if fault or changes:  # A read that works does not show that a write would.
                self._note(fault)
            if self._may_pass(fault):
                self._readers[:0] = readers
                return fault
            for names, reader in readers:
                with logging_faults():
                    reader([self._unwritten.laid_over(name, stored[name]) for name in names])
        return fault

    def _may_pass(self, fault: StoreFault | None) -> bool:
        return fault is not None and fault.cause is Cause.LOCKED and self._failures < _BRIEF_LOCKS

    def _note(self, fault: StoreFault | None) -> None:
        self._failures = self._failures + 1 if fault else 0
        if self._may_pass(fault):
            return
        earlier, self._fault = self._fault, fault
        if (earlier and earlier.cause) != (fault and fault.cause):
            self._on_fault(fault)
