"""With no password, `forage serve` answers only the account that runs it."""

import os
import socket

import pytest

NOBODY = 65534


def get(site, address, family, path="/api/tables", header="", as_other=False):
    """Gives the whole reply. A socket belongs to the account that makes it."""
    own = os.geteuid()
    os.seteuid(NOBODY if as_other else own)
    try:
        client = socket.socket(family)
    finally:
        os.seteuid(own)
    with client:
        client.connect((address, site.port))
        request = f"GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{header}\r\n"
        client.sendall(request.encode())
        return client.makefile(errors="replace").read()


@pytest.mark.parametrize(
    ("host", "address", "family"),
    [
        ("127.0.0.1", "127.0.0.1", socket.AF_INET),
        ("127.0.0.1", "::ffff:127.0.0.1", socket.AF_INET6),
        ("::1", "::1", socket.AF_INET6),
    ],
)
def test_only_the_owner_is_answered(serve, sql, host, address, family):
    sql("CREATE TABLE salaries (a INT)")
    site = serve(None, "--host", host)
    assert "salaries" in get(site, address, family)
    # Only root can act as another account. The unit tests of the guard need no such right.
    if os.geteuid() == 0:
        for path in ("/", "/api/tables", "/api/tables/salaries/rows/csv", "/api/pipelines"):
            reply = get(site, address, family, path, as_other=True)
            assert reply.startswith("HTTP/1.1 403") and "--password-file" in reply
            assert "salaries" not in reply


def test_a_password_lets_other_accounts_in(serve):
    site = serve(env={"FORAGE_SERVE_PASSWORD": "open sesame"})
    where = (site, "127.0.0.1", socket.AF_INET)
    as_other = os.geteuid() == 0
    assert get(*where, as_other=as_other).startswith("HTTP/1.1 401")
    header = "Authorization: Bearer open sesame\r\n"
    assert get(*where, header=header, as_other=as_other).startswith("HTTP/1.1 200")
