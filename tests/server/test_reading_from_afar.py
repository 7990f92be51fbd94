"""With --server, a command prints what it prints on the database, and needs none."""

import json
import random
import shlex
import socket
import subprocess
import urllib.parse

import pytest

from support.db_fixtures import wait_until
from support.demo_fixtures import hostile_night
from support.nights import Nights
from support.program import EXAMPLES, PROGRAM, Program
from support.runs import NIGHTS, ingest, ingest_nights, report, write
from support.server_fixtures import Server

ODD_TEST = "ünï/a b%41?#&+\x1b[31m"
ODD_MACHINE = "rack/1 ü%2F?#+"
ODD_ORDER = "v 1/../%?#+ü"


def results_of(nights, slow=()):
    names = [ODD_TEST, *(f"suite/t{number}" for number in range(60))]
    return {
        name: {
            "execution_time": nights.noisy((1 + number) * (1.3 if name in slow else 1)),
            "code_size": 1000 + number,
            "hash": f"{number}-{name in slow}",
            "execution_status": int(name == "suite/t9" and bool(slow)),
        }
        for number, name in enumerate(names)
    }


def store_histories(program, folder):
    """Two bots slow down in night 10 of 16. `bot` then has a branch, two pushes of a patch, and a night in shards."""
    slow = (ODD_TEST, "suite/t1")
    for seed, machine in enumerate([ODD_MACHINE, "bot"]):
        nights = Nights(program, folder, machine, seed)
        nights.add(16, lambda order, nights=nights: results_of(nights, slow if order >= 10 else ()))
    night = list(results_of(nights, slow).items())
    for shard in (night[:30], night[30:], night[:3]):
        program.run("ingest", "--order", 17, "--merge", "append", nights.write(dict(shard)))
    for order in range(101, 113):
        source = nights.write(results_of(nights, ["suite/t2"] if order > 107 else ()))
        program.run("ingest", "--branch", "release/18.x", "--order", order, source)
    for push in ("suite/t3", "suite/t4"):
        program.run("ingest", "--try", "pr1", nights.write(results_of(nights, [*slow, push])))
    program.run("ingest", "--machine", ODD_MACHINE, "--order", ODD_ORDER, nights.write(results_of(nights, slow)))


def store_profiles(program, folder):
    for night, source in NIGHTS.items():
        ingest(program, source, night, machine="armv7")
        ingest(program, hostile_night(folder / f"hostile{night}", night == 2), night, machine="hostile")
    ingest(program, NIGHTS[2], 3, "--try", "pr2", machine="armv7")
    ingest(program, EXAMPLES / "callgraph", 1, machine="stacks")
    for source in (EXAMPLES / "aarch64/night1", EXAMPLES / "callgraph"):
        ingest(program, source, 1, "--merge", "append", machine="mixed")
    tests = [
        {"name": "odd", "execution_time": [float("nan"), float("inf"), -float("inf"), 1.5], "hash": "a\tb"},
        {"name": "void", "execution_time": float("nan")},
    ]
    write(folder / "faults/report.json", report(1, tests, "faults"))
    write(folder / "faults/broken.perf_data", b"PERFILE2 cut short")
    program.run("ingest", folder / "faults")


