"""Secrets stay out of logs, messages, the history and the catalog."""

import base64
import json
import stat
from urllib.parse import quote

import pytest
from pipeline_support import Pipeline
from sqoop_support import sqoop_fixture  # noqa: F401


@pytest.fixture
def pipeline(forage):
    return Pipeline(forage)


def stored(forage):
    files = [path for path in forage.home.rglob("*") if path.is_file()]
    return "".join(path.read_bytes().decode(errors="replace") for path in files)


def everything_said(pipeline, **options):
    plan = pipeline.run("--dry-run", **options | {"code": 0})
    return plan.stdout + pipeline.run(**options).stderr + stored(pipeline.forage)


def test_a_traced_shell_step(pipeline):
    pipeline.write("hunter5\n", "word")
    pipeline.write(
        "set -x\nexport DB_PASS=hunter6\n: -p --password hunter7\necho hunter7", "job.sh"
    )
    pipeline.write("""
        steps:
          s:
            env: {DB: "mysql://u:hunter8@127.0.0.1/db"}
            shell: |
              tr '\\0' ' ' </proc/$$/cmdline >out
              set -x
              export MYSQL_PWD=hunter1
              echo "it is $MYSQL_PWD" hunter8
              X='hunter2 hunter3'; Y=$(cat word)
              forage sqoop version --password "$X" --password $Y --password "$WORD"
              echo $WORD
              sh job.sh
              echo the end
        """)
    said = everything_said(pipeline, env={"WORD": "hunter4"})
    assert "hunter" not in said and "+ echo the end" in said and "it is ***" in said
    assert "hunter" not in pipeline.lines()[0]


def test_encoded_secrets_and_unused_connections(pipeline):
    word = 'hunter/"é" 1'
    encoded = [base64.b64encode(f"{user}:{word}".encode()).decode() for user in ("u", "us", "use")]
    forms = [*encoded, quote(word, safe=""), json.dumps(word), "hunter2 hunter3 hunter4 data"]
    pipeline.write("\n".join(forms) + "\n> Authorization: Digest hunter5\n", "printed")
    pipeline.write("""
        connections:
          api: {url: "http://127.0.0.1/", token: "${A}", header: {X-Api-Key: hunter3, X-Team: data}}
          events: {url: "kafka://127.0.0.1", property: [sasl.password=hunter4], token: "${UNSET}"}
        steps:
          s: {shell: cat printed}
        """)
    said = everything_said(pipeline, env={"DB_PASSWORD": word, "A": "hunter2"})
    assert "hunter" not in said and "*** *** *** data" in said
    assert not any(form[4:-4] in said for form in encoded)


def test_a_sql_step(pipeline):
    pipeline.write("""
        steps:
          s:
            sql:
              hivevar: {api_token: hunter1}
              text: >
                SET fs.s3a.secret.key=hunter2; SET fs.s3a.secret.key; SET;
                SELECT '${api_token}', '${hiveconf:fs.s3a.secret.key}'; SELECT ${api_token}
        """)
    said = everything_said(pipeline, code=1)
    assert "hunter" not in said and "***\t***" in said


def test_set_and_echo_show_no_secret(sql):
    script = """SET fs.s3a.secret.key = hunter1; SET fs.s3a.secret.key; SET env:MYSQL_PWD;
        SET copy=${env:MYSQL_PWD}; SET url=jdbc:mysql://h/d?password=hunter3&a=1; SET join_key=day;
        SET; SELECT length('${hiveconf:copy}')"""
    result = sql.forage.run("hive", "-v", "-e", script, env={"MYSQL_PWD": "hunter2"})
    assert "hunter" not in result.stdout + result.stderr + stored(sql.forage)
    lines = set(result.stdout.splitlines())
    assert {"fs.s3a.secret.key=***", "copy=***", "join_key=day", "7"} <= lines


