"""The pages in Chromium: the epidemic example against its tables, then hostile data and states."""

import csv
import json
import os
import re
import subprocess
from urllib.parse import unquote

import pytest
from conftest import Forage
from playwright.sync_api import expect
from site_support import one_page

from harness import ROOT
from harness.browser import chromium

pytestmark = pytest.mark.release_only
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """Fails the test on a script's error, a breach of the policy, or a request to another host."""
    faults = []
    with browser.new_context(viewport={"width": 1360, "height": 1000}, locale="en-US") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda asked: re.match(r"http(?!://127\.0\.0\.1:)", asked.url) and faults.append(asked),
        )
        yield page
    assert faults == []


class Example:
    def __init__(self, forage, url):
        self.forage, self.url = forage, url

    def rows(self, query):
        """As the page prints them."""
        printed = self.forage.run("sql", "-S", "--database", "kongtao", "-e", query).stdout
        return [
            [f"{int(cell):,}" if cell.isdigit() else cell for cell in line.split("\t")]
            for line in printed.splitlines()
        ]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    forage = Forage(tmp_path_factory.mktemp("example"))
    command = [ROOT / "examples/epidemic/run", "--serve", "--port", "0"]
    own = {"FORAGE": str(forage.program), "EPIDEMIC_HOME": str(forage.home)}
    with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.PIPE, text=True) as run:
        try:
            line = next(line for line in run.stdout if line.startswith("Serving on "))
            yield Example(forage, line.split()[-1])
        finally:
            run.terminate()


def card(page, number):
    return page.locator(f"[data-panel='{number}']")


def expect_rows(table, rows):
    expect(table.locator("tbody td")).to_have_text([cell for row in rows for cell in row])


def readings(chart, count):
    """What the arrow keys tell of a chart's first points."""
    expect(chart.locator("canvas")).to_be_visible()
    chart.locator(".plot").focus()
    told = []
    for _ in range(count):
        chart.page.keyboard.press("ArrowRight")
        told.append(chart.locator("[aria-live]").text_content())
    return told


def download(table, label):
    with table.page.expect_download() as started:
        table.get_by_label(label).click()
    return started.value.path()


def test_the_national_page_agrees_with_the_tables(page, example):
    page.goto(example.url)
    (totals,) = example.rows(
        "SELECT diagnosed, diagnosed - cured - death, cured, death FROM totalEd"
    )
    expect(card(page, 1).locator(".value")).to_have_text(totals)
    expect(card(page, 1).locator(".fresh")).to_contain_text("更新")
    provinces = example.rows(
        "SELECT provinceName, confirmedNum, curesNum, deathsNum FROM provinceEd ORDER BY 2 DESC, 1"
    )
    confirmed = [f"{name}, 确诊 {count}" for name, count, _, _ in provinces]
    assert sorted(readings(card(page, 2), 34)) == sorted(confirmed)
    expect(card(page, 2).locator(".unmatched")).to_have_count(0)
    assert readings(card(page, 4), 10) == confirmed[:10]

    ((rest,),) = example.rows(
        "SELECT sum(deathsNum) FROM (SELECT * FROM provinceEd ORDER BY deathsNum DESC LIMIT 6, 99) r"
    )
    expect(card(page, 5).locator("li").last).to_contain_text(f"其他{rest}")
    assert readings(card(page, 6), 1) == ["{}, 确诊 {}, 治愈 {}, 死亡 {}".format(*provinces[0])]

    page.get_by_label("趋势起始").fill("2020-03-01")
    page.wait_for_url("**/?since=2020-03-01")
    expect(card(page, 3)).not_to_have_attribute("aria-busy", "true")
    days = example.rows("""SELECT `date`, confirmedNum, curesNum, deathsNum FROM historyEd
                           WHERE `date` >= '2020-03-01' ORDER BY 1 LIMIT 5""")
    assert readings(card(page, 3), 5) == ["{}, 确诊 {}, 治愈 {}, 死亡 {}".format(*d) for d in days]
    assert download(card(page, 2), "下载图片").read_bytes().startswith(b"\x89PNG")


