"""Orders are placed by git's ancestry, and by clocks only where that is not known."""

import os
import random

import pytest

from support.program import Program
from support.repositories import Bot, Repository, history


@pytest.fixture
def bot(perfledger, tmp_path):
    return Bot(perfledger, tmp_path)


def commit_count(database):
    return database.value("SELECT count(*) FROM commits")


def test_a_late_bisection_run_narrows_the_step(perfledger, database, repo, bot):
    commits = repo.chain(60)
    numbers = [*range(0, 60, 3), 40, 41]
    for n in numbers:
        assert bot.run(commits[n], "--repo", repo.folder, level=1.2 if n >= 41 else 1) == ""
        if n == 57:
            (before,) = perfledger.json("regressions")
    assert history(database) == [commits[n] for n in sorted(numbers)] and commit_count(database) == 58
    (after,) = perfledger.json("regressions")
    assert (after["id"], after["previous_order"], after["order"]) == (before["id"], commits[40], commits[41])


def test_commits_taught_later_move_the_runs_and_keep_the_triage(perfledger, database, repo, bot):
    commits = repo.chain(40)
    # By their times, the four late runs of old commits undo the step.
    numbers = [*range(0, 40, 2), 1, 3, 5, 7]
    perfledger.run("ingest", *[bot.report(commits[n][:12], 1.2 if n >= 20 else 1) for n in numbers])
    (step,) = [row for row in perfledger.json("regressions") if row["verdict"] == "regressed"]
    assert step["state"] == "fixed"
    perfledger.run("triage", step["id"], "--bug", "https://bugs.example.org/1")
    entries = {row["id"] for row in perfledger.json("regressions")}

    assert perfledger.json("commits", "add", "--repo", repo.folder) == {"added": 40, "reordered": 1}
    assert history(database) == [commits[n][:12] for n in sorted(numbers)]
    rows = {row["id"]: row for row in perfledger.json("regressions")}
    assert entries <= set(rows)
    kept = rows[step["id"]]
    assert (kept["order"], kept["bug"]) == (commits[20][:12], "https://bugs.example.org/1") and kept["state"] != "fixed"
    assert perfledger.json("commits", "add", cwd=repo.folder) == {"added": 0, "reordered": 0}


def test_one_bots_repository_places_another_bots_runs(perfledger, database, repo, bot):
    commits = repo.chain(3)
    bot.run(commits[1])
    bot.run(commits[0])
    bot.run(commits[2], "--repo", repo.folder, "--branch", "other")
    assert history(database) == commits[:2]


def test_a_merge_that_has_the_old_tip_as_its_second_parent_is_no_force_push(database, repo, bot):
    main = repo.chain(3)
    merge = repo.commit(repo.commit(main[0]), main[2])
    assert [bot.run(commit, "--repo", repo.folder) for commit in (main[2], merge)] == ["", ""]
    assert history(database) == [main[2], merge]


def test_after_a_force_push_the_new_tip_is_the_latest(database, repo, bot):
    old = repo.chain(6)
    new = repo.chain(3, old[1])
    for commit in (old[0], old[5]):
        bot.run(commit, "--repo", repo.folder)
    assert f"does not descend from {old[5]}" in bot.run(new[1], "--repo", repo.folder)
    assert [bot.run(commit, "--repo", repo.folder) for commit in (new[2], new[0], old[3])] == ["", "", ""]
    assert history(database) == [old[0], old[3], old[5], *new]


def test_a_force_push_to_commits_that_were_taught_earlier_is_explained(perfledger, database, repo, bot):
    main = repo.chain(3)
    new = repo.chain(2, main[0], "next")
    perfledger.run("commits", "add", "--repo", repo.folder, "next")
    bot.run(main[2], "--repo", repo.folder)
    assert bot.run(main[0]) == ""
    assert f"has diverged from {main[2]} and was known first" in bot.run(new[1])
    assert history(database) == [main[0], new[1], main[2]]


def test_shallow_clones_go_by_the_commits_time_until_the_gaps_are_filled(perfledger, database, repo, bot):
    times = [1_700_000_000 + 1000 * n for n in (1, 2, 3, 9, 5, 6, 7, 8, 4, 10)]
    commits = repo.chain(10, times=times)
    said = [bot.run(None, cwd=repo.shallow_clone(commits[n])) for n in (6, 0, 7, 3)]
    assert ["shallow clone" in each for each in said] == [False, True, False, True]
    assert history(database) == [commits[n] for n in (0, 6, 7, 3)]
    assert perfledger.json("commits", "add", "--repo", repo.folder) == {"added": 6, "reordered": 1}
    assert history(database) == [commits[n] for n in (0, 3, 6, 7)]
    assert [row["hash"] for row in database.query("SELECT hash FROM commits ORDER BY position")] == commits


