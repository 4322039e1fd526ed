"""The catalog as Iceberg's REST server."""

import json
import secrets
import urllib.parse

import pytest
from iceberg_support import metadata_location
from rest_support import RestRelay, failure, is_commit
from sql_support import Sql

from harness import iceberg_readers

TWO_TABLES = """CREATE TABLE a (id INT) STORED BY ICEBERG; CREATE TABLE b (id INT) STORED BY ICEBERG;
                CREATE TABLE one STORED BY ICEBERG AS SELECT 1 id"""
INTO_BOTH = "FROM one INSERT INTO a SELECT id INSERT INTO b SELECT id"


@pytest.fixture
def sql(forage, rest_catalog):
    sql = Sql(forage)
    sql.database = f"db{secrets.token_hex(4)}"
    forage.env["FORAGE_CATALOG"] = rest_catalog.url
    sql(f"CREATE DATABASE {sql.database}")
    (sql.user_home / ".hiverc").write_text(f"USE {sql.database}")
    sql.folder = rest_catalog.warehouse / sql.database
    return sql


@pytest.fixture
def other(rest_catalog):
    iceberg_readers.install()
    from pyiceberg.catalog.rest import RestCatalog

    return RestCatalog("other", uri=rest_catalog.url)


@pytest.fixture
def relay(sql, rest_catalog):
    """From here on, forage's requests pass through `relay.handle`."""
    with RestRelay(rest_catalog, lambda *request: relay.handle(*request)) as relay:
        relay.handle = lambda request, forward: forward()
        sql.forage.env["FORAGE_CATALOG"] = relay.url
        yield relay


def append(other, name, *ids):
    import pyarrow

    other.load_table(name).append(pyarrow.table({"id": pyarrow.array(ids, "int32")}))


def ids_in(other, name):
    return sorted(other.load_table(name).scan().to_arrow()["id"].to_pylist())


def at_first_commit(relay, action, of=b""):
    """`action(forward)` answers the first commit whose request has the text `of`."""

    def handle(request, forward):
        if not is_commit(request) or of not in request.body:
            return forward()
        relay.handle = lambda request, forward: forward()
        return action(forward)

    relay.handle = handle


def test_a_table_lives_its_whole_life_there(sql, other):
    name = f"{sql.database}.t"
    sql("""CREATE TABLE t (id INT, v STRING) PARTITIONED BY SPEC (bucket(2, id)) STORED BY ICEBERG
           TBLPROPERTIES ('a'='1', 'b'='2');
           INSERT INTO t VALUES (1, 'x'), (2, 'y'), (3, 'z'); DELETE FROM t WHERE id = 2;
           ALTER TABLE t ADD COLUMNS (n BIGINT); ALTER TABLE t SET PARTITION SPEC (v);
           ALTER TABLE t UNSET TBLPROPERTIES ('a'); INSERT INTO t VALUES (4, '湖北', 9)""")
    table = other.load_table(name)
    assert ids_in(other, name) == [1, 3, 4]
    assert "a" not in table.properties and table.properties["b"] == "2"
    assert table.metadata_location == metadata_location(sql.forage, name)
    files = list((sql.folder / "t/metadata").glob("*.json"))
    assert len(files) == len(table.metadata.metadata_log) + 1
    assert "forage.managed" not in sql("SHOW CREATE TABLE t")

    sql("ALTER TABLE t RENAME TO u; DROP TABLE u")
    assert other.list_tables(sql.database) == [] and not (sql.folder / "t").exists()
    sql.forage.run("restore", f"{sql.database}.u")
    assert sql("SELECT id, n FROM u ORDER BY id") == "1\tNULL\n3\tNULL\n4\t9\n"
    assert len(other.load_table(f"{sql.database}.u").snapshots()) == 3
    sql(f"DROP DATABASE {sql.database} CASCADE")
    assert (sql.database,) not in other.list_namespaces()
    assert sql.forage.leftovers() == []


@pytest.mark.slow
def test_tags_rollbacks_and_expiry_reach_the_server(sql, other):
    sql("""CREATE TABLE t (id INT) STORED BY ICEBERG; INSERT INTO t VALUES (1);
           ALTER TABLE t CREATE TAG kept; ALTER TABLE t CREATE TAG gone; ALTER TABLE t DROP TAG gone;
           INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)""")
    sql.forage.run("restore", f"{sql.database}.t")
    assert ids_in(other, f"{sql.database}.t") == [1, 2]
    sql("ALTER TABLE t EXECUTE expire_snapshots('2200-01-01 00:00:00')")
    table = other.load_table(f"{sql.database}.t")
    assert sorted(table.refs()) == ["kept", "main"] and len(table.snapshots()) == 2


