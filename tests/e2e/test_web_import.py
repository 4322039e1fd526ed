import base64
import contextlib
import datetime
import gzip
import ipaddress
import json
import signal
import ssl
import threading
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from records_support import Reply, sorted_rows, web_server

ROWS = [{"id": n, "text": f"第{n}行,\n}},"} for n in range(1, 8)]
DATA = ("--records", "data")
TOKEN = "t0ken-s3cret"


@pytest.fixture
def serve():
    with contextlib.ExitStack() as servers:
        yield lambda answer, tls=None: servers.enter_context(web_server(answer, tls))


def in_turn(*replies):
    pending = list(replies)
    return lambda request: pending.pop(0)


def part(start):
    return ROWS[int(start) : int(start) + 3]


@pytest.mark.parametrize(
    ("reply", "flags", "rows"),
    [
        ({"code": 0, "data": ROWS, "after": [{"data": 1}]}, DATA, ROWS),
        (ROWS, (), ROWS),
        ({"data": ROWS[0]}, DATA, ROWS[:1]),
        (ROWS[0], (), ROWS[:1]),
        ({"a": [0, {"数据": ROWS}]}, ("--records", "$.a[1].数据[*]"), ROWS),
        ({"a.b": ROWS}, ("--records", "/a.b"), ROWS),
        ("\n".join(map(json.dumps, ROWS)).encode(), (), ROWS),
        (
            Reply(gzip.compress(json.dumps(ROWS).encode()), 200, {"Content-Encoding": "gzip"}),
            (),
            ROWS,
        ),
        (
            Reply("城市\n武汉\n".encode("gbk"), 200, {"Content-Type": "text/csv; charset=GBK"}),
            (),
            [{"城市": "武汉"}],
        ),
    ],
)
def test_finds_the_records(forage, serve, reply, flags, rows):
    forage.run("import", serve(lambda _: reply).url, "t", *flags)
    assert sorted_rows(forage) == rows


def test_a_bad_reply_leaves_the_table_as_it_was(forage, serve):
    server = serve(lambda _: {"data": ROWS})
    command = ("import", server.url, "t", *DATA, "--mode", "overwrite", "--retries", 0)
    forage.run(*command)
    whole = json.dumps({"data": ROWS}).encode()
    for reply, cause in [
        (Reply(whole, 500), "answered 500"),
        (Reply(whole, 404), "answered 404"),
        (Reply(whole, 206), "answered 206"),
        (b"<!DOCTYPE html><title>Log in</title>", "web page"),
        (b"Service unavailable", "'Service unavailable'"),
        (Reply(whole, missing_bytes=9), "cut off"),
        (whole[:-1], "cut off"),
        (whole[:-20], "cut off"),
        (whole + b"{", "cut off"),
        (Reply(gzip.compress(whole)[:-6], 200, {"Content-Encoding": "gzip"}), "ends too early"),
        (Reply(whole, 200, {"Content-Encoding": "br"}), "'br' is not supported"),
        ({"error": "over quota"}, "over quota"),
        ({"Data": ROWS}, "did you mean 'Data'"),
        ({"data": None}, "no array or object"),
        ({"data": [1]}, "must be an object"),
        (b'{"data":[{"id":1}],"data":[{"id":2}]}', "'data' twice"),
        ({"data": [*ROWS, {"id": 1.5}]}, "record 8, column id"),
        ({"data": [{"id": 1, "new": 2}]}, "new"),
        ({"data": {"error": "over quota"}}, "none of the table's columns"),
        ({"data": ROWS, "paging": {"has_more": True}}, "more pages follow"),
        ({"data": []}, "--force"),
        ({"data": {}}, "--force"),
        (b"", "empty"),
        (Reply(status=204), "--force"),
    ]:
        server.answer = lambda _, reply=reply: reply
        assert cause in forage.refuses(*command)
        assert sorted_rows(forage) == ROWS
    assert forage.leftovers() == []
    server.answer = lambda _: {"data": []}
    forage.run(*command, "--force")
    assert sorted_rows(forage) == []


