"""Where Java functions are kept and found, and the life of their worker."""

import shutil
import signal
from pathlib import Path

import pytest
from java_support import declaring, failures, jar, with_java  # noqa: F401
from metastore_support import Hive, connected
from pipeline_support import Pipeline, wait_until
from site_support import one_page, panel
from sql_support import write

from harness.java_server import spark_jars
from harness.metastore import Metastore

# ruff: noqa: F811


@pytest.fixture
def java(sql):
    return with_java(sql)


def test_a_permanent_function_serves_later_sessions_views_changes_and_exports(java, jar):
    java(
        f"""dfs -mkdir -p /udf; dfs -put {jar} /udf/f.jar; CREATE DATABASE lib; USE lib;
            CREATE FUNCTION shout AS 'Functions$Shout' USING JAR 'hdfs:///udf/f.jar';
            CREATE FUNCTION lib.words AS 'Functions$Words' USING JAR 'hdfs:///udf/f.jar';
            CREATE TABLE default.t (s STRING) PARTITIONED BY (p STRING);
            INSERT INTO default.t PARTITION (p) VALUES ('a b', 'X!'), ('c', 'Y!');
            CREATE VIEW default.v AS SELECT shout(s) AS loud FROM default.t GROUP BY shout(s)"""
    )
    lines = java.lines(
        """SHOW FUNCTIONS LIKE 'lib.*'; DESCRIBE FUNCTION EXTENDED lib.shout;
           SELECT loud FROM v ORDER BY loud;
           SELECT word FROM t LATERAL VIEW lib.words(s) w WHERE p = `lib.shout`('x');
           UPDATE t SET s = lib.shout(s) WHERE lib.shout(s) = 'C!';
           MERGE INTO t USING (SELECT 'a b' AS s) u ON lib.shout(t.s) = lib.shout(u.s)
           WHEN MATCHED THEN UPDATE SET s = lib.shout('merged');
           SELECT s FROM t ORDER BY s;
           EXPLAIN SELECT s FROM t WHERE lib.shout(p) = 'X!!'"""
    )
    assert lines[:13] == [
        *("lib.shout", "lib.words", "lib.shout(s) - in capitals", "Try lib.shout('a')"),
        *("Function class:Functions$Shout", "Function type:PERSISTENT"),
        *("Resource:hdfs:///udf/f.jar", "A B!", "C!", "a", "b", "C!", "MERGED!"),
    ]
    assert "1 partition" in lines[13]
    java.forage.run("export", "--query", "SELECT * FROM v WHERE loud < 'D'", "out.csv")
    assert (java.forage.folder / "out.csv").read_text().split() == ["loud", "C!!"]


def test_a_function_finds_its_files_and_hives_session(java, jar):
    write(java.work / "words.txt", "plain")
    shutil.make_archive(java.work / "pack", "gztar", java.work, "words.txt")
    resources = f"JAR '{jar}', FILE 'words.txt', ARCHIVE 'pack.tar.gz'"
    java(f"CREATE FUNCTION f AS 'Functions$ReadFile' USING {resources}")
    script = "SET a.b=c; SELECT f('words.txt'), f('pack.tar.gz/words.txt'), session_setting('a.b')"
    assert java(declaring(jar, script)) == "plain\tplain\tc\n"


def test_names_and_text_need_not_be_ascii_under_the_c_locale(java, jar):
    java.forage.env["LC_ALL"] = "C"
    write(java.work / "词典.txt", "plain")
    script = (
        "ADD FILE 词典.txt; SELECT read_file('词典.txt'), shout('a long é'), shout('湖北 and on')"
    )
    moved = shutil.copy(jar, java.work / "函数.jar")
    assert java(declaring(moved, script)) == "plain\tA LONG É!\t湖北 AND ON!\n"


