"""Teaching commits over HTTP."""

import hashlib
import random

import pytest

from support.program import Program
from support.repositories import Bot, Repository, history


def client(token, tmp_path):
    return Program(HOME=tmp_path, PERFLEDGER_DATA=tmp_path / "unused", PERFLEDGER_TOKEN=token)


def hash_of(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def commit(number, *parents):
    return {"hash": hash_of(number), "parents": [hash_of(parent) for parent in parents], "subject": f"Change {number}"}


def teach(server, *commits, **options):
    return server.post("/api/v1/commits", {"commits": list(commits)}, **options).json


def test_a_bot_with_a_limited_token_teaches_and_submits(server, perfledger, database, tmp_path):
    repo, bot = Repository(tmp_path / "repo"), Bot(perfledger, tmp_path)
    commits = repo.chain(6)
    program = client(perfledger.run("token", "create", "bot", "--machine", "bot").stdout.strip(), tmp_path)
    for n in (3, 1):
        program.run("submit", "--wait", server.url, bot.report(commits[n]))
    assert program.json("commits", "add", "--repo", repo.folder, "--server", server.url, "main~2") == {
        "added": 4,
        "reordered": 1,
    }
    program.run("submit", "--wait", server.url, bot.report(None), cwd=repo.folder)
    program.run("submit", "--wait", "--repo", repo.folder, server.url, bot.report(commits[4]))
    assert history(database) == [commits[n] for n in (1, 3, 4, 5)]
    assert "commits add" in program.run("submit", "--wait", server.url, bot.report("a" * 40), cwd=repo.folder).stderr
    assert not (tmp_path / "unused").exists()


def test_a_try_token_finds_its_fork_and_cannot_teach(server, perfledger, database, tmp_path):
    repo, bot = Repository(tmp_path / "repo"), Bot(perfledger, tmp_path)
    commits = repo.chain(3)
    for each in commits:
        bot.run(each, "--repo", repo.folder)
    repo.chain(2, commits[1])
    program = client(server.token("try"), tmp_path)
    program.run("submit", "--wait", "--try", "pr1", server.url, bot.report(None), cwd=repo.folder)
    assert database.value("SELECT fork FROM patch") == commits[1]
    assert "needs submit" in program.fails("commits", "add", "--repo", repo.folder, "--server", server.url)
    for path in ("commits", "commits/gaps", "commits/place"):
        server.post(f"/api/v1/{path}", {"commits": [commit(1)]}, 403, "try")
    assert database.value("SELECT count(*) FROM commits") == 3


def test_a_claim_that_cannot_be_true_changes_nothing(server, database):
    assert teach(server, commit(2, 1), commit(3, 2), commit(3, 2))["added"] == 2
    before = database.query("SELECT * FROM commits ORDER BY position")
    assert "other parents" in teach(server, commit(4, 3), commit(3, 9), status=409)["error"]
    assert "own ancestor" in teach(server, commit(1, 3), status=400)["error"]
    assert "own ancestor" in teach(server, commit(5, 5), status=400)["error"]
    for bad in ({**commit(4), "hash": "abc1234"}, {**commit(4), "parents": [1]}, {**commit(4), "time": "now"}, 7):
        assert "commits: item 0" in teach(server, bad, status=400)["error"]
    assert teach(server, {**commit(3, 2), "subject": "Another"})["added"] == 0
    assert database.query("SELECT * FROM commits ORDER BY position") == before
    assert server.post("/api/v1/commits/gaps", {}).json == {"gaps": [hash_of(1)]}


@pytest.mark.parametrize("seed", range(4))
def test_any_pieces_in_any_order_give_the_true_ancestry(server, database, seed):
    rng = random.Random(seed)
    parents = {
        n: rng.sample(range(max(n - 6, 0), n), min(n, rng.choice([1] * 12 + [2] * 4 + [0, 3]))) for n in range(150)
    }
    pieces = [list(range(start, start + 5)) for start in range(0, 150, 5)]
    known = set()
    for piece, other in zip(*[iter(rng.sample(pieces, len(pieces)))] * 2):
        batch = rng.sample(piece + other, 10)
        assert teach(server, *[commit(n, *parents[n]) for n in batch])["added"] == 10
        known |= set(batch)
        sql = """SELECT hash, git_commit.id, line, git_commit.depth, graph, parent_line, commit_line.depth AS first
            FROM git_commit JOIN commit_line ON commit_line.id = line"""
        rows = {row["hash"]: row for row in database.query(sql)}
        assert set(rows) == {hash_of(n) for n in known}
        for n in known:
            row, above = rows[hash_of(n)], [rows.get(hash_of(parent)) for parent in parents[n]]
            assert all(each["id"] < row["id"] and each["graph"] == row["graph"] for each in above if each)
            first_parent = (above or [None])[0] or {"line": 0, "depth": -1}
            line_below = row["parent_line"] if row["depth"] == row["first"] else row["line"]
            assert (line_below, row["depth"] - 1) == (first_parent["line"], first_parent["depth"])
        gaps = {hash_of(parent) for n in known for parent in parents[n] if parent not in known}
        assert set(server.post("/api/v1/commits/gaps", {}).json["gaps"]) == gaps

    def first_parents(n):
        return [n, *first_parents(parents[n][0])] if parents[n] else [n]

    for start, end in [sorted(rng.sample(range(150), 2), reverse=rng.random() < 0.2) for _ in range(30)]:
        listed = server.get(f"/api/v1/commits?from={hash_of(start)[:8]}&to={hash_of(end)}-dirty").json
        wanted = [hash_of(n) for n in first_parents(end) if n not in first_parents(start)]
        if first_parents(start)[-1] == first_parents(end)[-1]:
            assert (listed["count"], [each["hash"] for each in listed["list"]]) == (len(wanted), wanted[:20])
        else:
            assert listed["count"] is None
