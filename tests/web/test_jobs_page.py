"""The queue's pages: what a job is for, and following it after a retry."""

import json

import pytest

from support.db_fixtures import wait_until
from support.runs import report, write

NAMES = ("suite", "machine", "branch", "order")


@pytest.fixture
def server(serve):
    return serve("--workers", 0)


@pytest.fixture
def failed(server, perfledger, site, browser):
    """A job whose download failed, and would now work. The browser is signed in."""
    job = perfledger.json("ingest", "--queue", "--machine", "bot", "--order", 1020, f"{site.url}/report.json")["job"]
    perfledger.run("worker", "--drain")
    site.pages["/report.json"] = json.dumps(report(1020)).encode()
    browser.visit(f"{server.url}/sign-in?next=/jobs")
    browser.one("input[name=token]").send_keys(server.token() + "\n")
    browser.one("#jobs")
    yield job
    browser.delete_all_cookies()


def shown(browser, selector):
    """In one step, since the page may replace the elements at any time."""
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
    return browser.execute_script(script, selector)


def test_a_retried_row_follows_its_job(failed, server, perfledger, browser):
    browser.visit(f"{server.url}/jobs?state=failed")
    box = browser.one("#jobs input[type=search]")
    box.send_keys("bot")
    assert shown(browser, "#jobs td")[1:3] == ["failed", "bot @ 1020"]
    browser.one("#jobs td button").click()
    wait_until(lambda: shown(browser, ".figures strong") == ["1", "0", "0"], "the figures")
    assert shown(browser, "#jobs .badge") == ["queued"]
    assert browser.switch_to.active_element.text == f"#{failed}"

    box.click()
    scrolled = browser.execute_script("document.body.style.minHeight = '300vh'; scrollTo(0, 60); return scrollY")
    perfledger.run("worker", "--drain")
    wait_until(lambda: shown(browser, "#jobs .badge, .figures strong") == ["0", "0", "0", "done"], "the job's end")
    assert browser.links("#jobs td a") == [f"/jobs/{failed}", "/runs/1"]
    assert browser.switch_to.active_element == box and box.get_attribute("value") == "bot"
    assert browser.execute_script("return scrollY") == scrolled > 0


def test_a_jobs_own_page_follows_it(failed, server, perfledger, browser):
    browser.visit(f"{server.url}/jobs/{failed}")
    assert browser.texts("dd")[:2] == ["bot @ 1020", "nts"]
    browser.one(".heading button").click()
    browser.says("Earlier attempt")
    perfledger.run("worker", "--drain")
    assert browser.one("dd a").get_dom_attribute("href") == "/runs/1"
    assert shown(browser, "h1 .badge, .notice") == ["done"]


def test_jobs_name_their_runs_before_and_after(server, perfledger, site, tmp_path):
    def names():
        return [tuple(job[name] for name in NAMES) for job in server.get("/api/v1/jobs").json]

    site.pages["/report.json"] = json.dumps(report(7, machine="told")).encode()
    perfledger.run("ingest", "--queue", "--branch", "release", write(tmp_path / "report.json", report(5)))
    perfledger.run("ingest", "--queue", f"{site.url}/report.json")
    perfledger.run("ingest", "--queue", "--try", "x", f"{site.url}/gone.json")
    sent, patch = ("nts", "bot", "release", "5"), (None, None, "try", "try/x")
    assert names() == [sent, (None, None, None, None), patch]
    assert perfledger.run("jobs").stdout.splitlines()[1].split()[4:8] == list(sent)
    perfledger.run("worker", "--drain")
    perfledger.run("rename", "machine", "told", "renamed")
    assert names() == [sent, ("nts", "renamed", None, "7"), patch]


def test_a_list_that_was_cut_says_so(server, database, browser):
    database.execute(
        "INSERT INTO job (kind, payload, housekeeping, tries, due_at, state)"
        " SELECT 'ingest', '{}', false, 1, now(), 'done' FROM generate_series(1, 1001)"
    )
    browser.visit(f"{server.url}/jobs")
    assert browser.says("These are only the latest 1,000")
    browser.follow(".notice a")
    assert browser.says("Show all 1,001") and browser.texts(".notice") == []
