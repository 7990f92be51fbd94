"""`bisect` on real histories. Most go by the size of the code, which has no noise."""

import json
import signal
import subprocess

import pytest

from support.db_fixtures import wait_until
from support.subjects import BUILD, SLOW_LINE, Project, heed_interrupts, needs_perf, source, write


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


def words(folder, good, bad, *options, build=BUILD, metric="code_size", command=("./app",)):
    options += ("--metric", metric) if metric else ()
    return [
        "bisect",
        "--json",
        "--repo",
        folder,
        "--build",
        build,
        *options,
        good,
        bad,
        "--",
        *command,
    ]


def bisect(program, *operands, cwd=None, **options):
    return json.loads(program.run(*words(*operands, **options), cwd=cwd, timeout=600).stdout)


@needs_perf
def test_it_names_the_commit_the_change_and_the_function(offline, project, tmp_path):
    hashes = [project.add("broken") if number == 4 else project.add(work=1 + 4 * (number >= 6)) for number in range(9)]
    write(project.folder / "app.c", "not committed")
    before = project.snapshot()
    found = bisect(offline, project.folder, hashes[0], "HEAD", metric="execution_time")
    assert (found["commit"], found["subject"], found["outcome"]) == (hashes[6], "Change 7", "found")
    assert (found["culprit"]["name"], found["culprit"]["line"]) == ("transform", SLOW_LINE)
    assert 1 < found["low"] <= found["ratio"] <= found["high"]
    assert [skipped["commit"] for skipped in found["skipped"]] == [hashes[4]]
    assert project.snapshot() == before and not any((tmp_path / ".cache/perfledger").iterdir())


@pytest.mark.parametrize("guilty", [1, 2, 7, 11])
def test_a_step_is_found_anywhere_and_in_either_direction(offline, project, guilty):
    hashes = [project.add(table=int((number >= guilty) != guilty % 2)) for number in range(12)]
    found = bisect(offline, project.folder, hashes[0], hashes[-1], *["--incremental"] * (guilty > 2))
    assert (found["commit"], found["before"]) == (hashes[guilty], hashes[guilty - 1])
    assert found["verdict"] == ("improved" if guilty % 2 else "regressed")


def test_it_says_how_close_it_gets(offline, project):
    hashes = [project.add("broken") if number in (4, 5) else project.add(table=int(number > 4)) for number in range(9)]
    found = bisect(offline, project.folder, hashes[0], hashes[-1])
    assert (found["commit"], found["outcome"]) == (None, "range")
    assert [suspect["commit"] for suspect in found["suspects"]] == hashes[4:7]
    text = offline.run(*(word for word in words(project.folder, hashes[0], hashes[-1]) if word != "--json")).stdout
    assert text.startswith("One of 3 commits brought +") and f"{hashes[5]} Change 6" in text


def test_ends_that_do_not_differ_and_a_slope_name_no_commit(offline, project):
    level = [project.add(table=200) for _ in range(3)]
    found = bisect(offline, project.folder, level[0], level[-1])
    assert (found["commit"], found["outcome"], found["ratio"], found["suspects"]) == (None, "unchanged", 1, [])
    slope = [project.add(table=201 + number) for number in range(8)]
    found = bisect(offline, project.folder, level[-1], slope[-1])
    assert (found["commit"], found["outcome"]) == (None, "spread") and 1.03 < found["ratio"] < 1.05