@pytest.fixture(scope="module")
def stocked(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stocked")
    program = Program(PERFLEDGER_DB=cluster.create().conninfo, PERFLEDGER_DATA=folder / "data")
    store_histories(program, folder)
    store_profiles(program, folder)
    program.run("baseline", "set", "old one", "bot@3")
    program.run("mute", "--machine", "bot", "suite/t1")
    first = program.json("regressions")[0]["id"]
    program.run("triage", first, "--state", "acknowledged", "--bug", "https://bugs.example.org/1?a=b")
    server = Server(program, "--workers", 0)
    yield server
    server.stop()


@pytest.fixture
def desk(tmp_path):
    """A user without a database, who must not get one."""
    home = tmp_path / "home"
    home.mkdir()
    yield Program(HOME=home, XDG_DATA_HOME=home)
    assert not list(home.iterdir())


def outcome(program, *words):
    done = subprocess.run([PROGRAM, *words], env=program.env, capture_output=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


# A command line, its exit status, and something that it must say.
CASES = [
    ("regressions", 0, "keeps failing"),
    ("regressions --branch release/18.x", 0, "bot (release/18.x)"),
    ("regressions --branch main --machine bot --state muted", 0, "muted"),
    ("regressions --state acknowledged", 0, "bugs.example.org"),
    (f"regressions --test '{ODD_TEST}' --machine '{ODD_MACHINE}'", 0, "%41?#&+\\x1b"),
    ("regressions --kind step --verdict regressed --metric execution_time --suite nts --limit 1", 0, "1 regressed"),
    ("regressions --order 10", 0, "10 (nts)"),
    ("regressions --machine nobody", 0, "no such change"),
    ("regressions --test caf\udce9", 0, "no such change"),
    ("regressions --machine ''", 2, "--machine is empty"),
    ("regressions --limit 0", 2, "--limit"),
    ("diff bot@10", 0, "suite/t1"),
    ("diff --fail-on-regression bot@10", 3, "the gate fails"),
    ("diff --fail-on-regression bot@1", 4, "could not judge"),
    ("diff --fail-on-regression bot@latest", 0, "61 tests"),
    ("diff --fail-on-regression --metric size --metric code_size bot@5", 0, "61 tests"),
    ("diff --fail-on-regression bot@try/pr1", 3, "suite/t4"),
    ("diff bot@try/pr1~1 bot@try/pr1", 0, "suite/t3"),
    ("diff bot@release/18.x/107 bot@release/18.x/latest", 0, "suite/t2"),
    ("diff bot@release/18.x/101", 0, "suite/t1"),
    ("diff --baseline 'old one' bot@16", 0, "confirmed"),
    ("diff 20 @33", 0, "suite/t1"),
    (f"diff --test '{ODD_TEST}' '{ODD_MACHINE}@2' '{ODD_MACHINE}@{ODD_ORDER}'", 0, "execution_time"),
    (f"diff '{ODD_MACHINE}@3' bot@3", 0, "61 tests"),
    ("diff --test suite/t7 bot@5", 0, "code_size"),
    ("diff armv7@2", 0, "transform"),
    ("diff --test regress armv7@1 armv7@try/pr2", 0, "transform"),
    ("diff hostile@2", 0, "onerror"),
    ("diff --fail-on-regression faults@1 faults@1", 4, "could not judge"),
    ("diff mixed@1 armv7@2", 0, "regress"),
    ("diff armv7@1 {night2}/regress.perf_data --symfs {night2}", 0, "transform"),
    ("diff bot@none", 1, "there is no run bot@none"),
    ("diff 9999 bot@2", 1, "there is no run 9999"),
    ("diff --baseline none bot@2", 1, "baseline"),
    ("diff --baseline 'old one' bot@1 bot@2", 2, "only the later one"),
    ("diff --metric none bot@2", 1, "none"),
    ("diff --test none bot@2", 1, "none"),
    ("show bot@17", 0, "suite/t59"),
    ("show @33", 0, "runs 33, 34, 35: bot@17 in nts"),
    ("show 33", 0, "run 33: bot@17 in nts"),
    ("show --test suite/t0 @33", 0, "execution_time"),
    ("show bot@release/18.x/latest", 0, "bot@release/18.x/112 in nts"),
    ("show bot@try/pr1~1", 0, "bot@try/pr1~1 in nts"),
    (f"show --test '{ODD_TEST}' '{ODD_MACHINE}@{ODD_ORDER}'", 0, "has no profile"),
    ("show armv7@2", 0, "transform"),
    ("show --limit 1 hostile@2", 0, "2 more"),
    ("show mixed@1", 0, "HOTTEST"),
    ("show --test callgraph mixed@1", 0, "WITH WHAT IT CALLS"),
    ("show --calls recurse stacks@1", 0, "CALLER"),
    ("show --calls none stacks@1", 1, "none of the call stacks"),
    ("show --calls main --test suite/t1 bot@1", 1, "has no profile of suite/t1"),
    ("show --calls main bot@1", 2, "--calls needs --test"),
    ("show faults@1", 0, "FAILED"),
    ("show --test odd faults@1", 0, "-  inf  -inf  1.5"),
    ("show --test broken faults@1", 0, "has no profile: "),
    ("show --test none bot@1", 1, "none"),
    ("show -", 1, "there is no run -"),
    ("show ''", 2, "empty"),
    ("top armv7@2", 0, "transform"),
    ("top --sort mean-share --limit 1 --event cycles armv7@try/pr2", 0, "more functions"),
    ("top hostile@2", 0, "onerror"),
    ("top mixed@1", 0, "MEAN SHARE"),
    ("top --event none armv7@1", 1, "no samples of none"),
    ("top faults@1", 1, "no profiles with samples"),
    ("top bot@1", 1, "has no profiles"),
    ("history suite/t1", 0, "regressed"),
    ("history suite/t2 --branch release/18.x", 0, "suite/t2 on bot (release/18.x): execution_time"),
    ("history suite/t9 --branch main --machine bot --last 3", 0, "failed"),
    (f"history --test '{ODD_TEST}' --metric code_size --suite nts", 0, "code_size"),
    ("history --all-tests", 0, "geometric mean"),
    ("history void", 0, "void on faults"),
    ("history regress", 0, "profile_cycles"),
    ("history regress --symbol transform --binary app --event cycles", 0, "transform in regress on armv7"),
    ("history regress --symbol none", 1, "none"),
    ("history suite/t1 --symbol main", 1, "has no profiles"),
    ("history suite/t1 --metric none", 1, "none"),
    ("history none", 1, "no machine has run a test none"),
    ("annotate armv7@2", 0, "parse in"),
    ("annotate --test regress --symbol transform armv7@1 armv7@try/pr2", 0, "The code"),
    ("annotate --symbol emit --in app --event cycles armv7@1 armv7@2", 0, "emit"),
    ("annotate --symfs {night2} armv7@1 {night2}/regress.perf_data", 0, "The code"),
    ("annotate --test regress mixed@1 armv7@2", 0, "before: "),
    ("annotate mixed@1", 2, "name a test"),
    ("annotate --symbol none armv7@1", 1, "none"),
    ("annotate --test broken faults@1", 1, "failed"),
    ("annotate bot@1", 1, "has no profiles"),
]


@pytest.mark.parametrize(("line", "status", "expected"), CASES, ids=[ascii(case[0]) for case in CASES])
def test_a_server_gives_what_the_database_gives(stocked, desk, line, status, expected):
    words = shlex.split(line.format(night2=shlex.quote(str(NIGHTS[2]))))
    for form in [[], ["--json"], *([["--markdown"]] if words[0] == "diff" else [])]:
        local = outcome(stocked.program, *words, *form)
        assert outcome(desk, *words, *form, "--server", stocked.url) == local, form
        assert b"\x1b" not in local[1] + local[2]
        if not form:
            assert local[0] == status and expected.encode() in local[1] + local[2], local


def test_any_name_reaches_the_server(perfledger, server, desk, tmp_path):
    chance = random.Random(1)
    pieces = [*"/ %?#&=+@;:.\\\"'~ü語", "%2F", "%00", "/../", "//", "/summary", "-"]
    for number in range(8):
        machine, order, test = (f"{number}{''.join(chance.choices(pieces, k=5))}x" for _ in range(3))
        content = report(order, [{"name": test, "execution_time": number + 1}], machine)
        stored = perfledger.json("ingest", write(tmp_path / "report.json", content))["run"]
        shown = desk.json("show", "--server", server.url, "--test", test, f"{machine}@{order}")
        assert (shown["run"]["id"], shown["tests"][0]["name"]) == (stored, test)
        assert server.get(f"/api/v1/runs/{urllib.parse.quote(f'{machine}@{order}', '')}/summary").json["id"] == stored


@pytest.mark.parametrize("name", ["bot@try/pr1~1", "bot@release/18.x/latest", f"{ODD_MACHINE}@3"])
@pytest.mark.parametrize("decoded", ["", "/", "/@"], ids=["escaped", "slash", "slash-and-at"])
def test_a_slash_in_a_runs_name_survives_a_proxy_that_decodes_it(stocked, name, decoded):
    wanted, path = stocked.program.json("show", name), urllib.parse.quote(name, decoded)
    assert stocked.get(f"/api/v1/runs/{path}").json == wanted
    assert stocked.get(f"/api/v1/runs/{path}/summary/").json == wanted["run"]
    assert stocked.get(f"/api/v1/runs/{path}/comparison").json == stocked.program.json("diff", name)
    assert stocked.get(f"/runs/{path}").body == stocked.get("/").body
    stocked.post(f"/api/v1/runs/{path}/summary", status=405)


def test_a_path_that_names_no_run_is_still_unknown(stocked):
    assert "nothing at this address" in stocked.get("/api/v1/runs/1/nothing", 404).text
    assert "replaced or deleted" in stocked.get("/api/v1/runs/@9999/summary", 404).json["error"]
    assert "run" in stocked.get("/api/v1/runs/-/summary", 400).json["error"]


def test_the_api_filters_by_branch(stocked):
    for path in ("history?test=suite/t2&machine=bot", "regressions?machine=bot"):
        found = {
            branch: {row["branch"] for row in stocked.get(f"/api/v1/{path}&branch={branch}").json}
            for branch in ("", "main", "release/18.x")
        }
        assert found == {"": {None, "release/18.x"}, "main": {None}, "release/18.x": {"release/18.x"}}
    assert stocked.get("/api/v1/history/symbols?test=regress&branch=main").json
    stocked.get("/api/v1/history/symbols?test=regress&branch=release/18.x", 404)


def test_a_profile_is_sent_only_in_the_format_that_was_asked_for(stocked):
    assert "same version" in stocked.get("/api/v1/runs/armv7@1/packed-profile?format=0", 400).json["error"]


def test_a_refusal_says_how_to_get_a_token(perfledger, serve, desk, tmp_path):
    ingest_nights(perfledger, tmp_path, [1])
    closed, public = serve("--listen", "0.0.0.0:0"), serve()
    advice = "`perfledger token create NAME --scope read`"
    for token, cause in [("", "needs a token"), ("stale", "unknown or revoked"), (closed.token("try"), "scope try")]:
        desk.env["PERFLEDGER_TOKEN"] = token
        message = desk.fails("show", "--server", closed.url, 1)
        assert cause in message and advice in message and (not token or token not in message)
        desk.run("show", "--server", public.url, 1)
    desk.env["PERFLEDGER_TOKEN"] = closed.token("read")
    assert desk.json("show", "--server", closed.url + "/", 1) == perfledger.json("show", 1)


COMMANDS = [["diff", "1"], ["show", "1"], ["history", "a"], ["regressions"], ["annotate", "1"], ["top", "1"]]


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])
def test_what_is_no_working_server_fails_at_once(stocked, desk, site, words):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert "no answer from the server" in desk.fails(*words, "--server", url)
    assert "home page" in desk.fails(*words, "--server", f"{stocked.url}/elsewhere")
    assert "http(s) URL" in desk.fails(*words, "--server", "example", status=2)

    assert "status 404" in desk.fails(*words, "--json", "--server", site.url)
    (path,) = site.requests
    said = json.dumps({"error": "\x1b[2Jgone"}).encode()
    for page, expected in [
        (503, "status 503"),
        (301, "home page"),
        (b"<html>Sign in</html>", "the server's reply"),
        (b'{"a":"\x1b[2J"}', "the server's reply"),
        (lambda handler: handler.reply(404, said), "\\x1b[2Jgone"),
    ]:
        site.pages[path], site.requests[:] = page, []
        failed = desk.run(*words, "--json", "--server", site.url, status=1)
        assert expected in failed.stderr and not failed.stdout and site.requests == [path]