@pytest.mark.slow
def test_another_programs_table_is_external_whatever_its_case(sql, other):
    import pyarrow

    other.create_table(f"{sql.database}.Theirs", pyarrow.schema([("id", "int32")]))
    append(other, f"{sql.database}.Theirs", 1)
    assert sql("INSERT INTO theirs VALUES (2); SHOW TABLES") == "theirs\n"
    assert ids_in(other, f"{sql.database}.Theirs") == [1, 2]
    sql("DROP TABLE theirs")
    assert other.list_tables(sql.database) == []
    assert len(list(sql.folder.rglob("*.parquet"))) == 2


@pytest.mark.slow
def test_only_iceberg_and_temporary_tables_are_held(sql):
    assert "holds only Iceberg tables" in sql.error("CREATE TABLE t (id INT)")
    assert "holds only Iceberg tables" in sql.error("CREATE TABLE t AS SELECT 1 id")
    assert "this is a view" in sql.error("CREATE VIEW v AS SELECT 1 id")
    assert not sql.folder.exists()
    script = """CREATE TEMPORARY TABLE s AS SELECT 1 id;
                CREATE TABLE default.{0} STORED BY ICEBERG AS SELECT * FROM s;
                SELECT * FROM default.{0}"""
    assert sql(script.format(sql.database)) == "1\n"
    assert sql("SHOW TABLES") == ""


@pytest.mark.slow
def test_a_damaged_table_is_listed_and_dropped(sql):
    sql(TWO_TABLES)
    for file in (sql.folder / "a/metadata").glob("*.json"):
        file.unlink()
    assert len(sql.forage.json("tables", sql.database)) == 3
    assert "cannot read" in sql.error("SELECT * FROM a")
    assert sql("DROP TABLE a; SHOW TABLES") == "b\none\n"


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["overtaken", "repeated", "answer lost", "502 afterwards", "429"])
def test_a_troubled_commit_lands_once(sql, relay, other, fault):
    sql("CREATE TABLE t (id INT) STORED BY ICEBERG")
    name = f"{sql.database}.t"
    actions = {
        "overtaken": lambda forward: append(other, name, 2) or forward(),
        "repeated": lambda forward: forward() and forward(),
        "answer lost": lambda forward: forward() and append(other, name, 2),
        "502 afterwards": lambda forward: forward() and failure(502),
        "429": lambda forward: failure(429),
    }
    at_first_commit(relay, actions[fault])
    sql("INSERT INTO t VALUES (1)")
    assert ids_in(other, name) == ([1, 2] if fault in ("overtaken", "answer lost") else [1])


@pytest.mark.slow
@pytest.mark.parametrize("then", ["nothing", "it lands", "another lands"])
def test_an_unknown_outcome_deletes_nothing_and_is_settled_later(sql, relay, other, then):
    sql("CREATE TABLE t (id INT) STORED BY ICEBERG")
    name = f"{sql.database}.t"
    delayed = []
    at_first_commit(relay, lambda forward: delayed.append(forward) or failure(504))
    (sql.work / "rows.csv").write_text("id\n1\n")
    command = ("import", sql.work / "rows.csv", name, "--mode", "append", "--once", "key")
    assert "504" in sql.forage.run(*command, code=3).stderr
    written = list(sql.folder.rglob("*.parquet"))
    assert len(written) == 1
    if then == "it lands":
        assert delayed[0]()[0] == 200
    if then != "nothing":
        append(other, name, 2)
    sql.forage.run(*command)
    assert ids_in(other, name) == ([1] if then == "nothing" else [1, 2])
    assert written[0].exists() and sql.forage.leftovers() == []


@pytest.mark.slow
def test_a_refused_commit_changes_nothing(sql, relay):
    sql("CREATE TABLE t (id INT) STORED BY ICEBERG")
    before = set(sql.folder.rglob("*"))
    at_first_commit(relay, lambda forward: failure(403))
    assert "403: not today" in sql.error("INSERT INTO t VALUES (1)")
    assert set(sql.folder.rglob("*")) == before


