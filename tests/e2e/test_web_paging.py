"""An API is taken whole or not at all."""

import socket
import threading

import pytest
from records_support import Reply, sorted_rows, web_server

ROWS = [{"id": n} for n in range(5)]


def two(start):
    return ROWS[int(start) : int(start) + 2]


def page(request, first=1):
    number = int(request.query.get("page", first)) - first
    return two(2 * number) if number >= 0 else []


def token_in_header(request):
    start = int(request.query.get("cursor", 0))
    return Reply(two(start), 200, {"NextPageToken": start + 2} if start < 4 else {})


def after_id(request):
    return two(int(request.query.get("cursor", -1)) + 1)


def null_at_the_end(request):
    start = int(request.query.get("cursor", 0))
    return {"data": two(start) or None, "next": start + 2 if two(start) else None}


def ending_in(reply, **envelope):
    return lambda r: {"data": page(r), **envelope} if page(r) else reply


def with_a_gap(request):
    pages = {"1": two(0), "2": ROWS[2:3], "4": ROWS[3:]}
    rows = pages.get(request.query["page"])
    return Reply({"data": rows}, 200 if rows else 404)


DATA = "--records data "
PAGES = DATA + "--paging page "
WHOLE = {
    "token in a header": (token_in_header, "--paging cursor --next header:nextpagetoken"),
    "count in a header": (
        lambda r: Reply(page(r), 200, {"X-Total-Count": 5}),
        "--paging page --total header:X-Total-Count",
    ),
    "range in a header": (
        lambda r: Reply(two(r.query["offset"]), 200, {"Content-Range": "items 0-1/5"}),
        "--paging offset --total header:Content-Range",
    ),
    "last record": (lambda r: {"data": after_id(r)}, DATA + "--paging cursor --next data[-1].id"),
    "last record of a bare array": (after_id, "--paging cursor --next [-1].id"),
    "null last page": (null_at_the_end, DATA + "--paging cursor --next next"),
    "null last numbered page": (lambda r: {"data": page(r) or None}, PAGES),
    "another list ends": (
        lambda r: {"data": page(r), "ads": {"items": [], "has_more": False}},
        PAGES,
    ),
    "only page": (lambda _: {"data": ROWS}, DATA + "--paging cursor --next token?"),
    "only page, counted": (lambda _: {"data": ROWS, "total": 5}, DATA + "--next url"),
    "page 0 is page 1": (lambda r: {"data": page(r) if r.query["page"] != "0" else two(0)}, PAGES),
    "page 0 is an error": (
        lambda r: {"data": page(r)} if r.query["page"] != "0" else Reply(status=500),
        PAGES,
    ),
    "400 after the count": (ending_in(Reply(status=400), total=5), PAGES),
    "400 by the flag": (ending_in(Reply(status=400)), PAGES + "--end-status 400"),
    "code by the flag": (ending_in({"data": [], "code": 7}), PAGES + "--end-status 200"),
    "a total of money": (lambda _: {"data": ROWS, "total": 900}, DATA + "--total none"),
    "other headers": (
        lambda _: Reply(ROWS, 200, {"X-RateLimit-Total": 99, "X-Nextjs-Cache": "HIT"}),
        "--param limit=100",
    ),
}


@pytest.mark.parametrize("name", WHOLE)
def test_every_page_arrives(forage, name):
    answer, flags = WHOLE[name]
    with web_server(answer) as server:
        forage.run("import", server.url, "t", *flags.split())
    assert sorted_rows(forage) == ROWS


def first_page(headers=None, **envelope):
    return lambda _: Reply({"data": two(0), **envelope}, 200, headers or {})


CUT_SHORT = {
    "count in a header": (first_page({"X-Total-Count": 5}), DATA, "counts 5 records"),
    "pages in a header": (first_page({"X-WP-TotalPages": 3}), DATA, "counts 3 pages"),
    "range in a header": (first_page({"Content-Range": "0-1/5"}), DATA, "counts 5 records"),
    "token in a header": (token_in_header, "", "'header:nextpagetoken' says"),
    "continuation": (first_page({"x-ms-continuation": "a"}), DATA, "more pages follow"),
    "pages in the body": (first_page(meta={"last_page": 3}), DATA, "counts 3 pages"),
    "nested link": (first_page(_links={"next": {"href": "/2"}}), DATA, "more pages follow"),
    "listed link": (first_page(link=[{"relation": "next"}]), DATA, "more pages follow"),
    "not the last": (first_page(last=False), DATA, "more pages follow"),
    "no --records": (first_page(next="/2"), "", "more pages follow"),
    "one record of five": (lambda _: {"data": ROWS[:1], "total": 5}, DATA, "counts 5 records"),
    "full page": (first_page(), DATA + "--param per_page=2", "full page"),
    "timed out": (first_page(timed_out=True), DATA, "not complete"),
    "errors": (first_page(errors=[{"message": "partial"}]), DATA, "not complete"),
    "misspelt --next": (first_page(), DATA + "--paging cursor --next nxet", "nothing at 'nxet'"),
    "misspelt header": (first_page(), DATA + "--next header:X-Nxet", "nothing at"),
    "misspelt field": (first_page(), DATA + "--paging cursor --next data[-1].di", "no cursor"),
    "misspelt --total": (first_page(), PAGES + "--total n", "no count"),
    "--total of one page": (
        lambda r: {"data": page(r), "n": len(page(r))},
        PAGES + "--total n",
        "more records follow",
    ),
    "from 0": (lambda r: {"data": page(r, first=0)}, PAGES, "--page-start 0"),
    "400 after a short page": (ending_in(Reply(status=400)), PAGES, "--end-status 400"),
    "404 in between": (with_a_gap, PAGES, "--end-status 404"),
    "404 before the count": (ending_in(Reply(status=404), total=9), PAGES, "counts 9"),
    "204 too early": (ending_in(Reply(status=204), has_more=True), PAGES, "no content"),
    "empty before the count": (
        lambda r: {"data": two(r.query["offset"]), "total": 9},
        DATA + "--paging offset",
        "counts 9",
    ),
    "error with no records": (ending_in({"data": [], "code": 429}, code=0), PAGES, "429"),
    "error with null": (ending_in({"data": None, "error": "quota"}), PAGES, "quota"),
    "empty with a next": (ending_in({"data": [], "next_page": 5}), PAGES, "more follow"),
    "empty body": (lambda r: page(r) or b"", "--paging page", "it is empty"),
    "shifting pages": (
        lambda r: {"data": page(r), "total": 6 if r.query["page"] == "1" else 5},
        PAGES + "--total total",
        "from 6 to 5",
    ),
}


@pytest.mark.parametrize("name", CUT_SHORT)
def test_a_reply_that_may_be_cut_short_makes_no_table(forage, name):
    answer, flags, cause = CUT_SHORT[name]
    with web_server(answer) as server:
        assert cause in forage.refuses("import", server.url, "t", *flags.split())
    assert not (forage.warehouse / "t").exists()


@pytest.mark.parametrize(("body", "code"), [(b"id\n10\n2", 1), (b"id\n10\n20\n", 0)])
def test_csv_of_no_stated_length_must_end_its_last_line(forage, body, code):
    def answer(listener):
        with listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: text/csv\r\n\r\n" + body)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, args=[listener], daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        done = forage.run("import", url, "t", code=code)
    assert ("cut off" in done.stderr) == (code == 1)
