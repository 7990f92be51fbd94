"""Functions of one name in several binaries are told apart in the same way by every command and page."""

import struct

import pytest
from selenium.webdriver.common.by import By

from support.recording import APP, CALLCHAIN, PAGES, SYSROOT, Recording, functions
from support.runs import ingest

# The paths of two binaries on night {0}, whose commit is {1}.
LAYOUTS = {
    "dated names": ("/b/app-2026120{0}", "/b/libw-2026120{0}-g{1}.so"),
    "one file name": ("/b/d{0}/gcc/app", "/b/d{0}/clang/app"),
    "hash below the compiler": ("/b/gcc-12/{1}/app", "/b/gcc-13/{1}/app"),
    "library version": ("/b/2026-12-0{0}/app", "/b/2026-12-0{0}/libw.so.{0}"),
}
COMMITS = ["fa31c07", "9be20d4", "c0ffee1"]
COSTS = [(300, 100), (300, 100), (100, 300)]


def program_with_build_id(number):
    """The example program, with a build id of its own for each number."""
    content = (SYSROOT / APP[1:]).read_bytes()
    note = struct.pack("<III", 4, 20, 3) + b"GNU\0"
    start = content.index(note) + len(note)
    return content[:start] + bytes([number]) * 20 + content[start + 20 :]


def store_night(program, folder, order, costs):
    """`costs` maps a binary's path to its milliseconds in `parse`."""
    recording = Recording(more_fields=CALLCHAIN)
    for number, (path, count) in enumerate(costs.items(), 1):
        copy = folder / str(order) / path[1:]
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(program_with_build_id(10 * order + number))
        recording.map(1, 1, number * PAGES, path)
        for _ in range(count):
            recording.sample(1, 2, number * PAGES + functions()["parse"][0], 1_000_000)
    recording.write(folder / str(order) / "t.perf_data")
    ingest(program, folder / str(order), order)


@pytest.fixture(params=LAYOUTS)
def paths(request, perfledger, tmp_path):
    """By night, the two paths. On the third night the first binary gets faster and the second slower."""
    nights = [
        [path.format(night, commit) for path in LAYOUTS[request.param]] for night, commit in enumerate(COMMITS, 1)
    ]
    for night, (own, costs) in enumerate(zip(nights, COSTS, strict=True), 1):
        store_night(perfledger, tmp_path, night, dict(zip(own, costs, strict=True)))
    return nights


def history(program, *options):
    symbols = program.json("history", "t", "--symbol", "parse", *options)[0]["symbols"]
    return {each["binary"]: [cost / 1e6 for cost in each["costs"]] for each in symbols}


def changes(rows):
    return {row["binary"]: (row["before"] / 1e6, row["after"] / 1e6) for row in rows if row["name"] == "parse"}


def test_all_commands_pair_namesakes_alike(server, perfledger, paths):
    first, second = paths[2]
    assert history(perfledger) == {first: [300, 300, 100], second: [100, 100, 300]}
    expected = {first: (300, 100), second: (100, 300)}
    assert changes(perfledger.json("diff", "bot@3")["tests"][0]["events"][0]["symbols"]) == expected
    rows = [line.split()[-2] for line in perfledger.run("diff", "bot@3").stdout.splitlines() if line.endswith(" parse")]
    assert len(set(rows)) == 2
    assert changes(server.get("/api/v1/runs/bot@3/stacks?test=t").json["nodes"]) == expected
    for which in (0, 1):
        for night in paths:
            assert list(history(perfledger, "--binary", night[which])) == [paths[2][which]]
            reply = perfledger.json(
                "annotate", "--test", "t", "--symbol", "parse", "--in", night[which], "bot@2", "bot@3"
            )
            assert [reply[side]["binary"] for side in ("before", "after")] == [paths[1][which], paths[2][which]]
    assert "parse in /b/app_tests" in perfledger.fails("history", "t", "--symbol", "parse", "--binary", "/b/app_tests")


@pytest.mark.parametrize("paths", ["dated names", "one file name"], indirect=True)
def test_the_function_page_shows_one_function(server, browser, paths):
    def figures(query):
        browser.visit(f"{server.url}/function?test=t&symbol=parse&{query}")
        return [line for line in browser.one(".figures").text.splitlines() if line.endswith(" ms")]

    browser.visit(f"{server.url}/function?test=t&symbol=parse&run=bot@3")
    labels = browser.texts("#candidates tbody td:nth-child(2)")
    assert sorted(labels) in (["clang/app", "gcc/app"], ["app-20261203", "libw-20261203-gc0ffee1.so"])
    assert figures(f"run=bot@3&binary={paths[2][1]}") == ["100 ms", "300 ms"]
    assert browser.find_elements(By.CSS_SELECTOR, f".heading span[title='{paths[2][1]}']")
    assert browser.texts("#tests tbody td:nth-child(2)") == ["300 ms"]
    assert browser.texts("#other-tests tbody td:nth-child(3)") == ["100 ms"]
    # A click on the chart keeps the path of the run that was shown.
    assert figures(f"run=bot@3&binary={paths[1][0]}") == ["300 ms", "100 ms"]
    assert figures(f"run=bot@2&binary={paths[2][1]}") == ["100 ms", "100 ms"]


def test_builds_in_random_folders_add_up(perfledger, tmp_path):
    store_night(perfledger, tmp_path, 1, {"/tmp/tmpa8_x1/app": 300, "/tmp/tmpqz04k/app": 100})
    store_night(perfledger, tmp_path, 2, {"/tmp/tmp77fe2/app": 100, "/tmp/tmpb_mw9/app": 300})
    assert list(history(perfledger).values()) == [[400, 400]]
    rows = perfledger.json("diff", "bot@2")["tests"][0]["events"][0]["symbols"]
    assert list(changes(rows).values()) == [(400, 400)]
