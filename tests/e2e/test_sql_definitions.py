"""Statements that only advise Hive's planner, and the rarer forms of CREATE, ALTER and INSERT."""

import pytest
from sql_support import write

TABLE = (
    "create table t (k int, v string) partitioned by (d string);"
    "insert into t partition (d='7') values (1, 'a');"
)


@pytest.mark.parametrize(
    "statement",
    [
        "alter table t add constraint pk primary key (k) disable novalidate rely",
        "alter table t add constraint fk foreign key (k) references o (k) disable novalidate",
        "alter table t add constraint u unique (k, v) not enforced",
        "alter table t add constraint c check (k > 0) disable",
        "alter table t drop constraint pk",
        "alter table t change column k k int constraint nn not null disable novalidate rely",
        "alter table t skewed by (k, v) on ((1, 'a'), (2, 'b')) stored as directories",
        "alter table t not skewed",
        "alter table t not stored as directories",
        "alter table t partition (d='7') update statistics set ('numRows'='1600')",
        "alter table t update statistics for column k set ('numDVs'='19')",
        "alter table t touch partition (d='7')",
        "create index i on table t (k) as 'COMPACT' with deferred rebuild"
        " idxproperties ('a'='b') in table ti stored as orc comment 'c'",
        "alter index i on t partition (d='7') rebuild",
        "drop index if exists i on gone",
    ],
)
def test_advice_to_the_planner_changes_nothing(sql, statement):
    sql(TABLE)
    before = sql.stored()
    assert sql(f"{statement}; select * from t; show tables") == "1\ta\t7\nt\n"
    assert sql.stored() == before


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("alter table t add constraint pk primary key (kk) disable", "has no column 'kk'"),
        ("create index i on table gone (k) as 'compact'", "there is no table"),
        ("alter table t add constraint pk primary key (k)", "enforcing the constraint PRIMARY KEY"),
        ("create table n (k int not null)", "enforcing the constraint NOT NULL is not supported"),
        ("create table n (k int default 1)", "DEFAULT is not supported"),
        ("alter table t set skewed location (1='/a')", "SET SKEWED LOCATION is not supported"),
        ("set hive.support.quoted.identifiers=standard", "not supported"),
        ("set mapreduce.input.pathFilter.class=a.B", "INPUT__FILE__NAME"),
        ("set hive.autogen.columnalias.prefix.label=col", "name the columns with AS"),
    ],
)
def test_advice_that_would_be_wrong_to_ignore_is_refused(sql, statement, message):
    assert message in sql.error(TABLE + statement)


@pytest.mark.parametrize(
    "statement",
    [
        "explain formatted extended select 1",
        "describe pretty t",
        "create table n (l array<int>); describe n l.$elem$",
        "alter table t unset tblproperties if exists ('a'='b')",
        "alter table t update statistics for k set ('numDVs'='1') comment 'c'",
        "create view w as select 1; alter view w as set tblproperties ('a'='b')",
    ],
)
def test_rare_spellings_of_hives_grammar(sql, statement):
    assert sql(f"{TABLE}{statement}; select 'done'").endswith("done\n")


@pytest.mark.parametrize(
    "statement",
    [
        "explain rewrite select 1",
        "explain extended vectorization select 1",
        "drop table t for replication('1')",
        "alter table t drop partition (d='7') for metadata replication('1')",
        "alter table t touch partition (d='7') partition (d='8')",
        "alter view w add partition (d='7')",
        "analyze table t cache metadata",
        "msck repair table t partition (d='7')",
        "create table n (a int) stored as inputformat 'a' outputformat 'b' inputdriver 'c'",
    ],
)
def test_hives_other_forms_are_refused_by_name(sql, statement):
    assert "not supported" in sql.error(statement)


def test_columns_may_be_named_like_constraints(sql):
    sql("create table c (a int primary key disable, unique int, check int, constraint int)")
    assert sql("show columns in c").split() == ["a", "unique", "check", "constraint"]


