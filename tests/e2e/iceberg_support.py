"""Fixtures for the other programs that read and write Iceberg tables."""

import pytest

from harness import iceberg_readers
from harness.iceberg_rest import RestCatalog
from harness.iceberg_spark import IcebergSpark


@pytest.fixture(scope="session")
def iceberg_spark(tmp_path_factory):
    with IcebergSpark(tmp_path_factory.mktemp("iceberg-spark")) as spark:
        yield spark


@pytest.fixture(scope="session")
def rest_catalog(tmp_path_factory):
    with RestCatalog(tmp_path_factory.mktemp("iceberg-rest")) as server:
        yield server


@pytest.fixture
def shanghai(forage):
    """Puts forage in the other programs' zone, and makes its home."""
    forage.env["TZ"] = iceberg_readers.TIME_ZONE
    forage.run("sql", "-S", "-e", "CREATE TABLE made (id int); DROP TABLE made PURGE")


@pytest.fixture
def spark(iceberg_spark, forage, shanghai):
    """Spark on the home's own catalog: spark(*statements) gives the last one's rows."""
    return iceberg_spark.sql_catalog(forage.home / "catalog.db", forage.warehouse)


@pytest.fixture
def pyiceberg(forage, shanghai):
    """PyIceberg's catalog on the home's own."""
    return iceberg_readers.pyiceberg_catalog(forage.home / "catalog.db", forage.warehouse)


def metadata_location(forage, table):
    return forage.json("describe", table)["metadata_location"]