def by_link(request):
    start = int(request.query.get("from", 0))
    links = '<?from=0>; rel="first"; title="a, rel=next"'
    if part(start + 3):
        links += f', <?from={start + 3}&x=a,b>; REL="last next"'
    return Reply({"data": part(start)}, 200, {"Link": links})


def by_cursor(request):
    start = int(request.query.get("after", "+/=0")[3:])
    return {"data": part(start), "meta": {"next": f"+/={start + 3}" if part(start + 3) else None}}


def by_address(request):
    start = int(request.path.strip("/") or 0)
    return {"next": f"/{start + 3}" if part(start + 3) else "", "data": part(start)}


def by_page_or_404(request):
    rows = part(int(request.query["page"]) * 3 - 3)
    return Reply({"data": rows}, 200 if rows else 404)


PAGINGS = {
    "link": (by_link, ""),
    "address": (by_address, "--next next"),
    "cursor": (by_cursor, "--paging cursor --page-param after --next meta.next"),
    "page": (lambda r: {"data": part(int(r.query["page"]) * 3 - 3)}, "--paging page"),
    "page or 404": (by_page_or_404, "--paging page"),
    "page from 0": (
        lambda r: {"data": part(int(r.query["p"]) * 3)},
        "--paging page --page-param p --page-start 0",
    ),
    "offset": (lambda r: {"data": part(r.query["offset"])}, "--paging offset --param limit=100"),
    "total": (
        lambda r: {"n": 7, "data": part(min(int(r.query["offset"]), 6))},
        "--paging offset --total n",
    ),
    "in the body": (
        lambda r: {"data": part(json.loads(r.body)["from"])},
        '--paging offset --body {"from":{page}}',
    ),
}


@pytest.mark.parametrize("name", PAGINGS)
def test_paging(forage, serve, name):
    answer, flags = PAGINGS[name]
    forage.run("import", serve(answer).url, "t", *DATA, *flags.split())
    assert sorted_rows(forage) == ROWS


@pytest.mark.parametrize(
    ("answer", "flags", "cause"),
    [
        (lambda _: {"data": ROWS}, "--paging page", "loop"),
        (lambda _: Reply({"data": []}, 200, {"Link": "</>; rel=next"}), "", "loop"),
        (lambda r: {"data": [r.query]}, "--paging page --max-pages 5", "not ended after 5"),
        (
            lambda r: {"data": [], "next": r.query.get("cursor", "") + "x"},
            "--paging cursor --next next",
            "100 pages in a row",
        ),
        (in_turn({"data": part(0)}, Reply(status=404)), "--paging page", "page 2: the server"),
        (in_turn({"data": part(0)}, {"error": 1}), "--paging page", "page 2"),
        (in_turn({"data": ROWS, "total": 90}), "", "counts 90 records, but holds"),
        (in_turn({"data": ROWS}, {"data": [], "has_more": True}), "--paging page", "more follow"),
        (
            in_turn({"data": ROWS, "c": "x"}, {"data": ROWS, "has_more": True}),
            "--paging cursor --next c",
            "more pages follow",
        ),
        (in_turn({"data": ROWS, "n": 9}, {"data": []}), "--paging page --total n", "counts 9"),
        (
            in_turn({"data": ROWS, "totalElements": 9}, {"data": []}),
            "--paging page",
            "--page-start 0",
        ),
        (by_cursor, "--paging cursor --next meta.nxet", "'meta.next' says that more"),
        (lambda _: Reply(status=302, headers={"Location": "/"}), "", "more than 10 times"),
        (lambda _: Reply(status=302, headers={"Location": "file:///no"}), "", "not an http"),
    ],
)
def test_paging_that_goes_wrong_makes_no_table(forage, serve, answer, flags, cause):
    assert cause in forage.refuses("import", serve(answer).url, "t", *DATA, *flags.split())
    assert not (forage.warehouse / "t").exists()


def test_an_error_object_among_bare_arrays_is_no_row(forage, serve):
    server = serve(in_turn(Reply(ROWS, 200, {"Link": "</2>; rel=next"}), {"error": "over quota"}))
    assert "page 2: it is an object" in forage.refuses("import", server.url, "t")