def test_filling_a_gap_does_not_revive_a_tip_that_was_pushed_away(perfledger, database, repo, bot):
    old = repo.chain(5)
    new = repo.chain(2, old[1])
    bot.run(old[4], "--repo", repo.shallow_clone(old[4]))
    bot.run(new[1], "--repo", repo.shallow_clone(new[1], depth=9))
    perfledger.run("commits", "add", "--repo", repo.folder)
    assert history(database) == [old[4], new[1]] and commit_count(database) == 7


def test_an_unknown_hash_is_stored_with_a_warning_and_placed_by_its_time(database, repo, bot):
    commits = repo.chain(2, times=[1_700_000_000, 1_700_002_000])
    for commit in commits:
        bot.run(commit, "--repo", repo.folder)
    said = bot.run("a" * 40, "--repo", repo.folder)
    assert f"has no commit {'a' * 40}" in said and "commits add" in said
    bot.run("b" * 40, "--commit-time", 1_700_001_000)
    bot.run("c" * 40, "--commit-time", "2020-01-01T00:00:00+01:00")
    assert "in the future" in bot.run("d" * 40, "--commit-time", "2999-01-01")
    assert history(database) == ["c" * 40, commits[0], "b" * 40, commits[1], "a" * 40, "d" * 40]
    bot.run("a" * 40, "--merge", "append", "--commit-time", "20190101")
    assert history(database)[0] == "a" * 40
    for bad in ("yesterday", "0", "-5", "1e30", ""):
        assert "--commit-time" in bot.run("e" * 40, f"--commit-time={bad}", status=2)


def test_a_dirty_hash_follows_its_commit_and_is_found_like_it(perfledger, database, repo, bot):
    commits = repo.chain(3)
    orders = [commits[0], f"{commits[1]}-dirty", commits[2], f"{commits[0]}-dirty"]
    for order in reversed(orders):
        bot.run(order, cwd=repo.folder)
    assert history(database) == [orders[n] for n in (0, 3, 1, 2)]
    for name, order in ((commits[1][:6], 1), (f"{commits[0][:6]}-dirty", 3), (commits[0][:6], 0), (commits[0], 0)):
        assert perfledger.json("show", f"bot@{name}")["run"]["order"] == orders[order]
    assert f"{commits[1][:10]}-dirty" in [run["short_order"] for run in perfledger.json("runs")]


@pytest.mark.parametrize("first, second", [(10, 40), (40, 7), (12, 12)])
def test_spellings_of_one_hash_are_one_order(perfledger, database, bot, first, second):
    commit = "0123abcd" * 5
    stored, other = commit[:first], commit[:second].upper()
    bot.run(stored)
    assert f"Duplicate submission for '{stored}'" in bot.run(other, status=1)
    bot.run(other, "--merge", "replace")
    bot.run(other, "--merge", "append")
    bot.run(f"{other}-dirty")
    bot.run(other, "--branch", "other")
    assert history(database) == [stored, f"{other}-dirty"] and history(database, "other") == [other]
    assert database.value(f"SELECT count(*) FROM runs WHERE branch IS NULL AND revision = '{stored}'") == 2
    assert perfledger.json("show", f"bot@{commit}")["run"]["order"] == stored


def test_numbers_and_abbreviations_that_fit_several_hashes_stay_apart(database, bot):
    orders = ["1234567", "12345678", "1234567" + "a" * 33, "abcdef0100", "abcdef0111", "abcdef01"]
    for order in orders:
        bot.run(order)
    assert sorted(history(database)) == sorted(orders)


def test_a_queued_run_holds_its_place_in_every_spelling(bot):
    commit = "0123abcd" * 5
    bot.run(commit[:10], "--queue")
    assert "queued job" in bot.run(commit, "--queue", status=1)


