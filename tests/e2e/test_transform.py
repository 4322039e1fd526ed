"""TRANSFORM, MAP and REDUCE, with the files that a session adds for them."""

import os
import random
import signal
import sys
import tarfile
import time
import zipfile
from pathlib import Path

import pytest
from site_support import one_page, panel
from sql_support import write

MANY = "(select explode(split(space(299), ' ')) a) x, (select posexplode(split(space(999), ' ')) as (n, b)) y"


@pytest.fixture
def words(sql):
    sql("""create table t (k string, n int);
        insert into t values ('b', 2), ('a', 3), (null, 5), ('b', 1), ('a', 4)""")
    return sql


def script(sql, name, text):
    """The ADD FILE of a shell script that is not yet executable."""
    write(sql.work / name, f"#!/bin/sh\n{text}\n")
    return f"add file {name};"


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_the_default_form_has_tabs_nulls_and_json(sql):
    assert sql.lines(r"""
        select transform(1, null, 'a b', array(1, null), map('k', named_struct('x', 'q"')),
            cast(null as int), if(false, array(1), null), 1.50, binary('raw'), '\\N')
          using 'tr \t |' as line;
        select transform(1, 2, 3) using 'cat';
        select value is null, key from (select transform(1) using 'cat') s;
        select transform(1, 2, 3) using 'cat' as (a, b);
        select a + 1, b, c[1], d from (select transform('7', 'x', 'p\002q', '2020-01-02')
          using 'cat' as a int, b double, c array<string>, d date) s;
        select transform('a\tb', 'c') using 'cut -f2' as x;
        select transform(1) using 'printf a\r\nb\rc' as x""") == [
        r'1|\N|a b|[1,null]|{"k":{"x":"q\""}}|\N|\N|1.5|raw|\N',
        "1\t2\t3",
        "true\t1",
        "1\t2",
        "8\tNULL\tq\t2020-01-02",
        "b",
        *"abc",
    ]


def test_row_formats_apply_to_each_side(sql):
    assert sql.lines(r"""
        select transform(1, null, array(2, 3)) row format delimited fields terminated by ','
          collection items terminated by ':' null defined as '-' using 'cat' as line;
        select transform('a;b|c') using 'cat' as x, y array<string>
          row format delimited fields terminated by '\073' collection items terminated by '|';
        select transform(1, 2) row format delimited using 'tr \001 +' as x;
        select transform('a,b', 2) row format serde 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
          using 'cat' as x;
        select transform('x=1') using 'cat' as a, b int
          row format serde 'org.apache.hadoop.hive.serde2.RegexSerDe'
          with serdeproperties ('input.regex' = '(.*)=(.*)')""") == [
        "1,-,2:3",
        'a\t["b","c"]',
        "1+2",
        '"a,b","2"',
        "x\t1",
    ]


def test_escaping_brings_any_text_back_whole(sql):
    chance = random.Random(20)
    texts = ["".join(chance.choices("\\\t\n\rntrN é", k=chance.randrange(7))) for _ in range(300)]
    texts = [text for text in texts if text != "\\N"]
    rows = ", ".join(f"('{text.encode().hex()}')" for text in texts)
    lines = sql.lines(f"""set hive.transform.escape.input=true;
        select lower(hex(a)), b is null, lower(hex(c)) from (
          select transform(s, null, s) using 'cat' as a, b, c
          from (select decode(unhex(h), 'UTF-8') s from (values {rows}) v (h)) x) y""")
    assert lines == [f"{text.encode().hex()}\ttrue\t{text.encode().hex()}" for text in texts]


def test_a_reducer_gets_its_keys_together(words):
    add = script(words, "runs", "cut -f1 | uniq -c | awk '{print $2 \"\\t\" $1}'")
    runs = ["NULL\t1", "a\t2", "b\t2"]
    assert words.lines(f"""{add}
        from (from t map k, n using 'cat' as k, n cluster by k) m reduce k, n using 'runs';
        from (select * from t distribute by k) m select transform(*) using './runs';
        create view spread as select * from t distribute by k;
        reduce k using 'sh runs' from spread;
        from (select * from t distribute by k sort by k desc, n) m reduce n using 'paste -sd,' as x
        """) == [*runs * 3, "1,2,3,4,5"]