@pytest.mark.parametrize("words", COMMANDS[1:4], ids=lambda words: words[0])
def test_a_reply_that_lacks_keys_is_printed_as_far_as_it_goes(desk, site, words):
    desk.fails(*words, "--server", site.url)
    odd = {"test": "\x1b[2J", "name": "\x1b[2J", "status": "novel", "points": [{}, 1], "changes": [{}], "metrics": [1]}
    site.pages[site.requests[0]] = json.dumps({"tests": [odd, 1]} if words[0] == "show" else [odd, 1]).encode()
    assert "\\x1b[2J" in desk.run(*words, "--server", site.url).stdout


@pytest.mark.parametrize("words", [["diff", "2", "16"], ["history", "a"], ["regressions"]], ids=lambda words: words[0])
def test_it_waits_for_the_analysis_that_is_due(perfledger, serve, desk, tmp_path, words):
    ingest_nights(perfledger, tmp_path, [1] * 8 + [1.3] * 8)
    server = serve("--workers", 0)
    asking = desk.start(*words, "--json", "--server", server.url, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    wait_until(lambda: "still wait for a worker" in server.log, "the first question")
    perfledger.run("worker", "--drain")
    printed, said = asking.communicate()
    assert (asking.returncode, printed, said) == outcome(perfledger, *words, "--json")
    assert str(perfledger.json("regressions")[0]["ratio"])[:3].encode() in printed


def test_without_a_worker_it_warns_and_no_gate_passes(perfledger, serve, desk, tmp_path):
    ingest_nights(perfledger, tmp_path, [1] * 6)
    url = serve("--workers", 0).url
    listing = desk.start("regressions", "--server", url, stderr=subprocess.PIPE)
    assert "could not judge" in desk.fails("diff", "--fail-on-regression", "--server", url, 1, 6, status=4)
    assert b"has not analysed" in listing.communicate()[1] and listing.returncode == 0
    assert not desk.run("diff", "--fail-on-regression", "--server", url, 6).stderr
    assert "analysed" not in desk.run("regressions", "--machine", "other", "--server", url).stderr
    perfledger.run("diff", "--fail-on-regression", 1, 6)
