"""Statements beyond the recorded cases. Expected listings are as Hive 2.3.9 prints them."""

import random
import re
import tempfile
from pathlib import Path

import pytest
from sql_support import write


def test_show_create_table(sql):
    sql(r"""create external table t (id int comment 'it\'s', `b c` array<string>) comment 'tab'
        partitioned by (dt string) row format delimited fields terminated by '\t'
        location '/data/t' tblproperties ('z' = 'a;b')""")
    shown = sql("show create table t")
    assert re.sub(r"\d{10}", "0", shown).splitlines() == [
        "CREATE EXTERNAL TABLE `t`(",
        r"  `id` int COMMENT 'it\'s', ",
        "  `b c` array<string>)",
        "COMMENT 'tab'",
        "PARTITIONED BY ( ",
        "  `dt` string)",
        "ROW FORMAT SERDE ",
        "  'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe' ",
        "WITH SERDEPROPERTIES ( ",
        r"  'field.delim'='\t', ",
        r"  'serialization.format'='\t') ",
        "STORED AS INPUTFORMAT ",
        "  'org.apache.hadoop.mapred.TextInputFormat' ",
        "OUTPUTFORMAT ",
        "  'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'",
        "LOCATION",
        "  '/data/t'",
        "TBLPROPERTIES (",
        "  'transient_lastDdlTime'='0', ",
        r"  'z'='a\;b')",
    ]


@pytest.mark.parametrize(
    "definition",
    [
        "table d.t (a map<string,struct<x:int,`from`:string>>) stored as orc",
        r"table d.t (`名` date comment '换\n行') row format delimited fields terminated by '\001'",
        "table d.t (a int) clustered by (a) into 2 buckets stored as parquet",
        "table d.t (a int) row format serde 'org.apache.hadoop.hive.serde2.OpenCSVSerde'",
        "view d.t (a, b) as select 1, 'x;y'",
    ],
)
def test_what_show_create_prints_makes_the_same_table(sql, definition):
    shown = sql(f"create database d; create {definition}; show create table d.t")
    again = sql(f"drop {definition.split()[0]} d.t; {shown}; show create table d.t")
    assert re.sub(r"\d{10}", "0", again) == re.sub(r"\d{10}", "0", shown)


def test_describe_formatted(sql):
    sql("create table t (id int) partitioned by (dt string); insert into t values (1, 'a')")
    table = sql.lines("describe formatted t")
    assert table[0] == "# col_name            \tdata_type           \tcomment             "
    assert "Location:           \t/user/hive/warehouse/t\t " in table
    assert "Table Type:         \tMANAGED_TABLE       \t " in table
    partition = sql.lines("describe formatted t partition (dt = 'a')")
    assert "Partition Value:    \t[a]                 \t " in partition
    assert "\tnumRows             \t1                   " in partition


def test_row_count_is_true_or_absent(sql):
    count = "show tblproperties t('numRows')"
    write(sql.work / "rows", "3\n4\n5\n")
    assert sql(f"create table t (a int); insert into t values (1), (2); {count}") == "2\t \n"
    assert "does not have" in sql(f"load data local inpath 'rows' into table t; {count}")
    assert sql(f"analyze table t compute statistics; {count}") == "5\t \n"
    skip = "alter table t set tblproperties ('skip.header.line.count' = '1')"
    assert "does not have" in sql(f"{skip}; {count}")


def test_values_convert_from_their_text(sql):
    assert (
        sql("""create table t (s string, b string, i tinyint, d decimal(20,2), f boolean);
        insert into t values (1.50, true, 300, 123456789012345678.12, false),
          (007, 'x', 1.9, '1', null);
        select * from t""")
        == "1.50\tTRUE\tNULL\t123456789012345678.12\tfalse\n007\tx\t1\t1.00\tNULL\n"
    )


