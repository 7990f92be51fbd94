"""The run, daily, history and noise pages tell what the commands tell."""

import pytest
from selenium.webdriver.common.by import By

from support.nights import Nights, faster_machine_tonight, speed_and_size, spike_tonight


@pytest.fixture
def nights(perfledger, tmp_path):
    return Nights(perfledger, tmp_path)


def texts(browser, selector):
    return [
        " ".join(each.get_attribute("textContent").split()) for each in browser.find_elements(By.CSS_SELECTOR, selector)
    ]


def figures(browser):
    return dict(zip(texts(browser, ".figures > * > span:first-child"), texts(browser, ".figures strong")))


def test_speed_and_size_stand_apart_with_what_does_not_gate(perfledger, server, browser, nights):
    speed_and_size(nights)
    perfledger.run("suite", "set", "nts", "--metric", "compile_time", "--gate", "no")
    perfledger.run("mute", "slower")
    browser.visit(f"{server.url}/runs/bot@12")
    assert texts(browser, ".figures > *")[:2] == ["Speedregressed2 regressed, 1 improved", "Sizeregressed1 regressed"]
    rows = zip(*(texts(browser, f"#findings td:nth-child({column})") for column in (1, 2, 8)))
    assert list(rows) == [
        ("compiles", "compile_time", "does not gate"),
        ("slower", "execution_time", "muted"),
        ("both", "code_size", ""),
        ("both", "execution_time", ""),
    ]
    browser.visit(f"{server.url}/daily")
    assert texts(browser, "#machines .verdict-counts > *") == ["▲ 2", "▼ 1", "size:", "▲ 1"]
    (both,) = [row for row in texts(browser, "#findings tbody tr") if row.startswith("both")]
    assert "execution_time ▼" in both and "code_size ▲ +20.0%" in both


def test_noise_is_inconclusive_until_later_runs_confirm(perfledger, database, server, browser, nights):
    nights.add(30, lambda order: {"t": nights.noisy(1.08 ** (order * 7 % 3 - 1)), "u": nights.noisy(1)})
    noise = perfledger.json("diff", "--test", "t", "bot@19")["tests"][0]["metrics"][0]["noise"]
    for path in ("/daily?day=2024-01-20", "/runs/bot@19"):
        browser.visit(server.url + path)
        assert texts(browser, "#findings .state strong") == ["Inconclusive"]
    assert figures(browser)["Speed"] == "inconclusive" and browser.says(f"a change under {noise:.1%} could not")

    nights.confirm(database, "t", (18, 19), (1, 1.098))
    browser.visit(f"{server.url}/runs/bot@19")
    assert figures(browser)["Speed"] == "regressed"
    assert texts(browser, "#findings td:last-child") == ["+9.8% confirmed by later runs"]


def test_an_unconfirmed_jump_is_a_finding_with_advice(server, browser, nights):
    spike_tonight(nights)
    browser.visit(f"{server.url}/runs/bot@31")
    assert figures(browser)["Speed"] == "unconfirmed"
    assert texts(browser, "#findings td:last-child") == ["unconfirmed run it again"]
    browser.visit(f"{server.url}/daily")
    assert texts(browser, "#findings .badge") == ["unconfirmed"] and browser.says("1 unconfirmed")


def test_the_adjusted_change_stands_beside_the_plain_one(perfledger, server, browser, nights):
    faster_machine_tonight(nights)
    (metric,) = perfledger.json("diff", "bot@41")["tests"][0]["metrics"]
    expected = f"▲ −{1 - metric['ratio']:.1%} (adjusted +{metric['adjusted'] - 1:.1%})"
    for path in ("/daily", "/runs/bot@41"):
        browser.visit(server.url + path)
        assert texts(browser, "#findings .mark") == [expected]
    assert set(texts(browser, "#tests td:last-child")) == {"", "moved only as all tests did"}


def test_the_mean_has_an_interval_and_leads_to_its_history(perfledger, database, server, browser, nights):
    nights.add(12, lambda order: {name: nights.noisy(1) for name in "abc"})
    nights.confirm(database, None, (7, 8), (1, 1.008), "suite")
    (metric,) = perfledger.json("diff", "bot@8")["metrics"]
    browser.get_log("browser")
    browser.visit(f"{server.url}/runs/bot@8")
    assert browser.says("All tests together regressed in execution_time: +0.8% confirmed by later runs")
    assert browser.says(f"95%: {metric['low'] - 1:+.1%} to {metric['high'] - 1:+.1%}".replace("-", "−"))
    assert texts(browser, "#findings .state strong") == ["No single test stands out"]
    browser.follow(".figures a")
    assert texts(browser, "h1") == ["(all tests)"] and browser.one("#metric canvas")
    assert "▲ +0.8%" in texts(browser, "#steps tbody tr")[0]
    assert texts(browser, "#values th")[-2:] == ["Mean", "Tests"] and browser.get_log("browser") == []


def test_a_run_that_cannot_be_judged_says_so(server, browser, nights):
    nights.add(2, lambda order: {f"t{order}": 1})
    browser.visit(f"{server.url}/runs/bot@2")
    assert browser.says("could not be judged") and "Nothing changed" not in browser.one("main").text


def test_the_noise_page_ranks_the_tests(perfledger, server, browser, nights):
    nights.add(20, lambda order: {"calm": nights.noisy(1), "<b>wild": nights.noisy(1, 0.1)})
    perfledger.run("mute", "<b>wild")
    browser.visit(f"{server.url}/runs?machine=bot")
    browser.follow("a[href^='/noise']")
    expected = [(test["name"], f"{test['noise']:.1%}") for test in perfledger.json("noise", "bot")["tests"]]
    assert list(zip(texts(browser, "#noise td:nth-child(1)"), texts(browser, "#noise td:nth-child(2)"))) == expected
    assert texts(browser, "#noise td:last-child") == ["muted", "Mute"]
    browser.one("#noise td button").click()
    assert browser.says("Mute calm")