def test_an_error_quotes_no_secret(sql):
    error = sql.error("CREATE TABLE t (a INT) TBLPROPERTIES ('db.password'='hunter1') oops")
    *_, line, caret = error.splitlines()
    assert "hunter" not in error and line[len(caret) - 1 :] == "oops"
    result = sql.command("-d", "db_pass=hunter2", "-e", "SELECT ${db_pass}", code=1)
    assert "hunter" not in result.stderr + stored(sql.forage)


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE VIEW v AS SELECT aes_decrypt(a, '${aes_key}') AS a FROM t",
        "SET k=x${aes_key}; CREATE VIEW v AS SELECT '${hiveconf:k}' AS a",
        "CREATE TABLE u (a INT COMMENT '${aes_key}')",
        "CREATE TABLE u TBLPROPERTIES ('k'='${aes_key}') AS SELECT 1 AS a",
        "ALTER TABLE t SET SERDEPROPERTIES ('k'='${aes_key}')",
        "CREATE DATABASE d WITH DBPROPERTIES ('k'='${aes_key}')",
    ],
)
def test_a_secret_variable_stays_out_of_the_catalog(sql, statement):
    sql("CREATE TABLE t (a BINARY)")
    result = sql.command("--hivevar", "aes_key=hunter2hunter2hu", "-e", statement, code=1)
    assert "in the catalog" in result.stderr
    assert "hunter" not in result.stderr + stored(sql.forage)


def test_other_uses_of_variables_work(sql):
    script = """CREATE TABLE t AS SELECT length('${password}') AS abc;
                CREATE VIEW v AS SELECT ${join_key} FROM t; SELECT * FROM v"""
    assert sql(script, "-d", "password=abc", "-d", "join_key=abc") == "3\n"


def test_a_pipelines_secret_stays_out_of_a_view_under_any_name(pipeline):
    pipeline.write("""
        steps:
          s:
            sql:
              hivevar: {k: "${DB_PASSWORD}"}
              text: CREATE VIEW v AS SELECT '${k}' AS a
        """)
    error = pipeline.run(code=2, env={"DB_PASSWORD": "hunter2"}).stderr
    assert "in the catalog" in error and "hunter" not in error


def test_a_job_records_the_password_of_its_url_only_on_request(sqoop, forage, db):
    url = f"{sqoop.url}?user={db.name}&password=s3cret&tinyInt1isBit=false"
    command = ["--", "eval", "--connect", url, "-e", "SELECT name FROM people"]
    sqoop.plain("job", "--create", "j", *command)
    assert "s3cret" not in stored(forage) and "tinyInt1isBit=false" in stored(forage)
    assert "no terminal" in sqoop.plain("job", "--exec", "j", code=1).stderr
    assert "MYSQL_PWD" in sqoop.plain("job", "--exec", "j", env={"MYSQL_PWD": "no"}, code=1).stderr
    assert "Ann" in sqoop.plain("job", "--exec", "j", env={"MYSQL_PWD": "s3cret"}).stdout
    assert "Ann" in sqoop.plain("job", "--exec", "j", "--", "--connect", url).stdout
    sqoop.plain("job", "-Dsqoop.metastore.client.record.password=true", "--create", "k", *command)
    assert "Ann" in sqoop.plain("job", "--exec", "k").stdout

    # As forage 0.2.0 saved it.
    flags = {"connect": url, "query": "SELECT name FROM people"}
    job = {"extra": [], "flags": flags, "properties": {}, "tool": "eval", "version": 1}
    (forage.home / "sqoop/jobs/old.json").write_text(json.dumps(job))
    assert "Ann" in sqoop.plain("job", "--exec", "old").stdout
    assert "tinyInt1isBit" in sqoop.plain("job", "--show", "old").stdout


def test_sqoop_names_the_places_that_it_takes_a_password_from(sqoop, db):
    error = sqoop.plain("list-tables", "--connect", sqoop.url, "--username", db.name, code=1).stderr
    assert "Access denied" in error and "--password-file" in error and "MYSQL_PWD" not in error


@pytest.mark.parametrize("first", [["tables"], ["run", "job/pipeline.yaml"]])
def test_a_new_home_and_any_history_are_private(pipeline, forage, first):
    pipeline.write("steps: {s: {shell: 'true'}}")
    forage.run(*first, umask=0o022)
    assert stat.S_IMODE(forage.home.stat().st_mode) == 0o700
    (forage.home / "runs").mkdir(exist_ok=True)
    for folder in (forage.home, forage.home / "runs"):
        folder.chmod(0o755)
    pipeline.run()
    assert stat.S_IMODE(forage.home.stat().st_mode) == 0o755
    assert stat.S_IMODE((forage.home / "runs").stat().st_mode) == 0o700