def test_partition_values_take_their_columns_type(sql):
    write(sql.warehouse / "t/d=2021-03-02/h=07/rows", "1\n")
    assert sql.lines("""create table t (a int) partitioned by (d date, h int);
        alter table t recover partitions;
        insert overwrite table t partition (h = 7, d = '2021-3-2') values (2);
        insert into t partition (d = '2021-03-02', h = '010') values (3);
        alter table t add partition (d = '2021-03-02', h = 100);
        alter table t drop partition (h > 20);
        show partitions t; select a, h from t order by a""")[2:] == [
        "d=2021-03-02/h=07",
        "d=2021-03-02/h=10",
        "2\t7",
        "3\t10",
    ]
    assert "cannot hold 'x'" in sql.error("alter table t add partition (d = '2021-03-02', h = 'x')")
    assert "empty" in sql.error("alter table t drop partition (d = '')")
    assert "below the dynamic" in sql.error("insert into t partition (d, h = 1) select 1, null")


def test_a_static_and_a_dynamic_value_name_the_same_partition(sql):
    assert sql.lines("""create table t (a int) partitioned by (m decimal(5,2), f double, c char(3));
        insert into t partition (m = '1.50', f = 1, c = 'a') values (1);
        insert into t values (2, 1.5, 1, 'a'); show partitions t""") == ["m=1.5/f=1.0/c=a  "]


def test_a_range_spares_the_partition_of_nulls(sql):
    assert sql.lines("""create table t (a int) partitioned by (p string);
        insert into t partition (p) values (1, 'a'), (2, null);
        alter table t drop partition (p > '0'); select a from t""") == ["2"]


def test_overwrite_if_not_exists(sql):
    insert = "insert overwrite table t partition (p = 'a') if not exists select"
    script = f"create table t (a int) partitioned by (p string); {insert} 1; {insert} 2"
    assert sql(f"{script}; select a from t") == "1\n"


def test_strict_mode_holds_only_when_asked_for(sql):
    insert = "insert into t partition (p) select 1, 'a'"
    sql(f"create table t (a int) partitioned by (p string); {insert}")
    assert "strict" in sql.error(f"set hive.exec.dynamic.partition.mode=strict; {insert}")


def test_multi_insert_fills_several_partitions_of_one_table(sql):
    sql("""create table s as select explode(array(1, 2, 3)) as a;
        create table t (a int) partitioned by (p string);
        from s insert overwrite table t partition (p = 'low') select a where a < 3
          insert overwrite table t partition (p = 'high') select a where a = 3
          insert overwrite table s select sum(a)""")
    assert sql("select * from t order by a; select * from s") == "1\tlow\n2\tlow\n3\thigh\n6\n"
    twice = "from s insert overwrite table s select 1 insert overwrite table s select 2"
    assert "UNION ALL" in sql.error(twice)


@pytest.mark.parametrize("draw", ["rand", "random", "`rand`"])
def test_multi_insert_branches_see_the_same_random_rows(sql, draw):
    assert sql.lines(f"""create table s as select posexplode(split(space(499), ' ')) as (i, b);
        create table train (i int); create table test (i int);
        from (select i, {draw}() as r from s) x
          insert into train select i where r < 0.5 insert into test select x.i where r >= 0.5;
        select count(*), count(distinct i)
          from (select i from train union all select i from test) u;
        show tables""") == ["500\t500", "s", "test", "train"]


def test_a_view_keeps_its_meaning(sql):
    sql("""create database d; create table t as select 1 as a; create view d.v as select * from t;
        alter table t add columns (b int); create table d.t as select 2 as a""")
    assert sql("use d; select * from v; show views") == "1\nv\n"
    assert "itself" in sql.error("alter view d.v as select * from d.v")
    assert "is a view" in sql.error("insert into d.v select 1")
    temporary = "create temporary table x (a int); create view w as select * from x"
    assert "temporary" in sql.error(temporary)


def test_rename_moves_a_managed_table_between_databases(sql):
    sql("""create database d; create table t (a int) partitioned by (p string);
        insert into t partition (p = 'x') values (1); alter table t rename to d.u""")
    assert list(sql.stored()) == ["user/hive/warehouse/d.db/u/p=x/000000_0"]
    assert sql("select * from d.u") == "1\tx\n"


def test_a_change_of_type_that_old_files_may_not_fit_needs_a_setting(sql):
    sql("create table t as select '7' as a")
    change = "alter table t change a a int"
    setting = "hive.metastore.disallow.incompatible.col.type.changes=false"
    assert setting in sql.error(change)
    assert sql(f"set {setting}; {change}; select a + 1 from t") == "8\n"