def test_the_current_checkout_gives_head_only_to_a_run_without_an_order(database, repo, bot):
    commits = repo.chain(4)
    bot.run(17, cwd=repo.folder)
    bot.run(None, "--order", "main", cwd=repo.folder)
    assert commit_count(database) == 0
    bot.run(None, cwd=repo.folder)
    bot.run(18, "--order", "HEAD~2", cwd=repo.folder)
    assert set(history(database)) == {"17", "main", commits[3], commits[1]} and commit_count(database) == 4


def test_a_branchs_name_means_its_commit_and_a_release_keeps_its_tag(database, repo, bot):
    commits = repo.chain(4, times=[1_700_000_000 + n for n in range(4)])
    for tag, commit in (("v1.0", 1), ("nightly", 2), ("both", 0)):
        repo.git("tag", "-a", "-m", "A tag", tag, commits[commit])
    repo.move("both", commits[1])
    repo.move("77", commits[0])
    for order in ("main", "nightly", "v1.0", "tags/both"):
        bot.run(None, "--repo", repo.folder, "--order", order)
    assert history(database) == [commits[0], "v1.0", commits[2], commits[3]]
    assert "both a tag and a branch" in bot.run(None, "--repo", repo.folder, "--order", "both", status=1)
    for order in ("77", "--all", "main\nmain"):
        assert "has no commit" in bot.run(None, "--repo", repo.folder, f"--order={order}")
        assert order in history(database)


def test_a_build_number_that_abbreviates_a_hash_stays_a_number(database, repo, bot):
    commit = repo.commit()
    while not commit[:7].isdigit() or commit[0] in "09":
        commit = repo.commit()
    numbers = [str(int(commit[:7]) + n) for n in (-1, 0, 1)]
    for number in reversed(numbers):
        bot.run(number, cwd=repo.folder)
    assert history(database) == numbers


def test_git_matters_only_where_a_repository_is_named(perfledger, database, repo, bot, tmp_path):
    commits = repo.chain(3)
    assert "not a git repository" in bot.run(commits[0], "--repo", tmp_path, status=1)
    assert "no commit nothing" in perfledger.fails("commits", "add", "--repo", repo.folder, "nothing")
    for commit, variable, value, message in (
        (commits[0], "PATH", str(tmp_path), "install the package git"),
        (commits[1], "GIT_TEST_ASSUME_DIFFERENT_OWNER", "1", "safe.directory"),
    ):
        perfledger.env = {**perfledger.env, "PATH": os.environ["PATH"], variable: value}
        assert message in bot.run(commit, "--repo", repo.folder, status=1)
        assert bot.run(commit, cwd=repo.folder) == ""
    assert history(database) == commits[:2] and commit_count(database) == 0


def test_a_dry_run_teaches_nothing(database, repo, bot):
    repo.chain(2)
    bot.run(None, "--dry-run", "--repo", repo.folder)
    assert commit_count(database) == 0


def test_subjects_and_parents_are_the_commits_own_whatever_git_is_told(perfledger, database, tmp_path):
    repo = Repository(tmp_path / "repo", "--object-format=sha256")
    subjects = ["commit a|b|%s $(x) \x1b[0m", "é" * 600]
    first = repo.commit(subject=subjects[0])
    second = repo.commit(first, subject=subjects[1], time=1_700_000_000)
    repo.move("main", second)
    repo.git("replace", "--graft", second)
    repo.git("config", "i18n.logOutputEncoding", "ISO-8859-1")
    perfledger.env["GIT_DIR"] = str(tmp_path)
    perfledger.run("commits", "add", "--repo", repo.folder)
    rows = database.query(
        "SELECT hash, parent, subject, extract(epoch FROM time) AS time FROM commits ORDER BY position"
    )
    assert [(row["hash"], row["parent"], row["subject"]) for row in rows] == [
        (first, None, subjects[0]),
        (second, first, "é" * 250),
    ]
    assert rows[1]["time"] == 1_700_000_000


def test_a_patch_teaches_nothing_and_names_its_merge_base(database, repo, bot):
    main = repo.chain(5)
    bot.run(main[4], "--repo", repo.folder)
    patch = repo.chain(2, main[1], "patch")
    updated = repo.commit(patch[1], main[3])
    bot.run(patch[1], "--repo", repo.folder, "--try", "plain")
    bot.run(updated, "--repo", repo.folder, "--try", "updated")
    bot.run(None, "--try", "merged", cwd=repo.shallow_clone(repo.commit(main[4], updated)))
    forks = {row["label"]: row["fork"] for row in database.query("SELECT label, fork FROM patch")}
    assert forks == {"plain": main[1], "updated": main[3], "merged": main[4]} and commit_count(database) == 5


