"""The regressions' page: what triage says and keeps, and two suites with the same names."""

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from support.db_fixtures import wait_until
from support.nights import Nights
from support.repositories import Repository
from support.runs import write

LINKS = {"lasting": "https://bugs.example.org/1", "undone": "https://bugs.example.org/2"}
OTHER_LINK = "https://bugs.example.org/3"
SECOND_SUITE = (
    b"format_version: '2'\nname: spec\nrun_fields: [{name: llvm_project_revision, order: true}]\n"
    b"metrics: [{name: execution_time, type: Real, unit: seconds}]\n"
)


def store_nights(program, folder, suite):
    """Two tests get slower at 11, and one of them recovers at 21."""
    nights, paths = Nights(program, folder / suite), []
    for order in range(1, 31):
        levels = {"lasting": 1.3 if order >= 11 else 1, "undone": 1.2 if 11 <= order < 21 else 1}
        paths.append(nights.write({**nights.suite(), **{name: nights.noisy(at) for name, at in levels.items()}}))
    program.run("ingest", "--suite", suite, *paths)


def entries(program):
    return {entry["test"]: entry for entry in program.json("regressions", "--verdict", "regressed")}


def links(program):
    return {test: entry["bug"] for test, entry in entries(program).items()}


def tick(browser, *tests):
    for test in tests:
        browser.one(f"input[aria-label='Select {test} on bot']").click()


def button(browser, text):
    return wait_until(lambda: browser.find_elements(By.XPATH, f"//button[.='{text}']"), text)[-1]


def outcome_of(browser, text):
    """Presses a button, and returns the message that follows."""
    browser.execute_script("document.querySelector('.toast')?.remove()")
    button(browser, text).click()
    return browser.one(".toast").get_attribute("textContent").strip()


@pytest.fixture
def page(server, perfledger, browser, tmp_path):
    """Signed in, at the regressions of all states."""
    store_nights(perfledger, tmp_path, "nts")
    assert {test: entry["state"] for test, entry in entries(perfledger).items()} == {
        "lasting": "new",
        "undone": "fixed",
    }
    browser.resize(1280)
    browser.visit(f"{server.url}/sign-in?next=/regressions%3Fstate=all")
    browser.one("input[name=token]").send_keys(server.token() + "\n")
    browser.one(".revision")
    yield browser
    browser.delete_all_cookies()


@pytest.fixture
def linked(page, perfledger):
    for test, entry in entries(perfledger).items():
        perfledger.run("triage", entry["id"], "--bug", LINKS[test])
    page.visit(page.current_url)
    return page


def test_a_step_that_fixed_itself_is_not_said_to_be_reopened(page, perfledger, server):
    stays = "1 step is fixed, since revision 21 undid it."
    tick(page, "undone")
    assert outcome_of(page, "Reopen") == f"Nothing was marked new. {stays}"
    tick(page, "undone", "lasting")
    assert outcome_of(page, "Acknowledge") == f"1 step marked acknowledged. {stays}"
    assert page.texts("td.state-cell") == ["acknowledged", "fixed"]

    perfledger.run("mute", "lasting")
    tick(page, "lasting")
    assert outcome_of(page, "Reopen") == "1 step marked new. Still muted, and so not open: 1."

    undone = entries(perfledger)["undone"]["id"]
    done = perfledger.run("triage", undone, "--state", "new")
    assert done.stdout == f"{undone} is fixed\n" and "was not marked new: the revision 21 undid it" in done.stderr
    reply = server.post("/api/v1/regressions/triage", {"ids": [undone, undone], "state": "ignored"}).json
    assert reply["entries"] == [{"id": undone, "state": "ignored", "fixed_order": "21", "muted": False, "bug": None}]