def test_a_list_bucketed_folder_is_read_whole(sql):
    write(sql.files / "skewed/k=1/000000_0", "1\n")
    write(sql.files / "skewed/HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME/000000_0", "2\n")
    sql(
        "create external table s (k int) skewed by (k) on (1) stored as directories"
        " location '/skewed'"
    )
    assert sql("select sum(k) from s") == "3\n"


def test_a_partition_column_changes_its_type_only_if_every_value_survives(sql):
    sql(TABLE + "alter table t add partition (d='07') partition (d='x')")
    change = "alter table t partition column (d int comment 'day')"
    assert "d=07 and d=7 would be one" in sql.error(change)
    sql("alter table t drop partition (d='07')")
    assert "int cannot hold the partition d=x" in sql.error(change)
    sql(f"alter table t drop partition (d='x'); {change}")
    assert sql("select d + 1 from t") == "8\n"


@pytest.mark.parametrize(
    ("value", "kind"), [("1.25", "decimal(3,1)"), ("1.5", "int"), ("9007199254740993", "double")]
)
def test_a_partition_columns_new_type_may_round_no_value(sql, value, kind):
    sql(TABLE + f"alter table t add partition (d='{value}') partition (d='08.0')")
    change = f"alter table t partition column (d {kind})"
    assert f"cannot hold the partition d={value}" in sql.error(change)
    sql(f"alter table t drop partition (d='{value}'); {change}")


@pytest.mark.parametrize("kind", ["stored as orc", "stored by iceberg"])
def test_branches_of_one_insert_fill_one_partitioned_table(sql, kind):
    sql(
        "create table s (v int, d int); insert into s values (1, 5), (2, null), (3, 5);"
        f"create table t (v int) partitioned by (d int, h int) {kind};"
        "insert into t partition (d, h) values (8, 5, 0), (9, 6, 0);"
        "from s insert overwrite table t partition (d, h) select v, d, 0 where v = 1"
        " insert overwrite table t partition (d=7, h) select v, v where v < 3"
        " insert overwrite table t partition (d, h) select v, d, 0 where v > 1"
    )
    assert sql.lines("select * from t order by v, d") == [
        "1\t5\t0",
        "1\t7\t1",
        "2\tNULL\t0",
        "2\t7\t2",
        "3\t5\t0",
        "9\t6\t0",
    ]


def test_two_overwrites_of_one_named_partition_are_refused(sql):
    branch = " insert overwrite table t partition (d='7') select k, v"
    assert "an earlier INSERT" in sql.error(f"{TABLE} from t{branch}{branch}")


def test_a_column_list_may_leave_out_a_dynamic_partition_column(sql):
    sql(
        "create table p (a int) partitioned by (d string, h int);"
        "insert into p partition (d, h) (a, h) values (1, 2);"
        "insert into p partition (d, h) (a) values (3, 'x', 4)"
    )
    assert sql("select * from p order by a") == "1\t__HIVE_DEFAULT_PARTITION__\t2\n3\tx\t4\n"


def test_truncating_columns_sets_them_to_null(sql):
    sql(TABLE + "insert into t partition (d='8') values (2, 'b')")
    sql("truncate table t partition (d='8') columns (v)")
    assert sql("select * from t order by k") == "1\ta\t7\n2\tNULL\t8\n"


@pytest.mark.parametrize(
    "kind", ["table t {}", "table t {} stored by iceberg", "temporary table t {}"]
)
def test_columns_are_truncated_in_the_partition_of_nulls(sql, kind):
    assert sql.lines(f"""create {kind.format("(k int, v int) partitioned by (d string, h int)")};
        insert into t values (1, 1, null, 1), (2, 2, 'x', null), (3, 3, 'x', 3);
        truncate table t partition (d='__HIVE_DEFAULT_PARTITION__') columns (v);
        truncate table t partition (d='x', h='__HIVE_DEFAULT_PARTITION__') columns (v);
        select v from t order by k""") == ["NULL", "NULL", "3"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("truncate table t columns (d)", "the partition column 'd' cannot be truncated"),
        ("truncate table t columns (vv)", "has no column 'vv'"),
        ("truncate table t partition (k=1) columns (v)", "has no partition column 'k'"),
        ("truncate table t partition (d='9') columns (v)", "has no such partition"),
        ("create external table e (k int); truncate table e columns (k)", "an external table"),
    ],
)
def test_truncating_columns_is_checked_like_any_truncate(sql, statement, message):
    assert message in sql.error(TABLE + statement)