def test_one_of_two_steps_is_said_to_be_a_part(offline, project):
    hashes = [project.add(table=(100, 120, 144)[number // 3]) for number in range(9)]
    done = offline.run(
        "bisect", "--build", BUILD, "--metric", "code_size", "HEAD~8", "HEAD", "--", "./app", cwd=project.folder
    )
    assert done.stdout[:10] in (hashes[3][:10], hashes[6][:10]) and "other commits add to it" in done.stdout


def test_it_follows_a_merge_into_its_branch(offline, project):
    first = project.add()
    project.git("checkout", "-q", "-b", "side")
    side = [project.add(table=int(number >= 2)) for number in range(5)]
    project.git("checkout", "-q", "main")
    main = []
    for name in "ab":
        write(project.folder / name, name)
        main.append(project.add(source(comment=1)))
    project.git("merge", "-q", "side", "-m", "Merge")
    merge = project.git("rev-parse", "HEAD")
    project.add(table=1)
    for good in (first, main[0], side[0]):
        found = bisect(offline, project.folder, good, "main")
        assert found["commit"] == side[2] and found["merge"] == (None if good == side[0] else merge)
    assert bisect(offline, project.folder, main[1], "side")["commit"] == side[2]


def test_a_program_that_begins_to_fail_is_bisected_for_that(offline, project):
    hashes = [project.add(status=int(number >= 3)) for number in range(6)]
    found = bisect(offline, project.folder, hashes[0], hashes[-1], metric=None)
    assert (found["commit"], found["metric"], found["ratio"]) == (hashes[3], "status", None)
    assert "exited with 1" in offline.fails(*words(project.folder, hashes[0], hashes[-1], metric="user_time"))


def test_a_failure_now_and_then_changes_nothing(offline, project, tmp_path):
    hashes = [project.add(megabytes=100 + 50 * (number >= 3)) for number in range(6)]
    command = ["sh", "-c", f"echo >>{tmp_path}/runs; [ $(($(wc -l <{tmp_path}/runs) % 5)) != 2 ] && ./app"]
    found = bisect(offline, project.folder, hashes[0], hashes[-1], metric="mem_bytes", command=command)
    assert (found["commit"], found["skipped"]) == (hashes[3], [])


@pytest.mark.parametrize("later, guilty", [([20, 20, 24, 24], 7), ([24, 24, 24, 24], 2)], ids=["reverted", "reduced"])
def test_a_step_that_was_reverted_is_not_the_answer(offline, project, later, guilty):
    hashes = [project.add(table=size) for size in [20, 20, 80, 80, 80, *later]]
    assert bisect(offline, project.folder, hashes[0], hashes[-1])["commit"] == hashes[guilty]


def test_a_commit_of_a_steep_slope_is_not_the_answer(offline, project):
    hashes = [project.add(table=100 + 3 * number) for number in range(12)]
    assert bisect(offline, project.folder, hashes[0], hashes[-1])["outcome"] == "spread"


def test_the_command_is_told_its_own_folder(offline, project):
    write(project.folder / "Makefile", "run:\n\t$(PWD)/app >$(PWD)/result\n")
    hashes = [project.add(megabytes=100 + 50 * (number >= 2)) for number in range(3)]
    before = project.snapshot()
    offline.env["PWD"] = str(project.folder)
    assert (
        bisect(offline, ".", "HEAD~2", "HEAD", metric="mem_bytes", command=["make"], cwd=project.folder)["commit"]
        == hashes[2]
    )
    assert project.snapshot() == before


def test_commits_that_crash_or_hang_are_skipped(offline, project):
    odd = {2: "int main(void) { return 1; }", 4: "int main(void) { for (;;); }"}
    hashes = [project.add(odd.get(number), megabytes=100 + 50 * (number >= 6)) for number in range(9)]
    found = bisect(offline, project.folder, hashes[0], hashes[-1], "--timeout", 3, metric="mem_bytes")
    assert found["commit"] == hashes[6] and "did not end" in found["skipped"][0]["reason"]


def test_a_stale_build_cannot_mislead_it(offline, project):
    hashes = [project.add(table=int(number >= 11)) for number in range(16)]
    assert (
        bisect(offline, project.folder, hashes[0], hashes[-1], build=f"[ -f app ] || {BUILD}")["commit"] == hashes[11]
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_it_goes_on_where_it_was_interrupted(offline, project, tmp_path, number):
    hashes = [project.add(table=int(count >= 11)) for count in range(17)]
    log, stop = tmp_path / "log", write(tmp_path / "stop", "")
    build = f"git rev-parse HEAD >>{log}; if [ -f {stop} ] && [ $(wc -l <{log}) = 5 ]; then exec sleep 600; fi; {BUILD}"
    command = words(project.folder, hashes[0], hashes[-1], build=build)
    before = project.snapshot()
    process = offline.start(*command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_interrupts)
    wait_until(lambda: log.exists() and len(log.read_text().split()) == 5, "the fifth build")
    assert "running already" in offline.fails(*command)
    process.send_signal(number)
    said = process.communicate()[1]
    assert process.returncode == -number and (number == signal.SIGKILL or "the same command goes on" in said)
    assert project.snapshot() == before
    stop.unlink()
    found = json.loads(offline.run(*command).stdout)
    assert (found["commit"], found["skipped"]) == (hashes[11], [])
    assert log.read_text().split() == [hashes[count] for count in (0, 16, 8, 12, 10, 10, 11, 10)]


@pytest.mark.parametrize("options", [("--depth", "5"), ("--filter=blob:none",), ("--bare",)], ids=str)
def test_clones_as_ci_makes_them(offline, project, tmp_path, options):
    hashes = [project.add(table=int(number >= 5)) for number in range(8)]
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", *options, project.folder.as_uri(), tmp_path / "clone")
    assert bisect(offline, tmp_path / "clone", hashes[3], hashes[-1])["commit"] == hashes[5]


def test_a_subfolder_a_submodule_and_a_hooks_variables(offline, project, tmp_path):
    library = Project(tmp_path / "library")
    versions = [library.add(table=size) for size in (0, 1)]
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.folder, "part/lib")
    hashes = []
    for number in range(5):
        project.git("-C", "part/lib", "checkout", "-q", versions[number >= 3])
        hashes.append(project.add())
    library.folder.rename(tmp_path / "gone")
    before = project.snapshot()
    offline.env.update(GIT_DIR=str(project.folder / ".git"), PERFLEDGER_TOKEN="secret")
    build = 'git tag -f built && [ -z "$PERFLEDGER_TOKEN" ] && cc -o app lib/app.c'
    assert bisect(offline, project.folder / "part", hashes[0], hashes[-1], build=build)["commit"] == hashes[3]
    assert project.snapshot() == before


def test_a_linked_worktrees_submodule_and_one_that_is_left_out(offline, project, tmp_path):
    library, linked = Project(tmp_path / "library"), tmp_path / "linked"
    library.add()
    local = ("-c", "protocol.file.allow=always")
    project.git(*local, "submodule", "add", "-q", library.folder, "lib")
    hashes = [project.add(table=size) for size in (0, 1)]
    project.git("clone", "-q", project.folder, tmp_path / "clone")
    project.git("-C", tmp_path / "clone", "worktree", "add", "-q", "--detach", linked)
    build = f"[ -f lib/app.c ] && {BUILD}"
    assert "the submodule lib is left out" in offline.fails(*words(linked, *hashes, build=build))
    project.git("-C", linked, *local, "submodule", "update", "-q", "--init")
    assert bisect(offline, linked, *hashes, build=build)["commit"] == hashes[1]


def test_mistakes_are_named_and_leave_nothing(offline, project, tmp_path):
    good, bad = project.add(), project.add(table=1)
    assert "does not build: the build exited with 2" in offline.fails(*words(project.folder, good, bad, build="make"))
    assert "./typo" in offline.fails(*words(project.folder, good, bad, command=["./typo"], metric="mem_bytes"))
    assert not any((tmp_path / ".cache/perfledger").iterdir())
    assert "earlier commit first" in offline.fails(*words(project.folder, bad, good), status=2)
    assert "no commit v9" in offline.fails(*words(project.folder, "v9", bad))
    assert "git config perfledger.build" in offline.fails("bisect", "--repo", project.folder, good, bad, status=2)
    assert "GOOD and BAD" in offline.fails("bisect", "--repo", project.folder, good, "--", "./app", status=2)