def test_scripts_work_wherever_a_query_does(words):
    assert words.lines("""
        create view upper as select transform(*) using 'tr a-z A-Z' as k, n int from t where n < 5;
        alter table t add columns (extra int);
        select count(*) from upper a join upper b on a.k = b.k;
        select sum(n) from t where n in (select transform(n + 1) using 'cat' as m int from t);
        select sum(x) from (select transform(k, sum(n)) using 'cut -f2' as x int from t group by k
          union all select transform(100) using 'cat' as x int) u;
        create table made stored as parquet as
          select transform(k, n) using 'cat' as k, n bigint from upper order by n desc limit 2;
        select * from made;
        select transform(k) using 'false' from made where n > 9;
        delete from made where n in (select transform(3) using 'cat' as n int);
        select * from made""") == ["8", "14", "115", "A\t4", "A\t3", "A\t4"]
    assert "stage_0 is the output of the script" in words("explain select * from upper")
    words.forage.run("export", "upper", words.work / "out.csv", code=0)
    assert "B,2" in (words.work / "out.csv").read_text()


def test_a_script_runs_once_however_often_its_rows_are_read(words):
    log = words.work / "runs.log"
    add = script(words, "logged", f"echo run >> {log}; cat")
    source = "(select transform(k, n) using 'logged' as k, n int from t)"
    for query, expected in [
        (f"with s as {source} select count(*) from s a, s b limit 1", ["25"]),
        (f"select max(c) from (select count(*) over (partition by k) c from {source} s) w", ["2"]),
        (
            f"""with recursive s as {source},
                r (i) as (select 0 union select n from r join s on n = i + 1) select max(i) from r""",
            ["5"],
        ),
        (
            f"""create table a (n int); create table b (n int);
                from {source} s insert into a select n insert into b reduce n using 'cat' as n;
                select sum(a.n) from a join b on a.n = b.n""",
            ["15"],
        ),
    ]:
        assert words.lines(add + query) == expected
        assert log.read_text() == "run\n"
        log.unlink()


@pytest.mark.parametrize("command", ["cat", "tac", 'sh -c "tee /dev/stderr"'])
def test_no_buffering_blocks_the_query(sql, command):
    result = sql.command(
        "-S",
        "-e",
        f"select count(*), sum(n) from (select transform(n) using '{command}' as n int from {MANY}) s",
        code=0,
    )
    assert result.stdout == f"300000\t{300 * 499500}\n"
    assert len(result.stderr) < 110_000


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("cat; echo first >&2; printf 'bad row' >&2; exit 3", "ended with code 3: first / bad row"),
        ("cat; kill -9 $$", "was ended by signal 9"),
        ("sleep 100 & exit 4", "ended with code 4"),
        ("head -n 1", "allow.partial.consumption"),
        ("cat; printf '\\377\\n'", "not UTF-8"),
    ],
)
def test_a_script_that_fails_commits_nothing(words, body, message):
    before = words.stored()
    add = script(words, "bad", body)
    query = f"select transform(n, n) using 'bad' from {MANY}"
    assert message in words.error(f"{add} insert overwrite table t {query}")
    assert words.stored() == before


@pytest.mark.parametrize(
    "query",
    [
        "{} limit 1",
        "select k, n from t where exists ({})",
        "select s.* from ({}) s join (select * from t where n > 9) none on s.key = none.k",
        "select transform(*) using 'cat' from ({}) s limit 1",
        "select transform(*) using 'head -n 1' from ({}) s",
    ],
)
def test_a_write_awaits_a_script_whose_further_rows_it_does_not_need(words, query):
    rows = query.format(f"select transform(n, n) using 'late' from {MANY}")
    insert = f"set hive.exec.script.allow.partial.consumption=true; insert into t {rows}"
    before = words.stored()
    assert "ended with code 3" in words.error(script(words, "late", "cat; exit 3") + insert)
    assert words.stored() == before
    words(script(words, "late", f"cat; touch {words.work}/ended") + insert)
    assert (words.work / "ended").exists()