def test_types_come_from_all_the_pages(forage, serve):
    server = serve(in_turn([{"a": 1}], [{"A": "x", "b": [1]}], [], []))
    forage.run("import", server.url, "t", "--paging", "page")
    assert sorted_rows(forage) == [{"a": "1", "b": None}, {"a": "x", "b": [1]}]


def test_sends_what_it_is_given(forage, serve, tmp_path):
    server = serve(lambda _: ROWS)
    (tmp_path / "token").write_text(TOKEN + "\r\n")
    (tmp_path / "body").write_text('{"key": "{env:KEY}"}')
    flags = ["--token-file", "token", "--body-file", "body", "-H", "X-Key: {env:KEY}"]
    url = server.url + "/疫情?a=b c&d=%26+e"
    forage.run("import", url, "t", *flags, "--param", "q=湖&北=", env={"KEY": "{env:X}"})
    (request,) = server.requests
    assert (request.method, request.body) == ("POST", b'{"key": "{env:X}"}')
    assert request.path.upper() == "/%E7%96%AB%E6%83%85"
    assert request.query == {"a": "b c", "d": "& e", "q": "湖&北="}
    assert request.headers["Authorization"] == f"Bearer {TOKEN}"
    assert request.headers["X-Key"] == "{env:X}"
    assert request.headers["Content-Type"] == "application/json"
    assert "KEY is unset" in forage.refuses("import", url, "u", *flags, code=2)
    assert "several lines" in forage.refuses("import", url, "u", "-H", "A: b\r\nC: d", code=2)


@pytest.mark.parametrize("header", ["Location", "Link"])
@pytest.mark.parametrize("is_basic", [False, True])
def test_credentials_stay_with_their_host(forage, serve, header, is_basic):
    def pointer(target, rows):
        if header == "Link":
            return Reply(rows, 200, {"Link": f"<{target}>; rel=next"})
        return Reply(status=302, headers={"Location": target})

    other = serve(lambda _: ROWS[2:])
    own = serve(in_turn(pointer("/second", ROWS[:1]), pointer(other.url, ROWS[1:2])))
    url = own.url.replace("//", "//me:p%40ss@") if is_basic else own.url
    flags = ["-H", f"X-Key: {TOKEN}", "-H", f"Cookie: {TOKEN}", "--param", f"key={TOKEN}"]
    forage.run("import", url, "t", *flags, *([] if is_basic else ["--token", TOKEN]))
    expected = "Basic " + base64.b64encode(b"me:p@ss").decode() if is_basic else f"Bearer {TOKEN}"
    assert [request.headers["Authorization"] for request in own.requests] == [expected] * 2
    (request,) = other.requests
    assert set(request.headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
    assert request.query == {}


def test_a_body_goes_to_no_other_host(forage, serve):
    other = serve(lambda _: ROWS)
    own = serve(lambda _: Reply(status=307, headers={"Location": other.url}))
    assert "another host" in forage.refuses("import", own.url, "t", "--body", f"key={TOKEN}")
    assert other.requests == []


def test_secrets_stay_out_of_messages_and_the_home(forage, serve):
    server = serve(lambda _: {"data": ROWS})
    secret = {"env": {"SECRET": TOKEN}}
    ways = [
        [f"{server.url}/x?key={TOKEN}"],
        [server.url.replace("//", f"//me:{TOKEN}@")],
        [server.url + "/bot{env:SECRET}/x"],
        [server.url, "--token", TOKEN],
        [server.url, "-H", f"X-Key: {TOKEN}"],
    ]
    for url, *flags in ways:
        command = ("import", url, "t", *DATA, "--mode", "append", *flags)
        for status in (200, 401):
            server.answer = lambda _, status=status: Reply({"error": f"bad key {TOKEN}"}, status)
            message = forage.refuses(*command, **secret)
            assert "bad key ***" in message
            assert TOKEN not in message
        server.answer = lambda _: {"data": ROWS}
        assert TOKEN not in forage.run(*command, **secret).stderr
    files = [path for path in forage.home.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": 1},
        {"Retry-After": "0.9"},
        {"Retry-After": "Sun, 06 Nov 1994 08:49:38 GMT", "Date": "Sun, 06 Nov 1994 08:49:37 GMT"},
    ],
)
def test_waits_as_long_as_asked(forage, serve, headers):
    times = []
    replies = in_turn(Reply(b"slow down", 429, headers), ROWS)
    server = serve(lambda request: times.append(time.monotonic()) or replies(request))
    forage.run("import", server.url, "t")
    assert times[1] - times[0] >= 1
    assert sorted_rows(forage) == ROWS