def test_search_sort_and_page_live_in_the_link_and_the_download(page, example):
    page.goto(example.url)
    table = card(page, 8)
    table.get_by_role("searchbox").fill("湖北省")
    page.wait_for_url("**/*search=*")
    table.get_by_role("button", name="治愈").click()
    cities = example.rows("""SELECT provinceName, cityName, confirmedCount, curedCount, deadCount
                             FROM areaEd WHERE provinceName = '湖北' ORDER BY 4 DESC, 2""")
    expect_rows(table, cities[:10])
    table.get_by_label("下一页").click()
    page.reload()
    expect_rows(table, cities[10:20])
    expect(table.locator(".range")).to_contain_text(f"共 {len(cities)} 条")
    with download(table, "下载 CSV").open(encoding="utf-8-sig") as file:
        assert [row["cityName"] for row in csv.DictReader(file)] == [row[1] for row in cities]
    page.go_back()
    expect_rows(table, cities[:10])
    table.get_by_role("searchbox").fill("武汉")
    expect_rows(table, [row for row in cities if row[1] == "武汉"])


def test_a_click_on_the_map_opens_the_province(page, example):
    page.goto(example.url)
    plot = card(page, 2).locator("canvas")
    box = plot.bounding_box()
    plot.click(position={"x": box["width"] * 0.25, "y": box["height"] * 0.33})
    expect(page.get_by_label("省份")).to_have_value("新疆")
    assert unquote(page.url).endswith("/province?province=新疆")

    areas = example.rows("SELECT provinceName, cityName, confirmedCount FROM areaEd")
    provinces = dict(example.rows("SELECT provinceName, confirmedNum FROM provinceEd"))
    for name in ["湖北", "北京", "香港"]:
        page.get_by_label("省份").select_option(name)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        expect(card(page, 1).locator(".value").first).to_have_text(provinces[name])
        own = [city + count for province, city, count in areas if province == name]
        listed = card(page, 2).locator(".unmatched li").all_text_contents()
        drawn = readings(card(page, 2), len(own) - len(listed))
        assert sorted(listed + [told.replace(", 确诊 ", "") for told in drawn]) == sorted(own)

    address = example.url + "api/pages/province/panels/2/map"
    maps = [page.request.get(address, params={"province": name}).json() for name in provinces]
    assert len({json.dumps(shapes["features"][0]) for shapes in maps}) == 34


def test_news_runs_and_warehouse_in_english_on_a_dark_phone(page, example):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(example.url)
    page.get_by_role("button", name="EN", exact=True).click()
    page.get_by_label("Use the dark theme").click()
    for tab in ["Nation", "Provinces", "Warehouse", "Runs", "News"]:
        page.get_by_role("navigation").get_by_text(tab).click()
        expect(page.locator(".skeleton")).to_have_count(0)
        assert page.locator("html").evaluate("root => root.scrollWidth") == 375, tab
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    ((title, link),) = example.rows(
        "SELECT title, sourceUrl FROM newsEd ORDER BY pubDate DESC LIMIT 1"
    )
    expect(page.get_by_role("link", name=title).first).to_have_attribute("href", link)

    page.goto(example.url + "pipelines/runs")
    page.locator(".row-link").last.click()
    page.locator(".node", has_text="publish").click()
    expect(page.locator(".log")).to_contain_text("rows")
    page.goto(example.url + "warehouse/tables")
    page.get_by_role("link", name="province_daily").click()
    expect(card(page, "rows").locator(".range")).to_contain_text("1–20 of")


