"""A suite's URL templates, and the commits that regressions and alerts list."""

import json

import pytest

from support.bot_fixtures import nights
from support.repositories import Repository
from support.runs import write

GIT = "https://git.example.org"
STEP = [1] * 10 + [1.2] * 3
SUBJECT = "Tell @channel of <b>`x`</b> \x1b[31m"


def set_links(program):
    program.run("suite", "set", "nts", "--commit-url", GIT + "/c/{commit}", "--range-url", GIT + "/r/{from}...{to}")


@pytest.fixture
def hashes(perfledger, tmp_path):
    """Forty known commits, the oldest first."""
    repository, line = Repository(tmp_path / "repo"), []
    for number in range(40):
        line.append(repository.commit(*line[-1:], subject=SUBJECT if number == 34 else f"Change {number}"))
    repository.move("main", line[-1])
    perfledger.run("commits", "add", "--repo", repository.folder)
    return line


def store_step(bots, hashes, *options, machine="bot", previous=9):
    """The test `a` gets slower after hashes[previous], and no later than hashes[34]."""
    for number in [*range(previous - 9, previous + 1), 34, 35, 36]:
        sent = write(bots.folder / "report.json", bots.report(number, 1.2 if number > previous else 1, machine))
        bots.program.run("ingest", "--order", hashes[number], *options, sent)


def test_a_regression_lists_its_commits(perfledger, bots, hashes, server):
    set_links(perfledger)
    store_step(bots, hashes)
    (entry,) = perfledger.json("regressions")
    commits = entry["commits"]
    assert (commits["count"], commits["url"]) == (25, f"{GIT}/r/{hashes[9]}...{hashes[34]}")
    assert [commit["hash"] for commit in commits["list"]] == hashes[34:14:-1]
    assert commits["list"][1] == {"hash": hashes[33], "subject": "Change 33", "url": f"{GIT}/c/{hashes[33]}"}
    assert server.get(f"/api/v1/commits?from={hashes[9]}&to={hashes[34]}").json == commits
    assert server.get("/api/v1/regressions/by-revision").json[0]["changes"][0]["commits"] == commits
    table = perfledger.run("regressions").stdout
    assert f"25 commits in {hashes[9][:10]}..{hashes[34][:10]}  {commits['url']}" in table
    assert f"{hashes[33][:10]} Change 33" in table and "and 5 more" in table and "\x1b" not in table
    assert table.startswith(f"{hashes[34][:10]} (nts): 1 regressed") and f"%  {hashes[9][:10]}  new" in table


def test_alerts_list_each_machines_commits_and_name_the_branch(perfledger, bots, hashes, hook, smtp):
    hook.add()
    perfledger.run("alert", "add", "chat", f"{hook.site.url}/hook", "--format", "slack")
    perfledger.run("alert", "add", "team", smtp.url, "--from", "perf@example.org", "--to", "team@example.org")
    store_step(bots, hashes, "--branch", "release")
    store_step(bots, hashes, "--branch", "release", machine="other", previous=32)
    bots.drain()
    signed, chat = sorted(hook.messages, key=lambda message: "event" not in message)
    assert signed["subject"] == f"2 regressions confirmed at {hashes[34][:10]} on the branch release"
    assert sorted(entry["commits"]["count"] for entry in signed["regressions"]) == [2, 25]
    for text in (signed["text"], chat["text"], smtp.messages[0].get_body().get_content()):
        assert "a on bot (release): " in text and "25 commits in" in text and "2 commits in" in text
        assert f"- {hashes[33][:10]} Change 33" in text and "- and 15 more" in text and "\x1b" not in text
    assert "@channel of <b>" in signed["text"] and "@\u200bchannel of &lt;b&gt;" in chat["text"]


@pytest.mark.parametrize("previous, is_advised", [(32, True), (33, False)])
def test_only_a_range_of_several_commits_is_worth_bisecting(bots, hashes, hook, previous, is_advised):
    hook.add()
    store_step(bots, hashes, previous=previous)
    bots.drain()
    (message,) = hook.messages
    assert ("perfledger bisect" in message["text"]) == is_advised


def test_a_runs_alert_links_revision_numbers(perfledger, bots, hook):
    set_links(perfledger)
    hook.add("--on", "run")
    bots.send({7: 1, 9: 1}, "--branch", "release")
    message = hook.messages[-1]
    assert message["subject"].startswith("bot@release/9: ")
    assert message["commits"] == {
        "from": "7",
        "to": "9",
        "url": f"{GIT}/r/7...9",
        "count": None,
        "list": [{"hash": "9", "subject": None, "url": f"{GIT}/c/9"}],
    }
    assert f"{GIT}/r/7...9" in message["text"]


def test_orders_are_escaped_and_stand_for_their_commits(perfledger, server):
    assert server.get("/api/v1/commits?from=1&to=2").json is None
    set_links(perfledger)
    assert server.get("/api/v1/commits?from=a/b%20%7Bto%7D&to=ABCDEF12-dirty").json["url"] == (
        f"{GIT}/r/a%2Fb%20%7Bto%7D...abcdef12"
    )
    server.get("/api/v1/commits?from=1", 400)
    server.get("/api/v1/commits?suite=none&to=1", 404)


def test_a_long_list_spells_a_range_out_once(perfledger, bots):
    set_links(perfledger)
    bots.store(nights([{f"t{n}": level if n < 101 else 1 for n in range(400)} for level in STEP]))
    ranges = [entry["commits"] for entry in perfledger.json("regressions", "--verdict", "regressed")]
    assert [len(each["list"]) for each in ranges] == [1] + [0] * 100
    assert {each["url"] for each in ranges} == {f"{GIT}/r/10...11"}
    assert perfledger.run("regressions").stdout.count(f"{GIT}/c/11") == 1


def test_templates_are_checked_kept_and_cleared(perfledger):
    set_links(perfledger)
    for url in (
        "javascript:alert(1)//{commit}",
        GIT,
        GIT + "/{commit}/{to}",
        GIT + "/a b/{commit}",
        GIT + "/>{commit}",
        "https://{commit}/",
        "https://user:secret@git.example.org/{commit}",
        GIT + "/{commit}" + "x" * 2000,
    ):
        assert "commit-url: " in perfledger.fails("suite", "set", "nts", "--commit-url", url)
    assert "{from} and {to}" in perfledger.fails("suite", "set", "nts", "--range-url", GIT + "/{to}")
    perfledger.fails("suite", "set", "nts", "--range-url", "", "--metric", "typo", "--gate", "no")
    assert f"range URL of nts: {GIT}/r/" in perfledger.run("suite", "list").stdout
    perfledger.run("suite", "set", "nts", "--range-url", "default")
    assert json.dumps(perfledger.json("suite", "list")).count(GIT) == 1
    perfledger.run("suite", "set", "nts", "--commit-url", "")
    assert GIT not in perfledger.run("suite", "list").stdout