def test_the_box_shows_the_link_and_only_removing_erases_it(linked, perfledger):
    box = linked.one(".triage input")
    tick(linked, "lasting")
    assert box.get_attribute("value") == LINKS["lasting"]
    box.send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE)
    assert not button(linked, "Set link").is_enabled()
    assert outcome_of(linked, "Acknowledge") == "1 step marked acknowledged."
    assert links(perfledger) == LINKS

    tick(linked, "lasting")
    box.send_keys("1")
    assert outcome_of(linked, "Set link") == "1 step linked."
    tick(linked, "undone")
    assert outcome_of(linked, "Remove link") == "1 step unlinked."
    assert links(perfledger) == {"lasting": LINKS["lasting"] + "1", "undone": None}

    tick(linked, "lasting", "undone")
    assert outcome_of(linked, "Ignore") == "2 steps marked ignored."
    assert links(perfledger)["undone"] is None


def test_differing_links_are_replaced_only_after_a_question(linked, perfledger):
    box = linked.one(".triage input")
    tick(linked, "lasting", "undone")
    assert (box.get_attribute("value"), box.get_attribute("placeholder")) == ("", "2 different links")
    box.send_keys(OTHER_LINK)
    button(linked, "Ignore").click()
    assert linked.texts("dialog li") == list(LINKS.values())
    button(linked, "Cancel").click()
    assert links(perfledger) == LINKS
    button(linked, "Ignore").click()
    assert outcome_of(linked, "Replace") == "2 steps marked ignored. 2 steps linked."
    assert set(links(perfledger).values()) == {OTHER_LINK}


def test_two_suites_are_shown_chosen_and_muted_apart(page, perfledger, tmp_path):
    perfledger.run("suite", "add", write(tmp_path / "spec.yaml", SECOND_SUITE))
    store_nights(perfledger, tmp_path, "spec")
    perfledger.run("regressions")
    page.visit(page.current_url)
    assert sorted(page.texts(".revision > header .badge")) == ["nts", "spec"]
    assert page.texts(".revision .verdict-counts") == ["▲ 2", "▲ 2"]
    page.one("input[aria-label='Filter steps']").send_keys("lasting")
    wait_until(lambda: page.texts(".revision .verdict-counts") == ["▲ 1", "▲ 1"], "the filter's counts")

    page.choose("Suite", "spec")
    assert page.texts(".revision > header .badge") == ["spec"]
    (row,) = page.download(".card")
    assert (row["Suite"], row["Test"], row["Revisions"], row["Unit"]) == ("spec", "lasting", "10..11", "seconds")
    assert (float(row["After"]), float(row["Change (%)"])) == pytest.approx((1.3, 30), rel=0.02)

    tick(page, "lasting")
    button(page, "Mute…").click()
    assert page.texts("dialog h1") == ["Mute lasting in spec"]
    assert outcome_of(page, "Mute") == "Muted lasting in spec on bot."
    assert [(entry["suite"], entry["test"]) for entry in perfledger.json("regressions", "--state", "muted")] == [
        ("spec", "lasting")
    ]


def test_bisecting_is_advised_only_where_it_can_find_something(server, perfledger, database, browser, tmp_path):
    repository, nights = Repository(tmp_path / "repository"), Nights(perfledger, tmp_path)
    hashes = repository.chain(8)
    for number in (0, 1, 3, 5, 7):
        nights.order += 1
        nights.send(hashes[number], nights.suite(), "--repo", repository.folder, generated="by a script")
    ranges = {"other0": (0, 1), "other1": (1, 3), "other2": (3, 5), "other3": (5, 7)}
    ids = {test: nights.confirm(database, test, (hashes[a], hashes[b]), (1, 2)) for test, (a, b) in ranges.items()}
    database.execute(
        f"""UPDATE step SET kind = 'drift', last_order_id = order_id WHERE id = {ids["other2"]};
        UPDATE step SET kind = 'failure' WHERE id = {ids["other3"]}"""
    )
    browser.visit(f"{server.url}/regressions")
    assert browser.texts("td .badge").count("generated") == 4
    assert [command.split()[3] for command in browser.texts(".bisect code")] == [str(ids["other1"])]

    perfledger.run("triage", ids["other1"], "--commit", hashes[2])
    browser.visit(f"{server.url}/regressions")
    assert browser.texts(".bisect") == [] and browser.texts("td .commits") == [f"{hashes[2][:10]} Change 3"]
