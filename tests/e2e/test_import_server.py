"""Signing in to MySQL, and how the import treats the server."""

import contextlib
import os
import pty
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from table_reader import read_table

from harness.mysql_server import MysqlServer, free_port


@pytest.fixture
def one_row(db):
    db.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    return db


@contextlib.contextmanager
def global_settings(db, **settings):
    before = {name: db.sql(f"SELECT @@GLOBAL.{name}")[0][0] for name in settings}
    try:
        for name, value in settings.items():
            db.sql(f"SET GLOBAL {name} = %s", (value,))
        yield
    finally:
        for name, value in before.items():
            db.sql(f"SET GLOBAL {name} = %s", (value,))


def tls_cipher(forage, db, *flags):
    query = "SHOW SESSION STATUS LIKE 'Ssl_cipher'"
    forage.run("import", db.url(), "tls", "--mode", "overwrite", "--query", query, *flags)
    return read_table(forage, "tls")[0][1]


@pytest.mark.every_server
def test_password_sources(forage, one_row):
    password = 'p@ss:/#?"w 湖'
    one_row.sql(f"ALTER USER {one_row.name}@'127.0.0.1' IDENTIFIED BY %s", (password,))
    command = ("import", one_row.url("t", password=""), "t", "--mode", "append")
    assert "Access denied" in forage.refuses(*command)
    forage.run("import", one_row.url("t", password=":" + password), "t")
    forage.run(*command, env={"MYSQL_PWD": password})
    (forage.folder / "secret").write_text(password + "\r\n")
    forage.run(*command, "--password-file", "secret", env={"MYSQL_PWD": "wrong"})
    (forage.folder / ".my.cnf").write_text(f"\ufeff[Client]\r\npassword = '{password}' # mine\r\n")
    forage.run(*command)
    assert len(read_table(forage, "t")) == 4


def test_a_terminal_is_asked_for_the_password(forage, one_row):
    screen, terminal = pty.openpty()
    process = forage.start(
        "import", one_row.url("t", password=""), "t", stdin=terminal, stderr=terminal
    )
    assert b"Password for" in os.read(screen, 1000)
    os.write(screen, b"s3cret\n")
    assert process.wait() == 0
    assert b"s3cret" not in os.read(screen, 1000)


def test_a_typed_password_serves_every_later_connection(forage, db):
    db.sql("""CREATE TABLE t (name VARCHAR(9) PRIMARY KEY, changed DATETIME);
              INSERT INTO t VALUES ('a', '2021-03-01'), ('湖', '2021-03-02')""")
    command = ["import", db.url("t", password=""), "t", "--incremental", "changed"]
    for change in ("DO 0", "DELETE FROM t WHERE name = 'a'"):
        db.sql(change)
        screen, terminal = pty.openpty()
        with forage.start(*command, "--key", "name", "--deletes", stdin=terminal) as process:
            assert os.read(process.stderr.fileno(), 1000).startswith(b"Password for")
            os.write(screen, b"s3cret\n")
            try:
                assert "Password" not in process.communicate(timeout=60)[1]
            finally:
                process.kill()
        assert process.returncode == 0
    assert [row[0] for row in read_table(forage, "t")] == ["湖"]


def test_the_password_stays_out_of_messages_and_files(forage, one_row):
    url = one_row.url("t")
    results = [
        forage.run("import", url, "t", "--json"),
        forage.run("import", one_row.url("t", password=":s3cret!"), "t", code=1),
        forage.run("import", "t", url, code=2),
        forage.run("import", url, "t", url, code=2),
        forage.run("import", url, "t", "--password", "s3cret", code=2),
        forage.run("import", url.replace("@", ""), "t", code=2),
        forage.run(url, code=2),
        forage.run("import", url, "t", "-p", "s3cret", code=2),
        forage.run("import", one_row.url("t?password=a&s3cret", password=""), "t", code=2),
        forage.run("tables", url, code=1),
        forage.run("describe", url, code=1),
    ]
    assert not [result for result in results if "s3cret" in result.stdout + result.stderr]
    assert not [
        file for file in forage.home.rglob("*") if file.is_file() and b"s3cret" in file.read_bytes()
    ]


@pytest.mark.every_server
@pytest.mark.parametrize("mode", ["DISABLED", "PREFERRED"])
def test_a_cold_password_cache(forage, one_row, mode):
    one_row.sql("FLUSH PRIVILEGES")
    assert forage.json("import", one_row.url("t"), "t", "--ssl-mode", mode)["rows"] == 1


@pytest.mark.every_server
def test_a_unix_socket(forage, one_row):
    url = f"mysql://root@localhost/{one_row.name}/t"
    assert forage.json("import", url, "t", "--socket", one_row.server.socket)["rows"] == 1


def test_tls_modes(forage, one_row):
    authority = one_row.server.folder / "data/ca.pem"
    assert tls_cipher(forage, one_row) != ""
    assert tls_cipher(forage, one_row, "--ssl-mode", "disabled") == ""
    assert tls_cipher(forage, one_row, "--ssl-mode", "REQUIRED") != ""
    assert tls_cipher(forage, one_row, "--ssl-mode", "VERIFY_CA", "--ssl-ca", authority) != ""
    command = ("import", one_row.url("t"), "t")
    assert "not for the host" in forage.refuses(
        *command, "--ssl-mode", "VERIFY_IDENTITY", "--ssl-ca", authority
    )
    assert "--ssl-ca" in forage.refuses(*command, "--ssl-mode", "VERIFY_CA", code=2)
    assert "refused" in forage.refuses(*command, "--ssl-ca", make_certificate(forage.folder))


