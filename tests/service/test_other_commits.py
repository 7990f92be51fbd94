"""A comparison says which commits may have caused it, and blames a patch for no others."""

import pytest

from support.nights import Nights

OTHERS = ", by the patch or by other commits since the base"


@pytest.fixture
def nights(perfledger, tmp_path):
    return Nights(perfledger, tmp_path)


@pytest.fixture
def main(perfledger, repo, nights):
    """Eleven known commits, of which the first eight are measured."""
    commits = repo.chain(11)
    perfledger.run("commits", "add", "--repo", repo.folder)
    for commit in commits[:8]:
        nights.send(commit, nights.suite())
    return commits


@pytest.fixture
def push(perfledger, repo, nights):
    def send(commit, *options):
        nights.send(commit, nights.suite(1.3), "--repo", repo.folder, "--try", "a", *options, minutes=(900, 910))
        return perfledger.json("diff", "bot@try/a")

    return send


def listed(comparison):
    return [commit["hash"] for commit in reversed(comparison["commits"]["list"])]


def test_a_patch_on_its_base_is_blamed_alone(repo, main, push):
    comparison = push(repo.commit(main[7]))
    assert comparison["gate"]["reason"] == "the test t regressed"
    assert comparison["notes"] == ["The base is the patch's nearest measured ancestor on the main line."]


@pytest.mark.parametrize("named", [False, True])
def test_commits_between_the_base_and_the_fork_point_are_named(repo, main, push, named):
    comparison = push(repo.commit(main[10]), *(["--against", main[10]] if named else []))
    assert comparison["gate"]["reason"] == "the test t regressed" + OTHERS
    assert "3 commits" in comparison["notes"][1] and listed(comparison) == main[8:]


def test_a_known_commit_is_not_counted_beside_itself(main, push):
    comparison = push(main[8])
    assert OTHERS not in comparison["gate"]["reason"] and listed(comparison) == [main[8]]


def test_a_patch_of_a_branch_that_falls_back_on_the_main_line_says_so(repo, nights, main, push):
    release = repo.chain(2, main[3], "release")
    nights.send(release[1], nights.suite(1.3), "--repo", repo.folder, "--branch", "release")
    patch = repo.commit(release[1])
    assert push(patch, "--branch", "release")["gate"]["result"] == "passed"
    for options in [(), ("--branch", "other")]:
        comparison = push(patch, *options)
        assert comparison["before"]["order"] == main[3] and listed(comparison) == release
        assert comparison["gate"]["reason"].endswith(OTHERS)
    assert comparison["notes"][0].endswith("on the main line, since the branch other has none.")


@pytest.mark.parametrize("start, commits", [(4, None), (6, slice(5, 7)), (9, slice(5, 10))])
def test_two_pushes_with_a_rebase_between_them(perfledger, repo, main, push, start, commits):
    push(repo.commit(main[4]))
    push(repo.commit(main[start]))
    comparison = perfledger.json("diff", "bot@try/a~1", "bot@try/a")
    assert any("different bases" in note for note in comparison["notes"]) == bool(commits)
    assert listed(comparison) == main[commits] if commits else comparison["commits"] is None


@pytest.mark.parametrize("level, first", [(1, 9), (2, 8)])
def test_the_commits_reach_back_to_a_regressed_tests_last_value(perfledger, nights, main, level, first):
    nights.send(main[8], {**nights.suite(), "t": {"execution_status": 1}})
    assert perfledger.json("diff", "bot@latest")["gate"]["reason"] == "the test t failed"
    nights.send(main[9], nights.suite(level))
    assert listed(perfledger.json("diff", "bot@latest")) == main[first:10]
