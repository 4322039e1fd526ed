"""Each message is taken once, or the import says why it cannot be."""

import re
import shlex
import shutil
import signal

from kafka_support import (
    BY_DAY,
    clicks,
    following,
    group_offsets,
    ids_in,
    stop,
    stored_offsets,
)
from pipeline_support import wait_until


def run_the_fix(forage, message):
    forage.run(*shlex.split(re.search(r"'forage (.*)'", message)[1]))


def test_offsets_are_mirrored_and_added_partitions_are_read(forage, sql, new_topic):
    topic = new_topic(2)
    topic.send(clicks(range(5)))
    forage.run("import", topic.url, "t")
    assert group_offsets(topic, "forage.default.t") == [3, 2]
    topic.grow(3)
    topic.send(clicks(range(5, 8)))
    forage.run("import", topic.url, "t", "--group", "lag")
    assert ids_in(sql) == list(range(8))
    assert group_offsets(topic, "lag") == [4, 3, 1]
    assert forage.run("bookmark", "t").stdout == f"{topic.name}\t0:4,1:3,2:1\n"


def test_the_start_counts_only_once(forage, sql, topic):
    for day in range(4):
        topic.send(clicks([day]), timestamp=1 + day * 86_400_000)
    forage.run("import", topic.url, "since", "--start", "1970-01-03T08:00:00+08:00")
    assert ids_in(sql, "since") == [2, 3]
    assert "has not come" in forage.refuses("import", topic.url, "t", "--start", "2999-01-01")
    latest = ["import", topic.url, "t", "--start", "latest"]
    assert "there is no default.t" in forage.run(*latest).stderr
    topic.send(clicks([4]))
    forage.run(*latest)
    assert ids_in(sql) == [4]


def test_aborted_and_open_transactions_are_not_read(forage, sql, topic):
    producer = topic.producer({"transactional.id": topic.name})
    producer.init_transactions()

    def begin(ids):
        producer.begin_transaction()
        for value in clicks(ids):
            producer.produce(topic.name, value)
        producer.flush()

    begin([1, 2])
    producer.commit_transaction()
    begin([3])
    producer.abort_transaction()
    begin([4])
    topic.send(clicks([5]))
    assert forage.json("import", topic.url, "t")["offsets"] == [5]
    assert ids_in(sql) == [1, 2]
    producer.commit_transaction()
    begin([6])
    producer.abort_transaction()
    wait_until(lambda: forage.json("import", topic.url, "t")["offsets"] == [10])
    assert ids_in(sql) == [1, 2, 4, 5]


def test_offsets_lost_to_retention_stop_it(forage, sql, topic):
    topic.send(clicks(range(3)))
    topic.expire(0, 1)
    forage.run("import", topic.url, "t")
    topic.grow(2)
    topic.send(clicks(range(3, 9)))
    topic.expire(0, 5)
    topic.expire(1, 1)
    message = forage.refuses("import", topic.url, "t")
    assert "retention has deleted" in message
    assert "3 to 4 of partition 0, 0 to 0 of partition 1" in message
    run_the_fix(forage, message)
    forage.run("import", topic.url, "t")
    assert ids_in(sql) == [1, 2, 6, 7, 8]
    forage.run("bookmark", "t", "--set", "1:99")
    assert "ends at offset 3, before the stored 99" in forage.refuses("import", topic.url, "t")


def test_a_re_created_topic_stops_it(forage, sql, topic):
    topic.send(clicks([0]))
    forage.run("import", topic.url, "t")
    topic.delete()
    wait_until(lambda: topic.name not in topic.admin.list_topics().topics)
    assert "there is no such topic" in forage.refuses("import", topic.url, "t")
    topic.create(1)
    topic.send(clicks([1, 2]))
    message = forage.refuses("import", topic.url, "t")
    assert "re-created" in message
    run_the_fix(forage, message)
    forage.run("import", topic.url, "t")
    assert ids_in(sql) == [0, 1, 2]


