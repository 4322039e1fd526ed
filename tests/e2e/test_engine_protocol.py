"""Answers and failures that the real servers of the other tests cannot be made to give."""

import base64
import itertools
import signal

import pytest
from hive_server_support import STILL_EXECUTING, StandIn, fetched
from pipeline_support import wait_until

from harness.java_server import write_site_file

END = fetched([], has_more=False)


def run(forage, url, script="SELECT s FROM t", **options):
    return forage.run("sql", "-S", "-e", script, env={"FORAGE_ENGINE": url}, **options)


def test_impalas_empty_fetches_do_not_end_a_result(forage):
    # Impala's FetchInternal gives the first while the query starts, and the second between rows.
    waits = [{1: STILL_EXECUTING, 2: True}, fetched([], has_more=True)]
    fetches = [*waits, fetched(["a"], True), *waits, fetched(["b"], False), END]
    with StandIn(fetches) as server:
        assert run(forage, server.url).stdout == "a\nb\n"


def test_ctrl_c_ends_a_wait_for_rows(forage):
    with (
        StandIn(itertools.repeat(fetched([], has_more=True))) as server,
        forage.start("sql", "-e", "SELECT 1", env={"FORAGE_ENGINE": server.url}) as process,
    ):
        wait_until(lambda: server.methods.count("FetchResults") > 1)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1
    assert server.methods[-2:] == ["CloseOperation", "CloseSession"]


@pytest.mark.parametrize(
    ("method", "script", "code"),
    [("ExecuteStatement", "INSERT INTO t VALUES (1)", 3), ("FetchResults", "SELECT s FROM t", 1)],
)
def test_a_call_over_http_is_never_sent_twice(forage, method, script, code):
    with StandIn([fetched(["a"], False), END], True, drops=method.__eq__) as server:
        assert "connection was lost" in run(forage, server.url, script, code=code).stderr
    assert server.methods.count(method) == 1
    assert server.methods[-1] == "CloseSession"


def test_http_carries_the_login_headers_and_cookies(forage):
    with StandIn([END, END], uses_http=True) as server:
        url = f"{server.url};user=a;password=b:c;http.header.X-Queue=etl;http.cookie.route=7"
        run(forage, url)
        first, second = server.headers[:2]
        run(forage, f"{server.url};cookieAuth=false")
    assert first["Authorization"] == "Basic " + base64.b64encode(b"a:b:c").decode()
    assert (first["X-Queue"], first["Cookie"]) == ("etl", "route=7")
    assert sorted(second["Cookie"].split("; ")) == ["hive.server2.auth=signed", "route=7"]
    assert "Cookie" not in server.headers[-1]


def test_beeline_site_names_the_servers(forage, tmp_path):
    with (
        StandIn(itertools.cycle([fetched(["usual"], False), END]), uses_http=True) as usual,
        StandIn([fetched(["llap"], False), END]) as llap,
    ):
        urls = {
            "default": "container",
            "container": f"jdbc:{usual.url};user=hive;password=hive",
            "llap": f"jdbc:{llap.url}",
        }
        named = {f"beeline.hs2.jdbc.url.{name}": url for name, url in urls.items()}
        write_site_file(tmp_path / "beeline-site.xml", named)
        forage.env["HIVE_CONF_DIR"] = str(tmp_path)
        assert forage.run("hive", "-e", "SELECT 1").stdout == "usual\n"
        beeline = ("beeline", "--outputformat=csv2", "-e", "SELECT 1")
        assert forage.run(*beeline, "-n", "etl", "-p", "x").stdout == "s\nusual\n"
        assert usual.headers[-1]["Authorization"] == "Basic " + base64.b64encode(b"etl:x").decode()
        assert forage.run(*beeline, "-c", "llap").stdout == "s\nllap\n"
        assert "no URL named 'lap'" in forage.refuses(*beeline, "-c", "lap", code=2)
