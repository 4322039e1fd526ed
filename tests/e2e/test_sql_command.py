"""The flags of `forage sql`, its output styles, its errors and its commands."""

import csv
import io
import json
import signal

import pytest
from sql_support import write

VALUES = r"""select 1 as n, '上海' as city, cast(null as string) as gone, '' as blank,
    'a,"b"\n' as odd, array(1.5D, null) as list, map(1, 'x') as pairs,
    timestamp '2021-03-15 01:02:03.4' as at, cast('hi' as binary) as bytes"""


def test_script_comes_from_a_file_or_standard_input(sql):
    script = "\ufeff-- it's; a comment\r\nselect 'a;b',\r\n  'c\r\nd'; -- 注释\r\nselect 2"
    write(sql.work / "a.hql", script)
    assert sql.command("-f", "a.hql").stdout == "a;b\tc\nd\n2\n"
    assert sql.command(stdin=script).stdout == "a;b\tc\nd\n2\n"


def test_comments_may_be_in_any_encoding_but_strings_not(sql):
    (sql.work / "a.hql").write_bytes("-- 注释\nselect 1;\nselect '上海';".encode("gbk"))
    done = sql.command("-S", "-f", "a.hql")
    assert (done.returncode, done.stdout) == (1, "1\n")
    assert "line 3" in done.stderr and "UTF-8" in done.stderr


def test_variables_come_from_flags_and_the_environment(sql):
    flags = ["--hivevar", "a=x=y, z", "-d", "b=2", "--hiveconf", "c=3"]
    assert sql("select '${a}', ${hivevar:b}, ${hiveconf:c}, '${env:TZ}'", *flags) == (
        "x=y, z\t2\t3\tUTC\n"
    )
    assert sql("set c=4; reset; set c; set nope", *flags) == "c=3\nnope is undefined\n"


def test_arguments_as_old_scripts_write_them(sql):
    script = "-- a comment first\nselect ${hiveconf:a}, '${b}'"
    assert sql(script, "-hiveconf", "a=1", "-hivevar", "b=[x,y]") == "1\t[x,y]\n"
    assert sql("set hive.cli.print.header=ture; select 1") == "1\n"


def test_an_undefined_variable_is_reported(sql):
    done = sql.command("-S", "--hiveconf", "day=1", "-e", "select '${day}'")
    assert done.stdout == "${day}\n"
    assert "did you mean ${hiveconf:day}?" in done.stderr
    assert "undefined variable" in sql.error("insert overwrite directory '/${day}' select 1")


def test_hiverc_runs_first_unless_another_file_is_named(sql):
    write(sql.user_home / ".hiverc", "set hivevar:who=rc; create database if not exists d; use d;")
    write(sql.work / "init.hql", "set hivevar:who=init;")
    query = "select '${who}', current_database()"
    assert sql(query) == "rc\td\n"
    assert sql(query, "--database", "default") == "rc\tdefault\n"
    assert sql(query, "-i", "init.hql", "--database", "D") == "init\td\n"


@pytest.mark.parametrize(
    "flags", [["-e", "select 1", "-f", "a"], ["--hivevar", "a"], ["--output", "xml"], ["--nope"]]
)
def test_wrong_usage(sql, flags):
    assert sql.command(*flags).returncode == 2


def test_silence_keeps_only_results(sql):
    assert "Wrote 1 row to default.t" in sql.command("-e", "create table t as select 1 a").stderr
    assert sql.command("-S", "-e", "insert into t values (2); select * from t").stderr == ""


def test_hive_header(sql):
    sql("create table t as select 1 as id; create table u (id int)")
    assert sql.lines(
        """set hive.cli.print.header=true; select * from t; select id, id + 1 from u; show tables;
        set hive.resultset.use.unique.column.names=false; select * from t"""
    ) == ["t.id", "1", "id\t_c1", "tab_name", "t", "u", "id", "1"]


def test_table_lines_up_chinese(sql):
    assert sql(
        "select stack(2, '湖北省', 67800, 'a\\tb', null) as (name, n)", "--output=table"
    ) == (
        "+--------+-------+\n"
        "| name   |     n |\n"
        "+--------+-------+\n"
        "| 湖北省 | 67800 |\n"
        "| a\\tb   |  NULL |\n"
        "+--------+-------+\n"
    )


def test_table_widens_for_later_rows(sql):
    rows = "select posexplode(split(space(2499), ' ')) as (i, b)"
    lines = sql(f"select i from ({rows}) r order by i", "--output=table").splitlines()
    assert [int(line.strip("| ")) for line in lines if line[-3].isdigit()] == list(range(2500))
    assert lines[-2:] == ["| 2499 |", "+------+"]