def test_the_sync_page_follows_each_tables_state(page, shop, serve):
    shop.follow()
    shop.await_follower()
    page.goto(serve().url)
    page.get_by_role("link", name="Sync").click()
    expect(page.locator(".tiles")).to_contain_text("Following")
    expect(page.locator(".tiles")).to_contain_text("binlog.")
    expect(page.locator("tbody .status")).to_have_text(["Live"] * 3)
    shop.sql("DROP TABLE refunds")
    expect(page.locator("tbody .status")).to_have_text(["Live", "Dropped at the source", "Live"])


def square(name, x):
    ring = [[x, 0], [x + 1, 0], [x + 1, 1], [x, 1], [x, 0]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "properties": {"NAME_1": name}, "geometry": geometry}


def write_map(forage, names):
    features = [square(name, x) for x, name in enumerate(names)]
    shapes = {"type": "FeatureCollection", "features": features}
    (forage.folder / "map.json").write_text(json.dumps(shapes))


def test_names_match_with_or_without_suffixes_and_the_rest_is_listed(page, forage, serve):
    regions = [
        "武汉市",
        "湖北",
        "恩施土家族苗族自治州",
        "广州市",
        "吉林市",
        "朝阳区",
        "朝阳县",
        "Ohio",
    ]
    write_map(forage, regions)
    matching = ["武汉市", "湖北省", "恩施州", "广州", " OHIO"]
    stray = ["武汉", "吉林省", "朝阳", "境外输入"]
    query = " UNION ALL ".join(f"SELECT '{name}' AS place, 1 AS n" for name in stray + matching)
    chart = {"type": "map", "sql": query, "geojson": "map.json", "region": "place", "value": "n"}
    page.goto(serve(one_page(chart)).url)
    expect(page.locator(".unmatched li")).to_have_text([f"{name}1" for name in stray])
    assert readings(card(page, 1), 5) == [f"{name}, n 1" for name in matching]


def test_data_stays_text(page, forage, serve):
    markup = "<img src=x onerror=alert(1)>{b|{a}}"
    write_map(forage, [markup])
    query = f"SELECT '{markup}' AS s, 9007199254740993L AS n, ' JavaScript:alert(1)' AS link"
    panels = [
        {"type": "table"},
        {"type": "feed", "item": {"title": "s", "text": "s", "source": "s", "link": "link"}},
        {"type": "bar", "x": "s", "y": "n", "series": "s"},
        {"type": "pie", "name": "s", "value": "n"},
        {"type": "bubble", "name": "s", "x": "n", "y": "n"},
        {"type": "map", "region": "s", "value": "n", "geojson": "map.json"},
    ]
    panels = [each | {"sql": query, "title": "{word}"} for each in panels]
    site = serve(one_page(*panels, filters={"word": {"type": "text"}}))
    page.goto(f"{site.url}/main?word={markup}&1.search=<img")
    expect_rows(card(page, 1), [[markup, "9,007,199,254,740,993", "JavaScript:alert(1)"]])
    expect(card(page, 2).locator("h2, h3")).to_have_text([markup, markup])
    for number in (3, 4, 5, 6):
        readings(card(page, number), 1)
        expect(card(page, number).locator(".tooltip strong")).to_have_text(markup)
    expect(page.locator("main img, main a")).to_have_count(0)