def test_offsets_follow_their_table(forage, sql, topic):
    def rows_taken(table="t", *options):
        return forage.json("import", topic.url, table, *BY_DAY, *options)["rows"]

    topic.send(clicks(range(6)))
    assert rows_taken() == 6
    sql(
        """INSERT OVERWRITE TABLE t PARTITION (dt='2024-03-01') SELECT id, ts FROM t WHERE id = 0;
           TRUNCATE TABLE t PARTITION (dt='2024-03-02');
           ALTER TABLE t DROP PARTITION (dt='2024-03-03'); ALTER TABLE t RENAME TO u"""
    )
    assert (rows_taken("u"), rows_taken("t")) == (0, 6)
    sql("DROP TABLE t")
    forage.run("restore", "t")
    assert rows_taken() == 0
    assert rows_taken("u", "--mode", "overwrite") == 6 and ids_in(sql, "u") == list(range(6))
    sql("TRUNCATE TABLE u; DROP TABLE t; CREATE TABLE t LIKE u")
    assert (rows_taken("u"), rows_taken("t")) == (6, 6)

    topic.send(clicks([6]))
    sql("ALTER TABLE t DROP PARTITION (dt='2024-03-01')")
    assert rows_taken() == 1
    forage.run("restore", "t", "--force")
    assert "has no offsets to say which" in forage.refuses("import", topic.url, "t")


def test_offsets_are_not_those_of_another_table_of_the_name(forage, sql, topic):
    topic.send(clicks(range(2)))
    forage.run("import", topic.url, "t")
    (file,) = forage.warehouse.glob(".forage/*/bookmarks/offsets-*")
    left_behind = file.read_bytes()  # As by a DROP in Hive.
    sql("DROP TABLE t; CREATE TABLE t (id INT, ts TIMESTAMP)")
    file.write_bytes(left_behind)
    assert [forage.json("import", topic.url, "t")["rows"] for _ in range(2)] == [2, 0]


def test_a_table_that_another_program_emptied_stops_it(forage, sql, topic):
    topic.send(clicks(range(3)))
    forage.run("import", topic.url, "t", *BY_DAY)
    sql("ALTER TABLE t DROP PARTITION (dt < '3')")
    topic.send(clicks([3]))
    forage.run("import", topic.url, "t")
    shutil.rmtree(forage.warehouse / "t/dt=2024-03-01")
    assert "files have been removed" in forage.refuses("import", topic.url, "t")
    forage.run("bookmark", "t", "--set", "0:2")
    forage.run("import", topic.url, "t")
    assert ids_in(sql) == [2, 3]


def test_overwriting_a_constant_partition_leaves_the_others(forage, sql, topic):
    topic.send(clicks(range(2)))
    for day in ("d1", "d2", "d2"):
        forage.run("import", topic.url, "t", "--partition-by", f"dt='{day}'", "--mode", "overwrite")
    assert ids_in(sql) == [0, 0, 1, 1]


def test_topics_share_a_table_that_held_other_rows(forage, sql, new_topic):
    sql("CREATE TABLE t (id INT, ts TIMESTAMP); INSERT INTO t VALUES (0, NULL)")
    first, second = new_topic(), new_topic()
    first.send(clicks([1]))
    second.send(clicks([2, 3]))
    assert "add --start earliest" in forage.refuses("import", first.url, "t")
    forage.run("import", first.url, "t", "--start", "earliest")
    for topic in (second, first, second):
        forage.run("import", topic.url, "t")
    assert ids_in(sql) == [0, 1, 2, 3]
    assert "--topic" in forage.refuses("bookmark", "t", "--set", "0:0", code=2)


def test_following_commits_merges_and_stops_on_a_signal(forage, sql, topic):
    with following(forage, topic, "--commit-rows", 1) as follower:
        topic.send(clicks(range(18)))
        wait_until(lambda: stored_offsets(forage, topic) == [18])
        sql("INSERT INTO t VALUES (-1, NULL)")  # The table is free between commits.
        topic.grow(2)
        topic.send(clicks([18]), partition=1)
        wait_until(lambda: stored_offsets(forage, topic) == [18, 1])
        summary = stop(follower)
        assert "Committed 1 row; the lag is 0." in follower.log()
    assert summary["rows"] == 19 and summary["commits"] >= 19
    assert ids_in(sql) == list(range(-1, 19))
    assert forage.json("describe", "t")["files"] < 10
    assert forage.leftovers() == []


def test_a_signal_commits_what_has_arrived(forage, sql, topic):
    topic.send(clicks([0]))
    with following(forage, topic, every="1h") as follower:
        wait_until(lambda: "Committed" in follower.log())
        topic.send(clicks([1]))
        wait_until(lambda: group_offsets(topic, "forage.default.t") == [1])
        assert stop(follower, signal.SIGINT)["rows"] == 2
    assert ids_in(sql) == [0, 1]


def test_a_follower_does_not_refill_a_dropped_table(forage, sql, topic):
    topic.send(clicks([0]))
    with following(forage, topic) as follower:
        wait_until(lambda: "Committed" in follower.log())
        sql("DROP TABLE t")
        topic.send(clicks([1]))
        assert follower.wait(60) == 1 and "has been dropped" in follower.log()
