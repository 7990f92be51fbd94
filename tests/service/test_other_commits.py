"""A comparison says which commits may have caused it, and blames a patch for no others."""

import pytest

from support.nights import Nights

OTHERS = ", by the patch or by other differences from its base"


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
    def send(commit, *options, level=1.3):
        nights.send(commit, nights.suite(level), "--repo", repo.folder, "--try", "a", *options, minutes=(900, 910))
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


@pytest.mark.parametrize("result", [{"execution_status": 1}, [0.5]])
def test_they_also_reach_back_for_a_failure_or_an_improvement(perfledger, nights, main, result):
    nights.send(main[8], {"other0": [1.0]})
    nights.send(main[9], {**nights.suite(), "t": result})
    assert listed(perfledger.json("diff", "bot@latest")) == main[8:10]


@pytest.mark.parametrize("night", [{}, {"other0": [1.0]}, {"t": {"execution_status": 1}}])
@pytest.mark.parametrize("named", [False, True])
def test_a_base_without_the_tests_value_shares_the_blame(repo, nights, main, push, night, named):
    nights.send(main[8], night)
    comparison = push(repo.commit(main[8]), *(["--against", main[8]] if named else []))
    assert comparison["gate"]["reason"].endswith(OTHERS) and listed(comparison) == [main[8]]


def test_a_pass_is_no_all_clear_where_more_than_the_patch_differs(perfledger, repo, main, push):
    for start, rest in ((7, ""), (9, " found, but the patch is not all that differs from its base")):
        assert push(repo.commit(main[start]), level=1)["gate"]["other_differences"] == bool(rest)
        assert perfledger.run("diff", "--markdown", "bot@try/a").stdout.startswith(f"### No regression{rest}\n")


@pytest.mark.parametrize("against", [7, 10])
def test_a_base_that_is_ahead_of_the_patch(repo, main, push, against):
    comparison = push(repo.commit(main[4]), "--against", main[against])
    assert "3 commits that the patch lacks" in comparison["notes"][-1] and listed(comparison) == main[5:8]
    assert comparison["gate"]["other_differences"]


def test_a_fork_point_that_is_newer_than_all_known_commits(perfledger, repo, nights, main, push):
    newer = repo.chain(3, main[10])
    nights.send(main[10], nights.suite())
    comparison = push(repo.commit(newer[1]))
    assert comparison["before"]["order"] == main[10] and comparison["gate"]["reason"].endswith(OTHERS)
    assert newer[1][:10] in comparison["notes"][1]
    nights.send(newer[1], nights.suite(1.3), "--repo", repo.folder)
    comparison = perfledger.json("diff", "bot@try/a")
    assert comparison["before"]["order"] == newer[1]
    assert comparison["gate"] == {"result": "passed", "reason": None, "other_differences": False}
    push(repo.commit(newer[1]))
    assert not any("different bases" in note for note in perfledger.json("diff", "bot@try/a~1", "bot@try/a")["notes"])


def test_a_base_with_changes_that_were_not_committed(repo, nights, main, push):
    nights.send(f"{main[8]}-dirty", nights.suite(1.3))
    comparison = push(repo.commit(main[8]))
    assert comparison["gate"]["other_differences"] and "not committed" in comparison["notes"][-1]


def test_a_pass_is_hedged_where_the_base_lacks_a_test(repo, nights, main, push):
    nights.send(main[8], {"other0": [1.0]})
    assert push(repo.commit(main[8]), level=1)["gate"] == {
        "result": "passed",
        "reason": None,
        "other_differences": True,
    }


def test_a_shallow_clone_need_not_have_a_base_that_is_ahead(perfledger, repo, nights, main):
    clone = repo.shallow_clone(patch := repo.commit(main[4]))
    nights.send(patch, nights.suite(), "--repo", clone, "--try", "a", "--against", main[7])
    assert perfledger.json("diff", "bot@try/a")["gate"]["other_differences"]


@pytest.mark.parametrize("are_known", [False, True])
def test_overlapping_jobs_each_find_their_own_base(perfledger, repo, nights, main, push, are_known):
    def send_base(commit):
        nights.send(commit, nights.suite(), "--repo", repo.folder, "--try", "base")

    tips = main[8:] if are_known else repo.chain(3, main[10])
    send_base(tips[0])
    send_base(tips[1])
    comparison = push(repo.commit(tips[0]), "--against", "try/base")
    assert comparison["before"]["revision"] == tips[0] and not comparison["gate"]["other_differences"]
    send_base(tips[2])
    assert perfledger.json("diff", "bot@try/a")["gate"]["other_differences"]


def test_a_patch_on_top_of_another(repo, nights, main, push):
    lower = repo.commit(main[9])
    nights.send(lower, nights.suite(), "--repo", repo.folder, "--try", "lower")
    assert push(repo.commit(lower), "--against", "try/lower")["gate"]["reason"] == "the test t regressed"