def test_load_takes_wildcards_and_keeps_every_file(sql):
    for day in "12":
        write(sql.files / f"in/{day}/rows.txt", f"{day}\n")
        write(sql.files / f"in/{day}/_SUCCESS", "")
    sql("create table t (a int); load data inpath '/in/*/*' into table t")
    assert sorted(path.name for path in (sql.warehouse / "t").iterdir()) == [
        "rows.txt",
        "rows_copy_1.txt",
    ]
    own_file = "/user/hive/warehouse/t/rows_copy_1.txt"
    assert sql(f"load data inpath '{own_file}' overwrite into table t; select * from t") == "2\n"


def test_load_moves_files_from_another_disk(sql):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        rows = write(Path(folder) / "rows", "1\n")
        load = f"load data inpath 'file://{rows}' into table t"
        assert sql(f"create table t (a int); {load}; select * from t") == "1\n"
        assert not rows.exists()


def test_load_refuses_files_of_another_format(sql):
    rows = write(sql.work / "rows", "ORCID\n")
    sql("create table p stored as parquet as select 1 a; create table t (a string)")
    assert "is text" in sql.error("load data local inpath 'rows' into table p")
    assert "is parquet" in sql.error("load data inpath '/user/hive/warehouse/p' into table t")
    assert "LOCAL" in sql.error(f"load data inpath '{rows}' into table t")
    assert sql("load data local inpath 'rows' into table t; select * from t") == "ORCID\n"


def test_a_location_that_is_only_on_the_machine_is_pointed_out(sql):
    folder = write(sql.work / "data/rows", "1\n").parent
    done = sql.command("-S", "-e", f"create external table t (a int) location '{folder}'")
    assert f"file://{folder}" in done.stderr


def test_explain_runs_nothing(sql):
    plan = sql("create table t as select 1 a; explain insert into t select a + 1 from t")
    assert "default.t" in plan
    assert sql("select * from t") == "1\n"


@pytest.mark.parametrize("stored_as", ["textfile", "orc"])
def test_random_changes_agree_with_a_model(sql, stored_as):
    chance = random.Random(stored_as)
    model = {}
    script = [f"create table t (a int) partitioned by (p string) stored as {stored_as}"]
    expected = []
    for row in range(60):
        p, other = chance.sample(["x", "a/b", "10:30", "上海", "50%"], 2)
        part = f"partition (p = '{p}')"
        write(sql.work / f"rows{row}", f"{row}\n")
        match chance.randrange(7):
            case 0 | 1:
                script.append(f"insert into t {part} values ({row})")
                model.setdefault(p, []).append(row)
            case 2:
                script.append(
                    f"insert overwrite table t select a, '{other}' from t where p = '{p}'"
                )
                model |= {other: list(model[p])} if model.get(p) else {}
            case 3:
                script.append(f"alter table t drop {part}")
                model.pop(p, None)
            case 4 if p in model and other not in model:
                script.append(f"alter table t {part} rename to partition (p = '{other}')")
                model[other] = model.pop(p)
            case 5 if p in model:
                script.append(f"truncate table t {part}")
                model[p] = []
            case 6 if stored_as == "textfile":
                script.append(f"load data local inpath 'rows{row}' overwrite into table t {part}")
                model[p] = [row]
            case _:
                script.append("alter table t rename to u; alter table u rename to t; msck table t")
        if row % 4 == 0:
            script.append("select p, a from t order by p, a")
            expected += [f"{p}\t{a}" for p in sorted(model) for a in sorted(model[p])]
    assert sql.lines(";\n".join(script)) == expected
    assert sql.forage.leftovers() == []


def test_concatenate_merges_the_files_of_the_named_partition(sql):
    insert = "INSERT INTO t PARTITION (p) VALUES (1, 'a'), (2, 'b');"
    assert sql.lines(
        f"""CREATE TABLE t (id INT) PARTITIONED BY (p STRING) STORED AS ORC; {insert * 2}
            ALTER TABLE t PARTITION (p = 'a') CONCATENATE;
            SELECT p, count(*), count(DISTINCT input__file__name) FROM t GROUP BY p ORDER BY p"""
    ) == ["a\t2\t1", "b\t2\t2"]
