"""A comparison that the server has kept is the one that it would make now."""

import gzip

import pytest

from support.programs import Compiled
from support.runs import write
from support.team import Team

DETAILS = ("full", "lean", "findings")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    return [Compiled(folder / f"app{number}", number + 2) for number in range(3)]


@pytest.fixture
def forgetful(serve, perfledger, tmp_path):
    """A server that can keep nothing."""
    write(tmp_path / "forgetful" / "answers", b"")
    program = type(perfledger)(**{**perfledger.env, "PERFLEDGER_DATA": tmp_path / "forgetful"})
    return serve("--workers", 0, program=program)


def comparison(server, question, encoding="identity"):
    reply = server.get(f"/api/v1/runs/{question}", status=None, headers={"Accept-Encoding": encoding})
    return reply.status, gzip.decompress(reply.body) if reply.headers["Content-Encoding"] else reply.body


@pytest.mark.parametrize("seed", [1])
def test_no_change_leaves_a_stale_answer(perfledger, database, serve, forgetful, programs, tmp_path, seed):
    team = Team(perfledger, database, programs, tmp_path, seed)
    for number, commit in enumerate(team.commits[:8]):
        team.send(commit, level=1 + (number > 3))
    team.send(team.commits[5], "--try", "fix")
    server = serve("--workers", 0)
    questions = [f"{run}/comparison?detail={detail}" for run in ("@5", 8, "@9") for detail in DETAILS]
    questions += ["@7/comparison?before=2", "@7/comparison?metric=size", "@6/comparison?test=app0"]
    changes = team.changes()
    team.random.shuffle(changes)
    seen = set()
    for change in [lambda: None, *changes]:
        change()
        for question in questions:
            fresh = comparison(forgetful, question)
            assert comparison(server, question, team.random.choice(["identity", "gzip"])) == fresh, question
            seen.add(fresh)
    assert len(seen) > 3 * len(questions)
