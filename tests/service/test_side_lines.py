"""Runs at commits that a series has only merged are kept out of its history."""

import pytest

from support.repositories import Bot, history


@pytest.fixture
def bot(perfledger, tmp_path):
    return Bot(perfledger, tmp_path)


def merged_history(repo, count=4, side_count=3):
    """The first parents, with the merge last but one, the side line that forks from the second, and its branch."""
    main = repo.chain(count)
    side = repo.chain(side_count, main[1], "side")
    merge = repo.commit(main[-1], side[-1])
    return [*main, merge, *repo.chain(1, merge)], side, f"merged/{merge[:10]}"


@pytest.mark.parametrize("is_taught_late", [False, True])
def test_bisecting_a_side_line_leaves_the_main_lines_entries(perfledger, database, repo, bot, is_taught_late):
    main, side, branch = merged_history(repo, 18)
    options = [] if is_taught_late else ["--repo", repo.folder]
    perfledger.run("ingest", *options, *[bot.report(commit, 1.3 if n >= 10 else 1) for n, commit in enumerate(main)])
    (before,) = perfledger.json("regressions")
    for commit in (side[1], side[0]):
        assert (branch in bot.run(commit, *options)) != is_taught_late
    assert perfledger.json("commits", "add", "--repo", repo.folder)["reordered"] == is_taught_late
    assert history(database) == main and history(database, branch) == side[:2]
    (after,) = perfledger.json("regressions")
    assert (after["id"], after["order"], after["state"]) == (before["id"], main[10], "new")
    assert [perfledger.json("diff", f"bot@{commit}")["before"]["order"] for commit in side[:2]] == [main[1], side[0]]
    assert "Duplicate" in bot.run(side[0][:12], status=1)


def test_a_side_line_alerts_on_no_step(perfledger, database, repo, bot):
    main, side, branch = merged_history(repo, side_count=16)
    perfledger.run("alert", "add", "team", "http://127.0.0.1:1/")
    bot.run(main[-1], "--repo", repo.folder)
    for n, commit in enumerate(side):
        bot.run(commit, level=1.3 if n >= 10 else 1)
    (step,) = perfledger.json("regressions")
    assert (step["branch"], step["order"], step["status"]) == (branch, side[10], "confirmed")
    assert database.value("SELECT count(*) FROM alert_step") == 0


def test_a_named_branch_has_side_lines_of_its_own(perfledger, database, repo, bot):
    line, side, branch = merged_history(repo)
    bot.run(line[0], "--repo", repo.folder)
    for commit in (line[1], line[-1], side[1], line[3]):
        bot.run(commit, "--repo", repo.folder, "--branch", "release")
    assert history(database, "release") == [line[1], line[3], line[-1]]
    assert history(database, f"{branch}/release") == [side[1]]
    assert perfledger.json("diff", f"bot@{side[1]}")["before"]["order"] == line[1]


def test_a_tip_that_became_a_second_parent_stays(perfledger, database, repo, bot):
    main = repo.chain(5)
    local = repo.commit(main[0])
    merge = repo.commit(local, main[4])
    repo.move("main", merge)
    for commit in (main[0], main[4], merge, main[2]):
        assert bot.run(commit, "--repo", repo.folder) == ""
    bot.run(main[4], "--merge", "replace")
    assert f"merged/{merge[:10]}" in bot.run(local)
    assert perfledger.json("commits", "add", "--repo", repo.folder)["reordered"] == 0
    assert history(database) == [main[0], main[2], main[4], merge]


def test_a_night_that_arrives_late_stays(perfledger, database, repo, bot):
    main, side, _ = merged_history(repo)
    night = bot.report(side[2])
    bot.run(main[-1], "--repo", repo.folder)
    perfledger.run("ingest", night)
    assert history(database) == [side[2], main[-1]]


def test_a_queued_run_keeps_its_place_whichever_branch_it_will_go_to(perfledger, database, repo, bot):
    main, side, branch = merged_history(repo)
    merge_report = bot.report(main[-1])
    bot.run(side[0], "--queue")
    perfledger.run("ingest", "--repo", repo.folder, merge_report)
    assert "queued job" in bot.run(side[0], "--queue", status=1)
    perfledger.run("worker", "--drain")
    assert history(database) == main[-1:] and history(database, branch) == side[:1]


def test_a_gap_in_the_first_parents_makes_no_side_line(database, repo, bot):
    main = repo.chain(8)
    merge = repo.commit(main[7], repo.commit(main[1]))
    bot.run(merge, "--repo", repo.shallow_clone(merge, depth=3))
    bot.run(main[1])
    assert history(database) == [main[1], merge]