def make_certificate(folder):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", folder / "key.pem", "-out", folder / "cert.pem"]
    subprocess.run([Path(sys.prefix) / "bin/openssl", *request.split(), *files], check=True)
    return folder / "cert.pem"


@pytest.mark.parametrize("resets", [True, False])
def test_a_cut_tls_handshake_counts_as_a_server_that_is_down(forage, one_row, resets):
    with socket.create_connection(("127.0.0.1", one_row.server.port)) as real:
        greeting = real.recv(4096)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = forage.start("import", one_row.url("t", port=listener.getsockname()[1]), "t")
        with listener.accept()[0] as client:
            client.sendall(greeting)
            client.recv(36)  # The request for TLS.
            client.recv(1 if resets else 65536)  # Closing with unread bytes resets it.
    message = process.communicate(timeout=60)[1]
    assert "TLS/SSL error" in message and "that the server is running" in message


def test_a_named_certificate_and_a_server_with_no_tls(forage, tmp_path_factory):
    certificate = make_certificate(forage.folder)
    options = [f"--ssl-cert={certificate}", f"--ssl-key={forage.folder}/key.pem"]
    with MysqlServer(tmp_path_factory.mktemp("tls"), "8.4", *options) as server:
        command = (
            "import",
            f"mysql://root@127.0.0.1:{server.port}/",
            "t",
            "--mode",
            "append",
            "--query",
            "SELECT 1 a",
        )
        forage.run(*command, "--ssl-mode", "VERIFY_IDENTITY", "--ssl-ca", certificate)
        server.sql("SET GLOBAL ssl_cert = 'none'")
        with contextlib.suppress(Exception):
            server.sql("ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR")
        assert "does not support" in forage.refuses(*command, "--ssl-mode", "REQUIRED")
        forage.run(*command)


def test_no_server(forage):
    assert "Can't connect" in forage.refuses(
        "import", f"mysql://a@127.0.0.1:{free_port()}/a/b", "t"
    )


@pytest.mark.every_server
def test_server_wide_limits_do_not_cut_the_scan(forage, db):
    db.sql(
        "CREATE TABLE t (id INT, c CHAR(3), filler MEDIUMTEXT); INSERT INTO t VALUES (1, 'a', REPEAT('x', 100000))"
    )
    for _ in range(9):
        db.sql("INSERT INTO t SELECT * FROM t")
    writer = db.server.connect()
    writer.query(f"BEGIN; INSERT INTO {db.name}.t VALUES (2, 'new', '')")
    writer.next_result()
    is_mariadb = db.server.version == "mariadb"
    settings = {
        "max_statement_time" if is_mariadb else "max_execution_time": 1 if is_mariadb else 500,
        "tx_isolation" if is_mariadb else "transaction_isolation": "READ-UNCOMMITTED",
        "sql_select_limit": 5,
        "max_join_size": 2000,
        "net_write_timeout": 1,
        "sql_mode": "PAD_CHAR_TO_FULL_LENGTH,ANSI_QUOTES",
    }
    with writer, global_settings(db, **settings):
        process = forage.start("import", db.url("t"), "t", "--max-rate", "50MB")
        while not list(forage.home.rglob(".forage-staging-*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0, process.stderr.read()
        assert db.sql("SELECT @@GLOBAL.sql_select_limit") == [(5,)]
    assert [row[:2] for row in read_table(forage, "t")] == [(1, "a")] * 512


def test_the_table_is_read_by_one_statement(forage, one_row):
    with global_settings(one_row, log_output="TABLE", general_log=1):
        forage.run("import", one_row.url("t"), "t")
    log = one_row.sql(
        f"SELECT command_type, argument FROM mysql.general_log WHERE user_host LIKE '{one_row.name}[%'"
    )
    reads = [(kind, sql) for kind, sql in log if sql.startswith(b"SELECT") and b"`t`" in sql]
    assert [kind for kind, sql in reads if not sql.endswith(b"LIMIT 0")] == ["Prepare", "Execute"]
    assert not [sql for _, sql in log if b"GLOBAL" in sql.upper()]


def test_columns_that_the_user_may_not_read_are_not_left_out(forage, db):
    user = f"{db.name}@'127.0.0.1'"
    db.sql(f"""CREATE TABLE t (id INT, salary INT); REVOKE SELECT ON {db.name}.* FROM {user};
               GRANT SELECT (id) ON t TO {user}""")
    assert "denied" in forage.refuses("import", db.url("t"), "t")
    forage.run("import", db.url("t"), "t", "--columns", "id")


def test_warnings_of_a_query_are_passed_on(forage, db):
    summary = forage.json("import", db.url(), "t", "--query", "SELECT CAST('x' AS SIGNED) n")
    assert "Truncated incorrect INTEGER value" in summary["notes"][0]


def test_a_slow_first_row_is_not_a_time_out(forage, db):
    assert forage.json("import", db.url(), "t", "--query", "SELECT SLEEP(1) s")["rows"] == 1
