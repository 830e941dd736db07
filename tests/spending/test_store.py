import os
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing

import pytest

from dsh_bridle.engine.money import Currency
from dsh_bridle.spending import store as store_module
from dsh_bridle.spending.entries import Cause, Changes, StoreFault
from dsh_bridle.spending.store import Store

DOLLARS, YUAN, UNRATED = Currency("USD", 1), Currency("CNY", 7), Currency("EUR", None)
WRITER = """
import sys
from pathlib import Path
from dsh_bridle.engine.money import Currency
from dsh_bridle.spending.entries import Changes
from dsh_bridle.spending.store import Store

class Records(dict):
    def items(self):
        yield from super().items()
        print("in mid-write", flush=True)
        sys.stdin.read()

big = Records({("a", str(number)): "x" * 100_000 for number in range(50)})  # More than SQLite keeps in memory.
Store(Path(sys.argv[1]), 5).write(Changes({("day", Currency("USD", 1)): 100}, big))
"""


@pytest.fixture
def path(tmp_path):
    (home := tmp_path / "家 #1 100%").mkdir()
    return home / "store.sqlite"


@pytest.fixture
def store(path):
    with closing(Store(path, 0.01)) as opened:
        yield opened


def test_reading_makes_no_file(store, path):
    assert store.read("day").total(DOLLARS) == 0
    store.check()
    assert not path.exists()


def test_costs_add_up_over_processes_and_currencies(store, path):
    store.write(Changes({("day", DOLLARS): 1, ("other", DOLLARS): 50}))
    with closing(Store(path, 0.01)) as second:
        second.write(Changes({("day", DOLLARS): 1, ("day", YUAN): 14}))
    assert [store.read("day").total(currency) for currency in (DOLLARS, YUAN, UNRATED)] == [4, 28, 16]


def test_a_kill_in_mid_write_loses_only_that_write(store, path):
    store.write(Changes({("day", DOLLARS): 2}, {("a", "kept"): "1"}))
    store.close()
    with subprocess.Popen(
        [sys.executable, "-c", WRITER, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as writer:
        assert writer.stdout.readline().strip() == b"in mid-write"
        assert store.read("day").total(DOLLARS) == 2
        with pytest.raises(StoreFault) as fault:
            store.write(Changes({("day", DOLLARS): 1}))
        assert fault.value.cause is Cause.LOCKED
        writer.kill()
    store.check()
    store.write(Changes({("day", DOLLARS): 1}))
    assert (store.read("day").total(DOLLARS), store.read("a").records) == (3, {"kept": "1"})


def test_a_read_only_file_can_be_written_once_its_mode_is_mended(store, path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda file, _mode: bool(file.stat().st_mode & stat.S_IWUSR))  # For root too.
    store.write(Changes({("day", DOLLARS): 1}))
    store.close()
    path.chmod(0o400)
    with pytest.raises(StoreFault) as fault:
        store.write(Changes({("day", DOLLARS): 1}))
    assert (fault.value.cause, store.read("day").total(DOLLARS)) == (Cause.READ_ONLY, 1)
    assert list(path.parent.iterdir()) == [path]
    store.close()
    path.chmod(0o600)
    store.write(Changes({("day", DOLLARS): 1}))
    assert store.read("day").total(DOLLARS) == 2


def test_old_and_surplus_accounts_are_pruned_whole(store, path, monkeypatch):
    def write(account, days_ago):
        with monkeypatch.context() as patch, closing(Store(path, 0.01)) as fresh:
            patch.setattr(time, "time", lambda now=time.time(): now - days_ago * 86_400)  # noqa: B008
            fresh.write(Changes({(account, DOLLARS): 1}, {(account, str(days_ago)): "x" * 200_000}))

    for account, days_ago in (("active", 95), ("stale", 91), ("oldest", 89), ("active", 30), ("new", 0)):
        write(account, days_ago)
    assert [len(store.read(name).records) for name in ("active", "stale", "oldest")] == [2, 0, 1]
    store.close()
    size = path.stat().st_size
    monkeypatch.setattr(store_module, "ACCOUNTS_KEPT", 1)
    write("new", 0)
    assert path.stat().st_size < size / 3
    assert [store.read(name).total(DOLLARS) for name in ("active", "oldest", "new")] == [0, 0, 2]


def test_format_1_stays_readable(store, path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("""
            CREATE TABLE costs (account, currency, per_dollar, amount, time, PRIMARY KEY (account, currency));
            CREATE TABLE records (account, name, body, time, PRIMARY KEY (account, name));
            INSERT INTO costs VALUES ('day:2027-01-05', 'CNY', 7, 21, 0);
            INSERT INTO records VALUES ('day:2027-01-05', 'grants', '1', 0);
            PRAGMA user_version = 1;
        """)
    day = store.read("day:2027-01-05")
    assert (day.total(DOLLARS), day.records, day.fault) == (3, {"grants": "1"}, None)
