"""How each kind of entry reads in the list, the API and the pages. The rows are given, so no analysis is tested."""

import json

import jsonschema
import pytest
from selenium.webdriver.common.by import By

from support.bot_fixtures import nights
from support.db_fixtures import wait_until
from support.program import ROOT

CULPRITS = '[{"binary": "app", "name": "parse", "event": "cycles", "ratio": 1.5, "part": 1, "same_code": true}]'
# The orders' ids equal their names. Another machine has the order 7.
ENTRIES = f"""
INSERT INTO step (kind, test_id, metric, previous_order_id, order_id, last_order_id, before, after, machine_changes,
                  culprits, machine_id, verdict, status, same_binary, confirmed_at)
SELECT kind, (SELECT id FROM test WHERE name = test), metric, previous, at, last, before, after, changes::text[],
       culprits::json, 1, 'regressed', 'confirmed', false, now()
FROM (VALUES ('drift',   'a',      'execution_time', 1,    2,    6,    1::float8, 1.19::float8, '{{}}',    '[]'),
             ('step',    'steady', 'execution_time', 2,    3,    NULL, 1,         1.1,          '{{}}', '{CULPRITS}'),
             ('suite',   NULL,     'execution_time', 3,    4,    NULL, 1,         1.18,         '{{cpu}}', '[]'),
             ('failure', 'a',      'status',         4,    5,    NULL, 'NaN',     'NaN',        '{{}}',    '[]'),
             ('step',    'a',      'execution_time', 6,    7,    NULL, 1,         2,            '{{}}',    '[]'),
             ('step',    'a',      'execution_time', NULL, NULL, NULL, 1,         3,            '{{}}',    '[]')
) entry(kind, test, metric, previous, at, last, before, after, changes, culprits)
"""


@pytest.fixture
def entries(bots, database):
    bots.store(nights([1] * 3), cpu="A")
    bots.store(nights([1] * 3, 4), cpu="<b>B")
    bots.store({7: 1}, machine="other")
    bots.drain()
    database.execute(ENTRIES)


def test_each_kind_has_its_keys_and_words(perfledger, entries, server):
    rows = perfledger.json("regressions")
    assert [(row["kind"], row["test"], row["order"], row["run"], row["ratio"]) for row in rows] == [
        ("step", "a", None, None, 3),
        ("step", "a", "7", None, 2),
        ("failure", "a", "5", 5, None),
        ("suite", "(all tests)", "4", 4, 1.18),
        ("step", "steady", "3", 3, 1.1),
        ("drift", "a", "2", 2, 1.19),
    ]
    _, _, failure, suite, _, drift = rows
    assert (failure["before"], failure["after"], suite["unit"], suite["branch"]) == (None, None, None, None)
    assert suite["machine_changes"] == ["cpu"]
    assert suite["machine_values"] == [{"field": "cpu", "before": "A", "after": "<b>B"}]
    assert (drift["previous_order"], drift["last_order"], drift["last_run"]) == ("1", "6", 6)

    for option, value, row in [("kind", "drift", drift), ("test", "(all tests)", suite), ("order", "7", rows[1])]:
        assert perfledger.json("regressions", f"--{option}", value) == [row]
    assert server.get("/api/v1/regressions?kind=failure").json == [failure]
    assert "drift" in server.get("/api/v1/regressions?kind=slope", 400).text
    components = json.loads((ROOT / "web/assets/openapi.json").read_text())["components"]
    for group in server.get("/api/v1/regressions/by-revision").json:
        jsonschema.validate(group, {"$ref": "#/components/schemas/Revision", "components": components})

    text = perfledger.run("regressions").stdout
    for words in (
        "deleted revisions (nts)",
        "keeps failing",
        "the machine's cpu changed from A to <b>B",
        "parse (its code is unchanged)",
        "slowly regressed +19.0%  1, until 6",
    ):
        assert words in text


def test_the_pages_show_each_kind_and_link_to_it(entries, server, browser):
    for path in ("/", "/regressions"):
        browser.visit(server.url + path)
        assert browser.says("a deleted revision") and browser.says("keeps failing") and browser.says("cpu: A → <b>B")
    assert browser.says("+19.0% driftover 1..6") and browser.says("parse same code")
    links = {link.get_attribute("href") for link in browser.find_elements(By.CSS_SELECTOR, "td a")}
    assert {link.removeprefix(server.url) for link in links} >= {
        "/runs/@6?before=@1",
        "/runs/@4?before=@3&metric=execution_time",
        "/history?suite=nts&machine=bot&test=a",
    }
    assert not [link for link in links if "null" in link or "status" in link]
    browser.visit(f"{server.url}/regressions?kind=suite")
    assert browser.column(".revision", "Test") == ["(all tests)"]


def test_the_page_mutes_and_unmutes(perfledger, entries, server, browser):
    browser.visit(f"{server.url}/regressions?test=steady")
    browser.one("tbody input[type=checkbox]").click()
    browser.find_element(By.XPATH, "//button[.='Mute…']").click()
    browser.one("dialog input[name=reason]").send_keys("<i>flaky\n")
    browser.one("dialog input[name=token]").send_keys(server.token() + "\n")
    assert browser.says("Muted steady on bot.") and browser.says("Nothing here") and browser.says("<i>flaky")
    assert [(row["test"], row["machine"]) for row in perfledger.json("mutes")] == [("steady", "bot")]
    browser.find_element(By.XPATH, "//button[.='Unmute']").click()
    wait_until(lambda: browser.find_elements(By.CSS_SELECTOR, "tbody input[type=checkbox]"), "the entry to be open")
    assert not perfledger.json("mutes")
    browser.delete_all_cookies()