def test_a_limit_ends_the_input_of_a_script_that_is_awaited(sql):
    endless = f"select transform(x.a) using 'cat' as a from {MANY}, (select explode(sequence(1, 99999))) z"
    assert sql(f"create table few as {endless} limit 2; select count(*) from few") == "2\n"


def test_update_and_merge_read_a_script_over_their_own_table(words):
    merge = """merge into t using (select transform(k, n) using '{}' as k, n int from t) s
        on t.n = s.n when matched then update set k = s.k"""
    words(merge.format("tr ab xy"))
    words("update t set n = 0 where n in (select transform(n + 3) using 'cat' as m int from t)")
    assert "code 3" in words.error(script(words, "bad", "tr x z; exit 3") + merge.format("bad"))
    assert words.lines("select * from t order by n, k") == [
        "NULL\t0",
        "x\t0",
        "y\t1",
        "y\t2",
        "x\t3",
    ]


def test_a_failure_before_a_script_or_beside_it_ends_the_query(words):
    assert "code 1" in words.error("""select transform(key) using 'cat'
        from (select transform(k) using 'false' from t) s""")
    assert (
        "ASSERT_TRUE"
        in words.error(
            f"select transform(assert_true(n < 999)) using 'sleep 100' from {MANY}"
        ).upper()
    )


def test_a_script_may_stop_early_or_be_stopped(sql):
    assert sql.lines(f"""select transform(1) using 'yes' as y limit 2;
        select transform(y) using 'cat' as y from (select transform(1) using 'yes' as y) s limit 1;
        select transform(1) using 'echo made' as y;
        set hive.exec.script.allow.partial.consumption=true;
        select transform('x', n) using 'head -n 1' as y from {MANY}""") == [*"yyy", "made", "x"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_forage_ends_the_scripts_children(words, number):
    before = words.stored()
    pids = words.work / "pids"
    add = script(
        words, "slow", f"cat; sleep 100 & echo $$ $! > {pids}.new; mv {pids}.new {pids}; wait"
    )
    process = words.start("-e", f"{add} insert into t select transform(k, n) using 'slow' from t")
    wait_until(pids.exists)
    os.kill(process.pid, number)
    assert process.wait(30) != 0
    wait_until(lambda: not any(map(is_running, pids.read_text().split())))
    assert words.lines("select count(*) from t") == ["5"]
    assert words.stored() == before


def test_the_environment_has_the_settings_and_no_secrets(sql):
    sql.forage.env |= {"MYSQL_PWD": "hush1", "SOURCE": "mysql://u:hush2@h/d", "PLAIN": "kept"}
    shown = sql("""set my.day-of=7; set db.password=hush3; set copy=${hiveconf:db.password};
        set hive.script.operator.id.env.var=MY_ID; select transform(1) using 'env' as line""")
    assert {"my_day_of=7", "PLAIN=kept", "MY_ID=SCR_0"} <= set(shown.splitlines())
    assert "hush" not in shown


def test_added_files_and_archives_lie_in_the_working_folder(sql):
    write(sql.work / "lib/names.txt", "ann\n")
    write(sql.work / "main.py", "print(open('lib/names.txt').read().strip())\n")
    script(sql, "stored.sh", "echo stored")
    with tarfile.open(sql.work / "a.tar.gz", "w:gz") as archive:
        archive.add(sql.work / "lib", "lib")
    with zipfile.ZipFile(sql.work / "b.zip", "w") as archive:
        archive.writestr("z.txt", "zip\n")
    assert sql.lines(f"""add files main.py lib; add archives a.tar.gz#env b.zip;
        select transform(1) using '{sys.executable} main.py' as x;
        select transform(1) using 'cat env/lib/names.txt b.zip/z.txt' as x;
        dfs -put stored.sh /; select transform(1) using 'hdfs:///stored.sh' as x;
        add file hdfs:///stored.sh; delete file ./main.py; delete archives; list files;
        select transform(1) using 'ls' as x""") == [
        *["ann", "ann", "zip", "stored"],
        *["lib", "hdfs:///stored.sh", "lib", "stored.sh"],
    ]
    assert not list((sql.home / "spill").iterdir())


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select transform(1) using 'nowhere.py'", "ADD FILE"),
        ("select transform(1) using ' '", "command is empty"),
        ("select transform(1) using cat", "a command in quotes"),
        ("select transform(1) using 'cat' as a, a", "two columns are named"),
        ("select transform(1) row format serde 'my.SerDe' using 'cat'", "my.SerDe"),
        ("select transform(1) using 'cat' recordreader 'my.Reader'", "my.Reader"),
    ],
)
def test_what_cannot_run_is_refused_by_name(sql, query, message):
    assert message in sql.error(query)