def test_a_named_base_that_is_not_known_gives_its_nearest_measured_ancestor(perfledger, repo, bot):
    main = repo.chain(6)
    for commit in (main[1], main[3]):
        bot.run(commit, "--repo", repo.folder)
    repo.git("tag", "v1.2", main[1])
    repo.git("tag", "v1.3", main[5])
    # Like the checkout of a pull request, it has main only as origin/main.
    clone = repo.shallow_clone(repo.commit(main[5], repo.commit(main[0])), depth=99)
    repo.git("-C", clone, "fetch", "-q", "--tags", "origin", "main:refs/remotes/origin/main")
    repo.git("-C", clone, "tag", "7", main[3])

    def bases(*labels):
        return [(perfledger.json("diff", f"bot@try/{label}")["before"] or {}).get("order") for label in labels]

    for name in ("main", "v1.2", "v1.3", main[5], "7", "try/missing"):
        bot.run(None, "--try", name.replace("/", "-"), "--against", name, cwd=clone)
    bot.run(None, "--try", "named", "--against", "main", "--repo", repo.folder)
    at_tip = ("main", "v1.3", main[5], "named")
    assert bases(*at_tip) == [main[3]] * 4 and bases("v1.2") == [main[1]]
    for label in ("7", "try-missing"):
        perfledger.run("diff", "--fail-on-regression", f"bot@try/{label}", status=4)
    bot.run(main[5])
    assert bases(*at_tip) == [main[5]] * 4


def test_head_with_modified_files_is_dirty(perfledger, database, repo, bot, tmp_path):
    tracked = repo.folder / "tracked"
    tracked.write_text("1")
    repo.git("add", "tracked")
    repo.git("commit", "-qm", "A file")
    head = repo.git("rev-parse", "HEAD")
    repo.git("clone", "-q", "--bare", ".", tmp_path / "bare")

    def order(*options):
        bot.run(None, "--merge", "append", *options, cwd=repo.folder)
        return database.value("SELECT revision FROM runs ORDER BY id DESC LIMIT 1")

    (repo.folder / "untracked").write_text("1")
    os.utime(tracked, (1, 1))
    index = (repo.folder / ".git/index").read_bytes()
    assert order() == head and (repo.folder / ".git/index").read_bytes() == index
    tracked.write_text("2")
    assert [order(), order("--order", "HEAD")] == [f"{head}-dirty"] * 2
    assert [order("--order", "HEAD~0"), order("--order", head), order("--repo", tmp_path / "bare")] == [head] * 3
    repo.git("add", "tracked")
    order("--try", "staged")
    assert database.query("SELECT revision, fork FROM patch") == [{"revision": f"{head}-dirty", "fork": head}]


def test_names_sort_as_versions_in_whatever_order_they_come(perfledger, database, bot):
    names = ["v17.0.6", "v18.1.0-rc1", "v18.1.0-rc1-9-gf00dfee", "v18.1.0-rc1-10-g0000abc", "v18.1.0-rc2", "v18.1.0"]
    perfledger.run("ingest", *[bot.report(name) for name in random.Random(1).sample(names, len(names))])
    assert history(database) == names


def test_an_upgrade_sorts_the_stored_histories_again(cluster, tmp_path):
    old = cluster.create_as_of(17)
    was = ["17.0.6", "18.1.0", "18.1.0-rc1", "18.1.0-rc2", "18.1.1"]
    old.execute(
        f"""INSERT INTO machine (suite_id, name, fields) VALUES (1, 'bot', '{{}}');
        INSERT INTO run_order (suite_id, name) SELECT 1, unnest(ARRAY{was});
        INSERT INTO run (machine_id, order_id, span_id, position, tests, profiles, failed_profiles, start_time,
                         end_time, order_time, fields, machine_fields)
        SELECT 1, id, 1, id, 0, 0, 0, now(), now(), now(), '{{}}', '{{}}' FROM run_order"""
    )
    program = Program(PERFLEDGER_DB=old.conninfo, PERFLEDGER_DATA=tmp_path)
    program.run("worker", "--drain")
    assert history(old) == [was[n] for n in (0, 2, 3, 1, 4)] and program.json("jobs") == []
    cluster.drop(old)