def test_the_worker_gets_no_secrets_and_no_settings_of_earlier_statements(java, jar, tmp_path):
    site = {"fs.s3a.secret.key": "hunter2", "site.colour": "red"}
    entries = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in site.items())
    write(tmp_path / "conf/core-site.xml", f"<configuration>{''.join(entries)}</configuration>")
    java.forage.env |= {"HADOOP_CONF_DIR": str(tmp_path / "conf"), "COLOUR": "blue"}
    java.forage.env |= {"MYSQL_PWD": "hunter2"}
    java.forage.env["JAVA_TOOL_OPTIONS"] += " -Djavax.net.ssl.keyStorePassword=hunter3"
    script = """SELECT setting('site.colour'), setting('fs.s3a.secret.key') IS NULL;
                SELECT has_context();
                SELECT reflect('java.lang.System', 'getenv', 'COLOUR'),
                       reflect('java.lang.System', 'getenv', 'MYSQL_PWD');
                SELECT misbehave('halt')"""
    lines, messages = failures(java, declaring(jar, script))
    assert lines == ["red\ttrue", "false", "blue\tnull"]
    assert "ended with code 4" in messages
    assert "hunter3" not in messages


def test_statements_on_functions_check_what_they_are_given(java, jar):
    shout = f"AS 'Functions$Shout' USING JAR '{jar}'"
    lines, messages = failures(
        java,
        f"""CREATE TEMPORARY FUNCTION f AS 'Functions$Shout';
            CREATE TEMPORARY FUNCTION f AS 'java.lang.String';
            CREATE TEMPORARY FUNCTION d.f {shout};
            CREATE FUNCTION nowhere.f {shout};
            CREATE FUNCTION f AS 'Functions$Shout' USING JAR 'missing.jar';
            CREATE FUNCTION f {shout}; CREATE FUNCTION f {shout}; RELOAD FUNCTION;
            CREATE FUNCTION to_json {shout}; CREATE FUNCTION lower {shout};
            SELECT f('a'), to_json('b'), lower('C');
            CREATE TEMPORARY FUNCTION lower {shout}; SELECT lower('d');
            DROP TEMPORARY FUNCTION lower; SELECT lower('E');
            DROP FUNCTION f; DROP FUNCTION IF EXISTS f; SELECT f('a');
            DROP FUNCTION upper;
            SELECT x FROM (SELECT 1) t LATERAL VIEW db1.my_udtf('a') v AS x;
            CREATE TEMPORARY FUNCTION g AS 'Functions$Shout'; DELETE JARS; LIST JARS; SELECT g('a')""",
    )
    assert lines == ["A!\tB!\tc", "D!", "e"]
    position = 0
    for expected in (
        "there is no class Functions$Shout; give its jar with ADD JAR",
        "java.lang.String is not supported as a function",
        "a temporary function belongs to no database",
        "there is no database 'nowhere'",
        "missing.jar",
        "the function default.f already exists",
        "there is no function 'f'",
        "upper is built in",
        "there is no function 'db1.my_udtf'",
        "cannot load the function g: there is no class",
    ):
        position = messages.index(expected, position)


def test_a_database_with_functions_needs_cascade_and_comes_back_from_the_trash(java, jar):
    java(f"CREATE DATABASE d; CREATE FUNCTION d.f AS 'Functions$Shout' USING JAR '{jar}'")
    assert "the database d holds 1 function" in java.error("DROP DATABASE d")
    assert java("DROP DATABASE d CASCADE; SHOW FUNCTIONS 'd[.]*'") == ""
    (entry,) = java.forage.json("restore")
    java.forage.run("restore", entry["id"])
    assert java("SELECT d.f('back')") == "BACK!\n"


def test_functions_pass_through_a_metastore_both_ways(java, jar, tmp_path):
    (tmp_path / "metastore").mkdir()
    with Metastore(tmp_path / "metastore", "2.3") as server:
        hive = Hive(server)
        resources = [{1: 1, 2: f"file://{jar}"}]
        theirs = {1: "theirs", 2: hive.name, 3: "Functions$Shout", 5: 1, 6: 0, 7: 1, 8: resources}
        hive.call("create_function", theirs)
        script = f"SELECT theirs('a'); CREATE FUNCTION ours AS 'Functions$Echo' USING JAR '{jar}'"
        assert connected(java, hive)(f"{script}; DROP FUNCTION theirs") == "A!\n"
        assert hive.call("get_functions", hive.name, "*") == ["ours"]
        ours = hive.call("get_function", hive.name, "ours")
        assert (ours[3], ours[7], ours[8]) == ("Functions$Echo", 1, resources)
        assert "holds 1 function" in java.error(f"DROP DATABASE {hive.name}")
        java(f"DROP DATABASE {hive.name} CASCADE")
        assert hive.name not in hive.call("get_all_databases")


