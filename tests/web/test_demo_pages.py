"""The demo's first page leads to a commit, a function and a line."""

import pytest

from support.peers import output

SUBJECT = "Keep the hash of a long word from overflowing"


@pytest.mark.parametrize("width", [1280, 375])
def test_the_first_page_leads_to_a_commit_a_function_and_a_line(browser, textkit, width):
    commit = output("git", "-C", textkit.repository, "rev-parse", f":/{SUBJECT}").strip()
    browser.resize(width)
    browser.visit(textkit.url)
    assert browser.one(".revision .commits").text == f"{commit[:10]} {SUBJECT}"

    browser.follow(".revision h3 a")
    assert commit in browser.current_url and browser.texts(".commits li") == [f"{commit[:10]} {SUBJECT}"]
    assert browser.texts(".revision a.symbol") == ["table_add"] * 2
    assert "in inlined hash at table.c:9" in browser.one(".revision tbody tr").text

    browser.follow(".revision a.symbol")
    assert browser.one("h1").text.startswith("table_add")
    assert "table.c:9 in inlined hash" in browser.one(".marking").text
    assert browser.one(".after .marked.hot").is_displayed()

    browser.one("#instructions label:has([value='line'])").click()
    assert browser.one("#instructions tbody tr a").text == "table.c:9"
    assert "▲" in browser.one("#instructions tbody tr").text
    source = output("git", "-C", textkit.repository, "show", f"{commit}:table.c").splitlines()
    assert source[9 - 1].strip() == "value %= size;"


def test_every_step_and_failure_on_the_first_page_names_a_cause(browser, textkit):
    failing = output("git", "-C", textkit.repository, "rev-parse", ":/safe in URLs")[:10]
    browser.resize(1280)
    browser.visit(textkit.url)
    rows = browser.texts(".revision tbody tr")
    causes = {
        "words/count": "table_add in inlined hash at table.c:9",
        "base64/round-trip": failing,
        "sort/heap": "compare_words in inlined lower at words.c:26",
        "sort/merge": "compare_words in inlined lower at words.c:26",
        "words/keywords": "is_keyword",
    }
    assert len(rows) == 2 * len(causes)
    for test, cause in causes.items():
        assert sum(row.startswith(test) and cause in row for row in rows) == 2, test
