"""Search: any letter case, the names of runs, and true counts."""

import unicodedata
import urllib.parse

from support.big_programs import BASE, START, write_elf
from support.openapi import check_reply
from support.recording import Recording
from support.runs import ingest, report, write

HASH = "c0ffee1234" * 4
SECOND_SUITE = (
    b"format_version: '2'\nname: spec\nrun_fields: [{name: llvm_project_revision, order: true}]\n"
    b"metrics: [{name: execution_time, type: Real}]\n"
)
FUNCTION_SIZE = 16


def send(program, folder, order, *options, machine="bot", tests=("a",)):
    content = report(order, [{"name": name, "execution_time": 1} for name in tests], machine)
    return program.json("ingest", *options, write(folder / "report.json", content))["run"]


def store_functions(program, folder, names, *options, machine="bot"):
    """A run of one test, in which each function is hotter than the one before it."""
    path, recording = folder / "program", Recording()
    write_elf(path, "x86-64", {name: b"\x90" * FUNCTION_SIZE for name in names})
    recording.map(1, 1, BASE, str(path), path.stat().st_size)
    for number in range(len(names)):
        recording.sample(1, 2, BASE + START + number * FUNCTION_SIZE, 1000 + number)
    recording.write(folder / "t.perf_data")
    ingest(program, folder, 1, "--threshold", 0, *options, machine=machine)


def search(server, q, **query):
    reply = server.get("/api/v1/search?" + urllib.parse.urlencode({"q": q, **query}))
    check_reply("/api/v1/search", reply)
    return reply.json


def visit(browser, server, q):
    browser.visit(f"{server.url}/search?{urllib.parse.urlencode({'q': q})}")


def test_case_and_composition_do_not_count(server, perfledger, browser, tmp_path):
    decomposed = unicodedata.normalize("NFD", "Überlauf2")
    send(perfledger, tmp_path, 1, "--try", "Überlauf", machine="Überlauf-Bot")
    send(perfledger, tmp_path, 1, machine="Überlauf-Bot", tests=["Überlauf", decomposed, "uberlauf", "ПОИСК"])
    store_functions(perfledger, tmp_path / "run", ["Alpha", decomposed, "Überlauf", "Straße", "zeta_Überlauf", "ω"])
    for q in ("überlauf", "ÜBERLAUF", unicodedata.normalize("NFD", "überlauf")):
        visit(browser, server, q)
        assert browser.texts("#tests a") == ["Überlauf", decomposed]
        assert browser.texts("#functions a") == ["zeta_Überlauf", "Überlauf", decomposed]
        assert browser.texts("#machines a") == ["Überlauf-Bot"]
        assert browser.texts("#revisions a") == ["try/Überlauf"]
    for q, kind, name in [("поиск", "tests", "ПОИСК"), ("STRASSE", "functions", "Straße"), ("Ω", "functions", "ω")]:
        assert [row["name"] for row in search(server, q)[kind]] == [name]


def test_a_run_is_found_by_each_of_its_names(server, perfledger, browser, tmp_path):
    runs = {order: send(perfledger, tmp_path, order) for order in (1019, 1020, 1021)}
    other = send(perfledger, tmp_path, 1020, machine="other")
    branch = send(perfledger, tmp_path, 1022, "--branch", "release/18")
    patch = send(perfledger, tmp_path, 1023, "--try", "x")
    hashed = send(perfledger, tmp_path, HASH, machine="user@host")
    names = {
        "bot@1020": {runs[1020]},
        "BOT @ 1020": {runs[1020]},
        "bot@main/1020": {runs[1020]},
        "1020": {runs[1020], other},
        "bot@latest": {runs[1021], branch},
        "bot@release/18/latest": {branch},
        "bot @ release/18/1022": {branch},
        "bot@try/x": {patch},
        "user@host@c0ffee1": {hashed},
        f"user@host @ {HASH.upper()}": {hashed},
        f"@{other}": {other},
        "other@1019": set(),
    }
    assert {name: {row["run"] for row in search(server, name)["revisions"]} for name in names} == names
    visit(browser, server, "bot@1020")
    assert browser.links("#revisions a") == [f"/runs/@{runs[1020]}"]


def test_the_count_is_true_and_every_match_can_be_reached(server, perfledger, browser, tmp_path):
    tests, functions = [f"loop{n:03}" for n in range(120)], [f"loop_{n}" for n in range(620)]
    send(perfledger, tmp_path, 2, tests=tests)
    for machine in ("bot", "other"):
        store_functions(perfledger, tmp_path / machine, functions, machine=machine)
    visit(browser, server, "loop")
    assert browser.texts(".card > header > .faint") == ["the first 10 of 120", "the first 10 of 620"]
    browser.follow("#tests a.button")
    assert browser.texts("#tests tbody a") == tests

    visit(browser, server, "loop")
    browser.follow("#functions a.button")
    first = browser.execute_script("return [...document.querySelectorAll('a.symbol')].map((a) => a.title)")
    browser.follow("#functions a[rel=next]")
    assert browser.texts(".card > header > .faint") == ["501 to 620 of 620"]
    assert first + [row["Function"] for row in browser.download("#functions")] == functions[::-1]


def test_results_show_their_suite_and_short_names_differ(server, perfledger, browser, tmp_path):
    perfledger.run("suite", "add", write(tmp_path / "spec.yaml", SECOND_SUITE))
    for suite in ("nts", "spec"):
        store_functions(perfledger, tmp_path / suite, ["_Z4sortIiEvPT_", "_Z4sortIdEvPT_"], "--suite", suite)
    for q, kind in [("t", "tests"), ("bot", "machines"), ("bot@1", "revisions"), ("sort<int>", "functions")]:
        visit(browser, server, q)
        assert browser.texts(f"#{kind} td:last-child") == ["nts", "spec"]
    visit(browser, server, "sort")
    browser.choose("Suite", "spec")
    assert browser.texts("#functions td:last-child") == ["spec", "spec"]
    assert len(set(browser.texts("#functions a.symbol"))) == 2