def test_a_retried_page_is_taken_once(forage, serve):
    cut_off = Reply(json.dumps(ROWS[3:]).encode()[:-1], missing_bytes=1)
    server = serve(in_turn(ROWS[:3], cut_off, ROWS[3:], [], []))
    forage.run("import", server.url, "t", "--paging", "page")
    assert sorted_rows(forage) == ROWS


@pytest.mark.parametrize(
    ("reply", "cause", "tries"),
    [
        (Reply(status=503), "tried 2 times", 2),
        (Reply(status=503, headers={"Retry-After": 86400}), "wait of 86,400 s", 1),
        (Reply(status=403), "check the token", 1),
    ],
)
def test_gives_up(forage, serve, reply, cause, tries):
    server = serve(lambda _: reply)
    assert cause in forage.refuses("import", server.url, "t", "--retries", 1)
    assert len(server.requests) == tries


def test_keeps_to_the_rate(forage, serve):
    start = time.monotonic()
    forage.run("import", serve(by_link).url, "t", *DATA, "--request-rate", "180/m")
    assert time.monotonic() - start >= 2 / 3


def test_a_silent_server_and_a_signal(forage, serve):
    asked, may_answer = threading.Event(), threading.Event()

    def answer(request):
        if request.query["page"] != "1":
            asked.set()
            may_answer.wait()
        return ROWS

    command = ("import", serve(answer).url, "t", "--paging", "page", "--retries", 0)
    try:
        assert "timed out" in forage.refuses(*command, "--timeout", 1)
        for number in (signal.SIGTERM, signal.SIGKILL):
            asked.clear()
            with forage.start(*command) as process:
                asked.wait()
                process.send_signal(number)
                assert process.wait() != 0
            assert list((forage.home / "spill").iterdir()) == []
    finally:
        may_answer.set()


def private_tls(folder, address):
    """Writes an authority's ca.pem, and gives a server's context with a certificate from it."""
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", "server")}
    extensions = {
        "ca": x509.BasicConstraints(ca=True, path_length=None),
        "server": x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]),
    }
    now = datetime.datetime.now(datetime.UTC)
    for name, key in keys.items():
        certificate = (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .issuer_name(x509.Name.from_rfc4514_string("CN=ca"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - datetime.timedelta(days=1))
            .not_valid_after(now + datetime.timedelta(days=1))
            .add_extension(extensions[name], critical=True)
            .sign(keys["ca"], hashes.SHA256())
        )
        (folder / f"{name}.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    (folder / "server.key").write_bytes(
        keys["server"].private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return context


def test_tls_is_verified(forage, serve, tmp_path):
    trusting = ("--ca-file", "ca.pem")
    misnamed = serve(lambda _: ROWS, private_tls(tmp_path, "192.0.2.1"))
    assert "not trusted" in forage.refuses("import", misnamed.url, "t", *trusting)
    server = serve(lambda _: ROWS, private_tls(tmp_path, "127.0.0.1"))
    assert "--ca-file" in forage.refuses("import", server.url, "t")
    assert server.requests == misnamed.requests == []
    forage.run("import", server.url, "t", *trusting)
    assert sorted_rows(forage) == ROWS

    plain = serve(lambda _: ROWS)
    server.answer = lambda _: Reply(status=301, headers={"Location": plain.url})
    assert "no TLS" in forage.refuses("import", server.url, "u", *trusting)
    assert plain.requests == []