def test_a_slash_in_a_name_stays_out_of_the_path(sql):
    sql("create table `a/b` as select 1 k; alter table `a/b` rename to `c/d`")
    assert sql("select * from `c/d`; show tables") == "1\nc/d\n"
    assert [path.name for path in sql.warehouse.glob("[!.]*")] == ["c-47-d"]
    assert "cannot name" in sql.error("create table `../x` (k int)")
    assert sql("drop table `c/d`; show tables") == ""


def test_settings_give_new_tables_properties(sql):
    sql(
        "create table m (k int) tblproperties ('a'='1', 'b'='2');"
        "set hive.table.parameters.default=c=3,d=x=y;"
        "set hive.ddl.createtablelike.properties.whitelist=a;"
        "create table n like m tblproperties ('c'='4')"
    )
    properties = dict(line.split("\t") for line in sql.lines("show tblproperties n"))
    assert [properties.get(name) for name in "abcd"] == ["1", None, "4", "x=y"]


def test_partition_names_may_be_shown_decoded(sql):
    sql("create table p (k int) partitioned by (d string); alter table p add partition (d='a:b')")
    script = "show partitions p; set hive.decode.partition.name=true; show partitions p"
    assert sql(script) == "d=a%3Ab\nd=a:b\n"


@pytest.mark.parametrize(
    "clauses",
    [
        "partitioned by (d) stored as orc as",
        "partitioned by (d) stored by iceberg as",
        "using parquet comment 'c' partitioned by (d)",
        "using iceberg partitioned by (d) tblproperties ('a'='b') as",
    ],
)
def test_a_table_from_a_query_is_partitioned_by_one_of_its_columns(sql, clauses):
    sql(f"create table t {clauses} select 'x' d, 1 k union all select 'y', 2")
    assert sql("show partitions t; select k, d from t order by k") == "d=x\nd=y\n1\tx\n2\ty\n"


def test_sparks_table_at_a_location_keeps_its_files(sql):
    sql(
        "create table t (at timestamp, k int) using iceberg location '/t' partitioned by (days(at));"
        "insert overwrite t values ('2020-01-02 03:04:05', 1)"
    )
    assert sql("show partitions t; drop table t") == "at_day=2020-01-02\n"
    assert list((sql.files / "t").rglob("*.parquet"))


def test_temporary_views_and_cached_queries_end_with_the_session(sql):
    script = (
        "cache table c as (select 1 k); cache table c; uncache table c;"
        "create temporary view v as select k + 1 n from c;"
        "create or replace temp view w as select * from v;"
        "alter view v as select k + 2 n from c; select * from w; drop view w; show tables; show views"
    )
    assert sql(script) == "3\nc\nv\nv\n"
    assert sql("show tables") == ""
    assert "from itself" in sql.error(TABLE + "create temporary view t as select * from t")
    permanent = "create temporary view v as select 1; create view p as select * from v"
    assert "cannot use the temporary" in sql.error(permanent)


@pytest.mark.parametrize(
    "statement",
    [
        "create table t (k int) using csv",
        "create table t (k int) using parquet options (a 'b')",
        "create or replace table t as select 1",
        "create temporary view v using csv",
        "insert overwrite directory '/d' using csv select 1",
        "insert into a.b.c select 1",
    ],
)
def test_sparks_other_forms_are_refused_by_name(sql, statement):
    assert "not supported" in sql.error(statement)
