"""The SQLite file in which a home's totals and stops last. Several processes use it at once."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..engine.money import Currency
from .entries import Account, Cause, Changes, StoreFault

FORMAT = 1
DAYS_KEPT = 90
ACCOUNTS_KEPT = 2000

_SCHEMA = (
    # A cost is only ever added to, so that no process can overwrite what another has counted.
    """CREATE TABLE costs (account TEXT, currency TEXT, per_dollar REAL, amount REAL NOT NULL, time REAL NOT NULL,
    PRIMARY KEY (account, currency))""",
    """CREATE TABLE records (account TEXT, name TEXT, body TEXT NOT NULL, time REAL NOT NULL,
    PRIMARY KEY (account, name))""",
    f"PRAGMA user_version = {FORMAT}",
)
_ADD_COST = """INSERT INTO costs VALUES (?, ?, ?, ?, ?) ON CONFLICT (account, currency) DO UPDATE
    SET amount = amount + excluded.amount, per_dollar = excluded.per_dollar, time = excluded.time"""
_STALE = """SELECT account FROM (
    SELECT account, max(time) AS used, row_number() OVER (ORDER BY max(time) DESC) AS place
    FROM (SELECT account, time FROM costs UNION ALL SELECT account, time FROM records) GROUP BY account
    ) WHERE used < :oldest OR place > :kept"""
_CAUSES = {
    sqlite3.SQLITE_BUSY: Cause.LOCKED,
    sqlite3.SQLITE_LOCKED: Cause.LOCKED,
    sqlite3.SQLITE_FULL: Cause.FULL,
    sqlite3.SQLITE_IOERR: Cause.FULL,
    sqlite3.SQLITE_READONLY: Cause.READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: Cause.READ_ONLY,
    sqlite3.SQLITE_PERM: Cause.READ_ONLY,
}
_PRUNE_EVERY_SECONDS = 3600


class Store:
    """After a `StoreFault`, the next use opens the file afresh. Only a write makes it."""

    def __init__(self, path: Path, patience_seconds: float) -> None:
        self._path, self._patience = path, patience_seconds
        self._connection: sqlite3.Connection | None = None
        self._pruned_at: float | None = None

    def read(self, account: str) -> Account:
        """A fault in the records leaves the costs readable, so it is given as `Account.fault`."""
        found = Account()
        try:
            with self._reading() as db:
                if db:
                    query = "SELECT currency, per_dollar, amount FROM costs WHERE account = ?"
                    found.costs = {
                        Currency(code, rate): amount + 0.0 for code, rate, amount in db.execute(query, [account])
                    }
                    query = "SELECT name, body FROM records WHERE account = ? ORDER BY rowid"
                    found.records = dict(db.execute(query, [account]))
        except StoreFault as fault:
            found.fault = fault
        return found

    def write(self, changes: Changes) -> None:
        """All or nothing."""
        now = time.time()
        with self._writing() as db:
            for (account, currency), amount in changes.costs.items():
                db.execute(_ADD_COST, [account, *currency, amount, now])
            for (account, name), body in changes.records.items():
                if body is None:
                    db.execute("DELETE FROM records WHERE account = ? AND name = ?", [account, name])
                else:
                    db.execute("REPLACE INTO records VALUES (?, ?, ?, ?)", [account, name, body, now])
            if self._pruned_at is None or now - self._pruned_at > _PRUNE_EVERY_SECONDS:
                stale = db.execute(_STALE, {"oldest": now - DAYS_KEPT * 86_400, "kept": ACCOUNTS_KEPT}).fetchall()
                db.executemany("DELETE FROM costs WHERE account = ?", stale)
                db.executemany("DELETE FROM records WHERE account = ?", stale)
                self._pruned_at = now

    def check(self) -> None:
        """Whether the file is whole and could be written. It stays as it is."""
        with self._reading() as db:
            if db is None:
                return
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise StoreFault(Cause.DAMAGED, verdict)
            db.execute("BEGIN IMMEDIATE")
            db.execute(_ADD_COST, ["", "", None, 0, 0])
            db.rollback()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection | None]:
        with self._translating_faults():
            db = self._connect() if self._connection or self._path.exists() else None
            yield db if db and _format_of(db) else None

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._translating_faults():
            if not self._connection:
                with suppress(FileExistsError):  # SQLite gives the files beside it the same mode.
                    os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
            db = self._connect()
            if not _format_of(db):
                db.execute("PRAGMA auto_vacuum = FULL")
                db.execute("PRAGMA journal_mode = WAL")  # Readers and a writer do not wait for each other.
            db.execute("BEGIN IMMEDIATE")
            if not _format_of(db):  # Another process may have come first.
                for statement in _SCHEMA:
                    db.execute(statement)
            yield db
            db.commit()

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            # Unless it is told that nothing can change, SQLite makes two files beside this one. In a read-only folder
            # that fails. Beside a read-only file they are read-only too, and stay so when the user has mended it.
            writable = os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)
            fixed = not writable and not Path(f"{self._path}-wal").exists()
            address = f"{self._path.absolute().as_uri()}?{'immutable=1' if fixed else 'mode=rw'}"
            self._connection = sqlite3.connect(address, self._patience, isolation_level=None, uri=True)
            self._connection.execute("PRAGMA synchronous = NORMAL")
        return self._connection

    @contextmanager
    def _translating_faults(self) -> Iterator[None]:
        try:
            yield
        except (StoreFault, sqlite3.Error, OSError, TypeError) as error:  # The last: text in place of an amount.
            self.close()
            if isinstance(error, StoreFault):
                raise
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            cause = Cause.READ_ONLY if isinstance(error, OSError) else _CAUSES.get(code, Cause.DAMAGED)
            raise StoreFault(cause, str(error)) from error


def _format_of(db: sqlite3.Connection) -> int:
    """0 for a file that has nothing in it yet."""
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise StoreFault(Cause.NEWER, f"format {version}")
    return version