def test_an_endless_recursion_stops_at_its_limit(sql):
    query = (
        "with recursive n (i) as (select 1 union all select i + 1 from n {}) select max(i) from n"
    )
    assert "has not ended after 10,000 rounds" in sql.error(query.format(""))
    limited = "set forage.recursion.rounds=5;" + query
    assert sql(limited.format("where i < 5")) == "5\n"
    assert "after 5 rounds" in sql.error(limited.format("where i < 6"))


def test_rows_that_multiply_stop_within_their_round(sql):
    query = """set forage.recursion.rows={}; with recursive n (i) as (select 1 union all
        select i + 1 from n, (select explode(split(space(99), ' '))) x where i < 3) select count(*) from n"""
    assert sql(query.format(10_100)) == "10101\n"
    assert "has not ended after 10,099 rows" in sql.error(query.format(10_099))


def test_a_recursion_can_be_interrupted(sql):
    process = sql.start(
        "-e",
        """set forage.recursion.rounds=2000000000; !touch started;
        with recursive n (i) as (select 1 union all select i from n) select count(*) from n""",
    )
    wait_until((sql.work / "started").exists)
    time.sleep(0.3)
    os.kill(process.pid, signal.SIGINT)
    assert process.wait(30) == 1


def test_a_reducers_order_outlasts_a_subquery_and_a_shared_from(words):
    assert words.lines(f"""
        from (select * from t sort by n desc) m reduce n using 'paste -sd,' as x
          where n in (select n from {MANY});
        create table a (x string); create table b (x string);
        from (from t map k, n using 'cat' as k, n distribute by n) m
          insert into a reduce n using 'paste -sd,' as x insert into b reduce n using 'tail -n 1' as x;
        select * from a, b""") == ["5,4,3,2,1", "1,2,3,4,5\t5"]


def test_a_stored_from_keeps_a_reducers_keys_together(words):
    assert words.lines("""create table a (x string); create table b (n int);
        from (select k, n, rand() r from t where n < 5 distribute by k) m
          insert into a reduce k using 'paste -sd,' as x insert into b select n;
        select * from a""") == ["a,a,b,b"]


def test_a_dashboard_runs_no_script(words, serve):
    mark = words.work / "mark"
    query = f"select transform(k) using 'touch {mark}' from t"
    words(f"create view touching as {query}")
    tables = ({"type": "table", "sql": text} for text in (query, "select * from touching"))
    site = serve(one_page(*tables))
    for number in (1, 2):
        site.error(panel(number), 500)
    assert "run no programs here" in site.log.read_text()
    assert not mark.exists()


@pytest.mark.parametrize("start", ["create view v as {}; from v", "with v as ({}) from v"])
def test_a_stored_view_keeps_a_reducers_keys_together(sql, start):
    sql("create table s as select explode(array(1, 2, 1, 2)) k; create table a (k int)")
    sql(
        start.format("select k, rand() r from s distribute by k")
        + " insert into a reduce k using 'uniq' as k insert into a select k where r < 0"
    )
    assert sql("select k from a order by k") == "1\n2\n"