def test_csv(sql):
    text = sql(VALUES, "--output=csv")
    assert '1,上海,,"",' in text
    assert list(csv.DictReader(io.StringIO(text))) == [
        {
            "n": "1",
            "city": "上海",
            "gone": "",
            "blank": "",
            "odd": 'a,"b"\n',
            "list": "[1.5,null]",
            "pairs": '{"1":"x"}',
            "at": "2021-03-15 01:02:03.4",
            "bytes": "aGk=",
        }
    ]


def test_csv_keeps_text_from_running_as_a_formula(sql):
    done = sql.command("-S", "--output=csv", "-e", "select '=1+1' a, '-5' b, -5 c")
    assert done.stdout == 'a,b,c\n"\'=1+1",-5,-5\n'
    assert "1 value" in done.stderr


def test_json(sql):
    assert json.loads(sql(VALUES + ", cast('NaN' as double) as n", "--output=json")) == {
        "n": 1,
        "city": "上海",
        "gone": None,
        "blank": "",
        "odd": 'a,"b"\n',
        "list": [1.5, None],
        "pairs": {"1": "x"},
        "at": "2021-03-15 01:02:03.4",
        "bytes": "aGk=",
        "n_2": "NaN",
    }
    described = sql("create table t (a int comment 'x'); describe t", "--output=json")
    assert json.loads(described) == {"col_name": "a", "data_type": "int", "comment": "x"}


def test_an_error_points_into_the_file_and_stops_it(sql):
    sql("create table orders (id int)")
    script = "select 1;\nset hivevar:columns=id, id, id;\nselect ${columns} from ordres;\nselect 2;"
    write(sql.work / "a.hql", script)
    done = sql.command("-S", "-f", "a.hql")
    assert (done.returncode, done.stdout) == (1, "1\n")
    message, excerpt, caret = done.stderr.splitlines()
    assert "a.hql, line 3, column 24" in message and "'orders'?" in message
    assert excerpt[caret.index("^") :] == "ordres"


@pytest.mark.parametrize(
    ("script", "hint"),
    [
        ("selct 1", "SELECT"),
        ("crate table t (a int)", "CREATE"),
        ("create table u (a int) stored as parqet", "PARQUET"),
        ("use defualt", "default"),
        ("insert into t partition (dt2='a') select 1", "'dt'"),
        ("insert into t partition (dt='a') (idd) select 1", "'id'"),
        ("alter table t change idd n int", "'id'"),
    ],
)
def test_a_misspelling_gets_a_near_name(sql, script, hint):
    message = sql.error(f"create table t (id int) partitioned by (dt string);\n{script}")
    assert "line 2" in message and "did you mean" in message and hint in message


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("show index on t", "INDEX"),
        ("start transaction", "ACID"),
        ("rollback", "ACID"),
        ("create table t (a int) stored as mine", "the format 'mine'"),
        ("create table t (a int) row format serde 'my.SerDe'", "my.SerDe"),
        ("create table t (a int) stored by 'my.Handler'", "STORED BY"),
        ("set hive.exec.default.partition.name=none", "hive.exec.default.partition.name"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(sql, script, name):
    message = sql.error(script)
    assert name in message and "not supported" in message
    assert sql("show tables") == ""


def test_ignored_errors_still_fail_the_command(sql):
    done = sql.command("-S", "-e", "set hive.cli.errors.ignore=true; use nope; select 1")
    assert (done.returncode, done.stdout) == (1, "1\n")


def test_source_shares_the_session(sql):
    write(sql.work / "inner.hql", "set hivevar:b=${a}2;")
    write(sql.work / "loop.hql", "source loop.hql;")
    assert sql("set hivevar:a=1; source inner.hql; select ${b}; quit; select 3") == "12\n"
    assert "nest more than" in sql.error("source loop.hql")
    assert "missing.hql" in sql.error("source missing.hql")


def test_dfs_and_programs(sql):
    write(sql.work / "a b.txt", "x\n")
    script = "dfs -mkdir /in; dfs -put 'a b.txt' /in; dfs -cat /in/*; !echo $HOME | cat; select 1"
    assert sql.lines(script) == ["x", "$HOME | cat", "1"]
    assert "code 1" in sql.error("!false; select 1")
    assert "/nope" in sql.error("dfs -cat /nope; select 1")


def test_interrupt_ends_a_running_program(sql):
    write(sql.work / "slow.sh", "echo started; exec sleep 600")
    with sql.start("-S", "-e", "!sh slow.sh; create table t (a int)") as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
    assert sql("show tables") == ""