@pytest.mark.slow
def test_several_tables_commit_in_one_request(sql, relay, other):
    sql(TWO_TABLES)
    relay.requests.clear()
    sql(INTO_BOTH)
    assert [r.path for r in relay.requests if is_commit(r)] == ["/v1/transactions/commit"]
    assert ids_in(other, f"{sql.database}.a") == ids_in(other, f"{sql.database}.b") == [1]


@pytest.mark.slow
@pytest.mark.parametrize("second_is", ["appended to", "dropped"])
def test_without_transactions_a_conflict_after_the_first_table(sql, relay, other, second_is):
    sql(TWO_TABLES)
    second = f"{sql.database}.b"
    pending = [second_is]

    def handle(request, forward):
        if request.path.startswith("/v1/config"):
            return 200, {"defaults": {}, "overrides": {}}
        if is_commit(request) and request.path.endswith("/b") and pending:
            other.drop_table(second) if pending.pop() == "dropped" else append(other, second, 2)
        return forward()

    relay.handle = handle
    result = sql.command("-S", "-e", INTO_BOTH, code=3 if second_is == "dropped" else 0)
    if second_is == "dropped":
        assert f"has reached {sql.database}.a, but not" in result.stderr
    else:
        assert ids_in(other, second) == [1, 2]
    assert sql("SELECT * FROM a") == "1\n" and sql.forage.leftovers() == []


@pytest.mark.slow
def test_a_prefix_pages_and_tokens_that_run_out(sql, relay):
    sql(TWO_TABLES)
    tokens = []

    def handle(request, forward):
        url = urllib.parse.urlsplit(request.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        if url.path == "/v1/oauth/tokens":
            form = dict(urllib.parse.parse_qsl(request.body.decode()))
            if (form["client_id"], form["client_secret"], form["scope"]) != ("me", "s3:c&t", "all"):
                return 401, {"error": "invalid_client", "error_description": form["client_secret"]}
            tokens.append(secrets.token_hex())
            return 200, {"access_token": tokens[-1], "token_type": "bearer"}
        if not tokens or request.headers["Authorization"] != f"Bearer {tokens[-1]}":
            return failure(401, f"no such token: {request.headers['Authorization']}")
        if url.path == "/v1/config":
            assert query == {"warehouse": "s3://my lake"}
            tokens.append(secrets.token_hex())
            return 200, {"defaults": {}, "overrides": {"prefix": "lakes/7"}}
        assert url.path.startswith("/v1/lakes/7/")
        request.path = request.path.replace("lakes/7/", "").replace("pageSize=1000", "pageSize=1")
        return forward()

    relay.handle = handle
    env = sql.forage.env
    env["FORAGE_CATALOG"] += "/?warehouse=s3://my%20lake&scope=all"
    assert "FORAGE_CATALOG_TOKEN" in sql.error("SHOW TABLES")
    for name, value in [("TOKEN", "wrong-secret"), ("CREDENTIAL", "me:wrong-secret")]:
        result = sql.forage.run("doctor", env={f"FORAGE_CATALOG_{name}": value}, code=1)
        assert "401" in result.stdout and "wrong-secret" not in result.stdout + result.stderr
    env["FORAGE_CATALOG_CREDENTIAL"] = "me:s3:c&t"
    assert sql("INSERT INTO a VALUES (5); SELECT * FROM a; SHOW TABLES") == "5\na\nb\none\n"
    assert "REST catalog with" in sql.forage.json("doctor")["catalog"]["state"]


@pytest.mark.slow
def test_a_wrong_url_says_what_is_wrong(forage, relay):
    relay.handle = lambda request, forward: (404, None)
    for url, message in [
        (relay.url, "no Iceberg REST catalog"),
        (f"{relay.url}?wharehouse=x", "no option 'wharehouse'"),
        (f"{relay.url}?token=wrong-secret", "FORAGE_CATALOG_TOKEN"),
        (relay.url.replace("//", "//me:wrong-secret@"), "takes no user"),
    ]:
        assert message in forage.refuses("tables", env={"FORAGE_CATALOG": url})
        report = forage.run("doctor", "--json", env={"FORAGE_CATALOG": url}, code=1).stdout
        assert message in json.loads(report)["catalog"]["state"] and "wrong-secret" not in report