def test_panels_follow_commits_edits_and_failed_runs(page, forage, sql, serve):
    table = {"type": "table", "sql": "SELECT * FROM t"}
    wordy = {"type": "bar", "sql": "SELECT 'n/a' AS s", "x": "s", "y": "s"}
    site = serve(one_page(table, wordy))
    sql("CREATE TABLE t (n INT)")
    page.goto(site.url)
    expect(card(page, 1)).to_contain_text("No rows")
    expect(card(page, 2)).to_contain_text('s holds "n/a", which is not a number')
    sql("INSERT INTO t VALUES (1234)")
    steps = {"check": {"check": "SELECT false"}}
    steps["load"] = {"depends": ["check"], "sql": "INSERT INTO t VALUES (2)"}
    (forage.folder / "pipeline.yaml").write_text(json.dumps({"name": "nightly", "steps": steps}))
    forage.run("run", "pipeline.yaml", code=1)
    expect_rows(card(page, 1), [["1,234"]])
    expect(page.locator(".flags")).to_have_text(["The last run of nightly failed", ""])

    (forage.folder / "dashboard.yaml").write_text("pages:\n  main: {rowz: []}\n")
    expect(page.locator(".notice")).to_contain_text("line 2: there is no key 'rowz'")
    (forage.folder / "dashboard.yaml").write_text(
        one_page(table | {"sql": "SELECT m FROM t"}, table)
    )
    expect(card(page, 1).get_by_role("alert")).to_contain_text("SELECT m FROM t")
    expect_rows(card(page, 2), [["1,234"]])
    expect(page.locator(".notice")).to_have_count(0)


def test_signing_in_and_dependent_lists(page, sql, serve):
    sql("""CREATE TABLE t (land STRING, town STRING);
           INSERT INTO t VALUES ('DE', 'Bonn'), ('FR', 'Lyon'), ('FR', 'Nice')""")
    filters = {
        "land": {"type": "select", "options": ["DE", "FR"]},
        "town": {"type": "select", "options": "SELECT town FROM t WHERE land = :land ORDER BY 1"},
    }
    table = {"type": "table", "sql": "SELECT * FROM t WHERE town = :town"}
    site = serve(
        one_page(table, filters=filters), env={"FORAGE_SERVE_PASSWORD": "密码 long enough"}
    )
    page.goto(site.url)
    page.get_by_label("Password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator(".refusal")).to_have_text("That is not the password.")
    page.get_by_label("Password").fill("密码 long enough")
    page.keyboard.press("Enter")
    expect_rows(card(page, 1), [["DE", "Bonn"]])
    page.locator("[name=land]").select_option("FR")
    expect_rows(card(page, 1), [["FR", "Lyon"]])
    page.get_by_label("Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()


def test_a_click_takes_defaults_along_and_dependent_lists_start_anew(page, sql, serve):
    sql("""CREATE TABLE t (land STRING, town STRING, road STRING);
           INSERT INTO t VALUES ('DE', 'Bonn', 'A1'), ('FR', 'Lyon', 'N7')""")
    filters = {
        "year": {"type": "number", "default": 2020},
        "land": {"type": "select", "options": ["DE", "FR"]},
        "town": {"type": "select", "options": "SELECT town FROM t WHERE land = :land"},
        "road": {"type": "select", "options": "SELECT road FROM t WHERE town = :town"},
    }
    lands = {"type": "table", "sql": "SELECT land FROM t", "click": {"set": {"land": "land"}}}
    chosen = {"type": "table", "sql": "SELECT * FROM t WHERE road = :road"}
    page.goto(serve(one_page(lands, chosen, filters=filters)).url + "/main?town=Bonn&road=A1")
    link = card(page, 1).get_by_role("link", name="FR")
    expect(link).to_have_attribute("href", "/main?year=2020&land=FR")
    page.locator("[name=land]").select_option("FR")
    expect_rows(card(page, 2), [["FR", "Lyon", "N7"]])


def test_names_beyond_ascii_and_packed_days(page, serve):
    query = "SELECT '20200201' AS dt, 2 AS n UNION ALL SELECT '20200131', 1"
    line = {"type": "line", "sql": query, "x": "dt", "y": "n", "title": "{省份}"}
    filters = {"省份": {"type": "text", "default": "湖北"}, "Ära": {"type": "text"}}
    page.goto(serve(one_page(line, filters=filters, labels={"Ära": "Period"})).url)
    expect(card(page, 1).locator("h2")).to_have_text("湖北")
    expect(page.get_by_label("Period")).to_be_visible()
    assert readings(card(page, 1), 2) == ["20200131, n 1", "20200201, n 2"]
