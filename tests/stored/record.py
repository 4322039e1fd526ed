"""Records a home that a released forage has used, for test_stored_home.py.

    PYTHONPATH=scripts:tests/e2e python tests/stored/record.py PROGRAM ARCHIVE

What differs from run to run is replaced by the placeholders that the test fills in.
"""

import getpass
import json
import socket
import sqlite3
import sys
import tarfile
import tempfile
from pathlib import Path

from conftest import Forage
from test_stored_home import PIPELINE, fill_source, offsets_identity, replace_in_files, sqoop_job

from harness.kafka import KafkaBroker, Topic
from harness.mysql_server import MysqlServer


def use(forage, url, topic):
    forage.run("import", f"{url}/logs", "logs", "--incremental", "id")
    forage.run("import", f"{url}/users", "users", "--incremental", "at", "--key", "id")
    topic.send(json.dumps({"id": i}) for i in (1, 2))
    forage.run("import", topic.url, "clicks")
    forage.run("import", f"{url}/logs", "daily", "--mode", "append", "--once", "day 1")
    forage.run("sql", "-e", "CREATE TABLE dropped AS SELECT 7 AS a; DROP TABLE dropped")
    forage.run(*sqoop_job(url))
    forage.run("sqoop", "job", "--exec", "nightly")
    (forage.folder / "p.yaml").write_text(PIPELINE)
    forage.run("run", "p.yaml", code=1)


def without_owner(entry):
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def record(program, archive, scratch):
    for name in ("user", "mysql", "kafka"):
        (scratch / name).mkdir()
    forage = Forage(scratch / "user")
    forage.program = program
    with MysqlServer(scratch / "mysql", "8.4") as mysql, KafkaBroker(scratch / "kafka") as broker:
        use(forage, fill_source(mysql), Topic(broker.address, "stored_clicks"))

    for database in forage.home.rglob("*.db"):
        if database.is_file():
            with sqlite3.connect(database) as connection:
                version = connection.execute("PRAGMA user_version").fetchone()[0]
                dump = [*connection.iterdump(), f"PRAGMA user_version = {version};"]
            connection.close()
            for file in database.parent.glob(database.name + "*"):
                file.unlink()
            database.with_suffix(".dump").write_text("\n".join(dump))
    placeholders = {
        str(forage.folder): "@FOLDER@",
        f"127.0.0.1:{mysql.port}": "@MYSQL@",
        offsets_identity(forage): "@TOPIC@",
        f"'{socket.gethostname()}'": "'host'",
        f"'{getpass.getuser()}'": "'user'",
    }
    replace_in_files(forage.home, placeholders)
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(forage.home, "forage", filter=without_owner)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        record(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), Path(folder))