@pytest.mark.parametrize("way", ["auxlib", "hive.aux.jars.path"])
def test_auxiliary_jars_need_no_adding(java, jar, tmp_path, way):
    folder = tmp_path / "hive/auxlib"
    folder.mkdir(parents=True)
    shutil.copy(jar, folder)
    script = "CREATE TEMPORARY FUNCTION f AS 'Functions$Shout'; SELECT f('a')"
    if way == "auxlib":
        for library in spark_jars().iterdir():  # As Apache's packages of the two lay them out.
            home = "hadoop/share/hadoop/common" if library.name.startswith("hadoop") else "hive/lib"
            (tmp_path / home).mkdir(parents=True, exist_ok=True)
            (tmp_path / home / library.name).symlink_to(library)
        write(java.home / "config.yaml", f"hive_home: {folder.parent}\n")
    else:
        script = f"SET {way}=file:///no/such.jar,file://{folder}/{jar.name}; {script}"
    assert java(script) == "A!\n"


def test_without_java_or_hive_the_error_says_what_to_install(sql, jar, tmp_path):
    create = f"CREATE TEMPORARY FUNCTION f AS 'Functions$Shout' USING JAR '{jar}'"
    sql.forage.env |= {"PATH": str(tmp_path), "JAVA_HOME": "", "SPARK_HOME": ""}
    needs_none = f"""ADD JAR {jar} /gone/hive-contrib-2.3.9.jar; DROP TEMPORARY FUNCTION IF EXISTS f;
                     SELECT reflect('java.net.URLDecoder', 'decode', 'a+b')"""
    assert sql(needs_none) == "a b\n"
    assert "install Java 8 or later" in sql.error(create)
    assert "install Java 8 or later" in sql.error("SELECT reflect('java.lang.Math', 'abs', 1)")
    with_java(sql).forage.env["HIVE_HOME"] = str(tmp_path)
    assert "has no hive-exec jar; name the folder of Hive or of Spark" in sql.error(create)
    (tmp_path / "hive-exec-2.3.9.jar").touch()
    assert "name Hadoop's folder in HADOOP_HOME" in sql.error(create)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_worker_ends_with_its_statement_or_with_forage(java, jar, tmp_path, number):
    mark = tmp_path / "pid"
    script = f"CREATE TABLE t AS SELECT misbehave(w) w FROM (SELECT explode(array('{mark}')) w) s"
    with java.start("-e", declaring(jar, script)) as process:
        wait_until(mark.exists)
        process.send_signal(number)
        messages = process.communicate(timeout=30)[1]
    assert number == signal.SIGKILL or (process.returncode, "interrupted" in messages) == (1, True)
    status = Path(f"/proc/{mark.read_text()}/cmdline")
    wait_until(lambda: not status.exists() or not status.read_bytes())
    assert java("SHOW TABLES") == ""


def test_a_dashboard_runs_no_java(java, jar, serve):
    java(
        f"CREATE FUNCTION f AS 'Functions$Shout' USING JAR '{jar}'; CREATE VIEW v AS SELECT f('a') s"
    )
    queries = ["SELECT s FROM v", "SELECT reflect('java.lang.Math', 'abs', -1)"]
    site = serve(one_page(*({"type": "number", "sql": query} for query in queries)))
    for number in (1, 2):
        assert "runs in Java, which is not supported here" in site.error(panel(number), 500)


def test_a_pipeline_runs_them(java, jar):
    pipeline = Pipeline(java.forage)
    pipeline.write(f"""
        steps:
          loud:
            sql: |
              CREATE TEMPORARY FUNCTION f AS 'Functions$Shout' USING JAR '{jar}';
              CREATE TABLE t AS SELECT f('a') AS s
    """)
    pipeline.run("-q")
    assert java("SELECT s FROM t") == "A!\n"
