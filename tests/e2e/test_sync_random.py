"""Random DML and DDL on a real server, while forage and the server are killed at random."""

import contextlib
import itertools
import os
import random
import subprocess
import time

import pytest
from live_support import GTIDS, Live, copies, private_server
from site_support import eventually
from sync_workloads import Churn, Ledger

# With these, a kill of the server loses no transaction that a reader has seen.
DURABLE = ("--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1")
KEEP = ("--keep", "history,changes")
# Each is the reason for a reload that would hide a fault of the sync's own.
SIGNS_OF_FAULTS = ("another command", "rolled back", "the copy lacks", "out of step", "only some")


class Trial:
    def __init__(self, live, seed, flags, is_lossy):
        self.live = live
        self.random = random.Random(seed)
        self.flags = (*flags, "--partition-by", "accounts:tier")
        self.is_lossy = is_lossy
        self.has_settled = False
        self.ledger = Ledger(live, seed)
        self.churn = Churn(live, seed, is_lossy)
        # The ledger has a table with no key, and is never quiet.
        live.sql(f"GRANT LOCK TABLES ON `{live.name}%`.* TO {live.name}@'127.0.0.1'")

    def pause(self, seconds):
        time.sleep(self.random.random() * seconds)

    def follow(self):
        return self.live.follow(*self.flags, every=self.random.choice(["50ms", "300ms"]))

    def start(self):
        return self.follow() if self.random.random() < 0.7 else self.live.start(*self.flags)

    def crash_server(self):
        self.live.server.kill()
        self.live.server.restart()
        self.live.sql(f"USE {self.live.name}")

    def kill_forage(self):
        process = self.start()
        with contextlib.suppress(subprocess.TimeoutExpired):
            assert process.wait(self.random.random() * 2) == 0, self.live.log()
        self.random.choice([process.kill] * 4 + [process.terminate])()
        process.wait(120)

    def kill_both(self):
        process = self.start()
        self.pause(1.5)
        self.crash_server()
        self.pause(1.5)
        process.kill()
        process.wait()

    def kill_server_under_a_follower(self):
        follower = self.follow()
        self.await_commit(follower)  # A follower that cannot make its first connection ends.
        self.crash_server()
        self.await_commit(follower)
        follower.kill()
        follower.wait()

    def await_commit(self, follower):
        commits = self.live.log().count(" Committed ")
        eventually(lambda: self.live.log().count(" Committed ") > commits or follower.poll())
        self.pause(1)
        assert follower.poll() is None, self.live.log()

    def run(self, mishaps):
        """The writers go on through the mishaps."""
        with self.ledger.running(), self.churn.running():
            for mishap in mishaps:
                mishap()
                if self.has_settled and not self.is_lossy:
                    self.assert_tables_commit_together()
        self.ledger.disconnect()
        self.ledger.sql("DO 0")  # It ends an XA transaction that a crash has left prepared.
        self.settle()
        self.live.assert_equal()

    def settle(self):
        if self.random.random() < 0.5:
            assert self.live.start(*self.flags).wait(300) == 0, self.live.log()
        else:
            follower = self.follow()
            self.live.await_follower()
            self.live.stop(follower)
        self.has_settled = True

    def assert_tables_commit_together(self):
        assert self.live.query(
            """SELECT sum(n) FROM (SELECT balance AS n FROM ods.accounts
                                   UNION ALL SELECT -amount FROM ods.entries) moves"""
        ) == [("0",)]

    def assert_history_is_whole(self):
        live = self.live
        for (table,) in live.sql("SHOW TABLES"):
            names = ", ".join(row[0] for row in live.sql(f"SHOW COLUMNS IN {table}"))
            versions = f"SELECT {names} FROM ods.{table}_history WHERE closed_by IS NULL"
            assert sorted(live.query(versions)) == live.copy(table, names), table
            numbers = sorted(int(row[0]) for row in live.copy(f"{table}_changes", "change_number"))
            assert numbers == list(range(1, len(numbers) + 1)), table
        versions = live.query(
            "SELECT id, version, valid_from, valid_to FROM ods.accounts_history ORDER BY id, version"
        )
        later = []
        for earlier, version in itertools.pairwise(versions):
            if earlier[0] == version[0]:
                assert earlier[3] == version[2]
                assert self.is_lossy or int(version[1]) == int(earlier[1]) + 1
                later.append(version[:2])
        updates = "SELECT id, version FROM ods.accounts_changes WHERE change_kind = 'update_after'"
        assert self.is_lossy or sorted(live.query(updates)) == sorted(later)

    def finish(self):
        live = self.live
        assert min(self.ledger.done, self.churn.done) > 20
        assert live.forage.json("verify", live.url(), "ods")["agrees"]
        if not self.is_lossy:
            counts = copies(live.status())
            assert (counts["accounts"], counts["entries"]) == (1, 1), live.log()
        if "--keep" in self.flags:
            self.assert_history_is_whole()
        assert [sign for sign in SIGNS_OF_FAULTS if sign in live.log()] == [], live.log()


@contextlib.contextmanager
def trial_of(forage, seed, flags=(), options=(), is_lossy=False):
    with (
        private_server(*DURABLE, *options) as server,
        contextlib.closing(Live(forage, server)) as live,
    ):
        trial = Trial(live, seed, flags, is_lossy)
        yield trial
        trial.finish()


def test_every_value_is_equal_after_a_short_workload(forage):
    with trial_of(forage, 1) as trial:
        trial.run([trial.kill_forage, trial.kill_server_under_a_follower, trial.kill_forage])


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [int(seed) for seed in os.environ.get("SEEDS", "2 3 4 5 6").split()]
)
def test_every_value_is_equal_after_a_long_workload(forage, seed):
    flags = [(), KEEP, ("--format", "parquet"), ("--jobs", "2"), ("--format", "orc", *KEEP)]
    options = GTIDS if seed % 2 else ()
    with trial_of(forage, seed, flags[seed % 5], options, is_lossy=seed % 3 == 0) as trial:
        mishaps = [trial.kill_forage] * 10 + [trial.kill_both, trial.kill_server_under_a_follower]
        for _ in range(8):  # Each ends with a comparison, before a reload can hide a wrong change.
            trial.run(trial.random.choices(mishaps, k=5))
