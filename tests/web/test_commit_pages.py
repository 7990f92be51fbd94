"""Wherever the pages show a range of revisions, they list its commits."""

import pytest

from support.nights import Nights
from support.openapi import check_reply
from support.repositories import Repository

SUBJECT = "Inline <img src=x> & more"
SITE = "https://git.example.org"
PAGES = ["/", "/regressions", "/daily", "/runs/bot@latest", "/history?test=t"]


@pytest.fixture
def hashes(perfledger, tmp_path):
    """The test `t` gets slower in the last night, which has seven new commits. Returns those of the nights."""
    repository, nights = Repository(tmp_path / "repository"), Nights(perfledger, tmp_path)
    hashes = repository.chain(10)
    hashes.append(repository.commit(repository.chain(6, hashes[-1])[-1], subject=SUBJECT))
    repository.move("main", hashes[-1])
    for commit in hashes:
        nights.order += 1
        nights.send(commit, nights.suite(1.5 if commit == hashes[-1] else 1), "--repo", repository.folder)
    perfledger.run("regressions")
    return hashes


def test_subjects_are_text_and_link_once_the_suite_has_urls(perfledger, hashes, server, browser):
    for path in PAGES:
        browser.visit(server.url + path)
        assert browser.texts(".commits li")[0] == f"{hashes[-1][:10]} {SUBJECT}", path
        assert browser.texts("main img, .commits a") == []
        browser.one(".commits button").click()
        assert len(browser.texts(".commits li")) == 7
    urls = ("--commit-url", SITE + "/{commit}", "--range-url", SITE + "/{from}...{to}")
    perfledger.run("suite", "set", "nts", *urls)
    check_reply("/api/v1/runs/{run}/comparison", server.get("/api/v1/runs/bot@latest/comparison"))
    for path in PAGES:
        browser.visit(server.url + path)
        links = browser.links(".commits a")
        assert (links[0], links[-1]) == (f"{SITE}/{hashes[-1]}", f"{SITE}/{hashes[-2]}...{hashes[-1]}"), path


def test_only_web_addresses_become_links(hashes, database, server, browser):
    database.execute("UPDATE suite SET commit_url = 'javascript:{commit}', range_url = 'data:{from}{to}'")
    browser.visit(f"{server.url}/regressions")
    assert browser.says(SUBJECT) and browser.links(".commits a") == []


def test_the_narrowest_range_of_a_revision_comes_first(perfledger, tmp_path, hashes, server, browser):
    sparse = Nights(perfledger, tmp_path, "a-sparse-bot")
    for commit in hashes[:8] + hashes[-1:]:
        sparse.send(commit, sparse.suite(1.5 if commit == hashes[-1] else 1))
    perfledger.run("regressions")
    browser.visit(f"{server.url}/regressions")
    assert browser.texts(".range > .faint") == [f"{hashes[-2][:10]}..{hashes[-1][:10]} on bot"]
    browser.one(".range > button").click()
    assert browser.texts(".range > .faint")[1] == f"{hashes[7][:10]}..{hashes[-1][:10]} on a-sparse-bot"


def test_a_filtered_long_list_still_has_its_commits(perfledger, tmp_path, server, browser):
    repository, nights = Repository(tmp_path / "repository"), Nights(perfledger, tmp_path)
    for night, commit in enumerate(repository.chain(11)):
        tests = {f"t{n:03}": nights.noisy(1.5 if night > 7 and n < 110 else 1) for n in range(500)}
        nights.send(commit, tests, "--repo", repository.folder)
    unlisted = next(entry for entry in perfledger.json("regressions") if not entry["commits"]["list"])
    browser.visit(f"{server.url}/regressions?filter={unlisted['test']}")
    assert browser.says("Change 9")


@pytest.mark.parametrize("between", [{}, {"t": {"execution_status": 1}, "other0": [1.0]}])
def test_the_daily_report_lists_the_commits_of_a_night_that_gave_no_value(
    perfledger, tmp_path, server, browser, between
):
    repository, nights = Repository(tmp_path / "repository"), Nights(perfledger, tmp_path)
    for night, commit in enumerate(hashes := repository.chain(10)):
        nights.order += 1
        nights.send(commit, between if night == 8 else nights.suite(1 + night // 9), "--repo", repository.folder)
    browser.visit(f"{server.url}/daily")
    assert [text.split()[0] for text in browser.texts(".commits li")] == [hashes[9][:10], hashes[8][:10]]
    assert browser.says(f"since {hashes[7][:10]}" if between else hashes[7][:10])
