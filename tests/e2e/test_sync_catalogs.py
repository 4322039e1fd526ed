"""`forage sync` into catalogs that swap tables one by one."""

import pytest
from live_support import copies
from rest_support import RestRelay, is_commit
from test_sync import CHANGES, ONCE

from harness import iceberg_readers
from harness.metastore import Metastore

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("event", ["a kill", "another program's row"])
def test_a_commit_that_is_cut_short_between_two_tables(shop, rest_catalog, event):
    iceberg_readers.install()
    import pyarrow
    from pyiceberg.catalog.rest import RestCatalog

    pending = []

    def handle(request, forward):
        if request.path.startswith("/v1/config"):  # As a server without transactions answers.
            return 200, {"defaults": {}, "overrides": {}}
        if not (is_commit(request) and request.path.endswith("/visits") and pending):
            return forward()
        process = pending.pop()
        if event == "a kill":
            return process.kill()
        row = {"page": ["theirs"], "n": pyarrow.array([1], "int32")}
        RestCatalog("other", uri=rest_catalog.url).load_table("ods.visits").append(
            pyarrow.table(row)
        )
        return forward()

    with RestRelay(rest_catalog, handle) as relay:
        shop.forage.env["FORAGE_CATALOG"] = relay.url
        shop.query("DROP DATABASE IF EXISTS ods CASCADE")
        shop.sync("--keep", "changes")
        shop.sql(CHANGES)
        with shop.forage.start("sync", shop.url(), "ods") as process:
            pending.append(process)
            process.communicate()
        assert pending == []

        assert copies(shop.sync()) == ONCE | ({} if event == "a kill" else {"visits": 2})
        shop.assert_equal()
        assert shop.query("SELECT count(*) FROM ods.refunds_changes WHERE id = 7") == [("1",)]


@pytest.mark.parametrize("kind", ["iceberg", "orc"])
def test_into_a_metastore(shop, tmp_path_factory, kind):
    with Metastore(tmp_path_factory.mktemp("metastore"), has_locks=True) as metastore:
        shop.forage.env["FORAGE_CATALOG"] = metastore.url
        shop.sync("--format", kind, "--partition-by", "orders:city", "--keep", "history")
        shop.sql(CHANGES)
        assert shop.sync()["changes"] == 5
        assert copies(shop.sync()) == ONCE
        shop.assert_equal()
