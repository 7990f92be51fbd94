"""What only the sender can know of a recording's files, and what can still be done once it is stored."""

import re
import shutil
import time

import pytest

from support.live import build, main_names, record
from support.peers import output
from support.program import Program
from support.recording import KERNEL, KERNEL_TEXT, Recording
from support.runs import ingest, profile_of


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_what_the_sender_found_holds_for_a_queued_run(perfledger, tmp_path, is_rebuilt):
    program = build(tmp_path / "run" / "app")
    time.sleep(0.1)
    record(program, "-z")
    if is_rebuilt:
        build(program, first="never")
    perfledger.run("ingest", "--queue", "--machine", "bot", "--order", 1, program.parent)
    shutil.rmtree(program.parent)
    perfledger.run("worker", "--drain")
    profile = profile_of(perfledger, "bot@1", "app")
    assert main_names(profile) == ({"build-id-mismatch"} if is_rebuilt else {"first", "second"})
    assert "nothing else proves" not in " ".join(profile["notes"])


@pytest.mark.parametrize("options", [[], ["--buildid-mmap"], ["-z"]], ids=["plain", "buildid-mmap", "compressed"])
def test_the_vdso_comes_from_the_kernel_that_recorded(perfledger, tmp_path, options):
    source = "#include <time.h>\nint main(void) { for (int i = 0; i < 100000000; i++) time(0); }"
    recording = record(build(tmp_path / "run" / "app", source=source), *options)
    perfledger.env["HOME"] = str(tmp_path)
    perfledger.run("ingest", "--queue", "--machine", "bot", "--order", 1, recording.parent)
    perfledger.run("worker", "--drain")
    for profile in perfledger.json("profile", recording), profile_of(perfledger, "bot@1", "app"):
        if not any(row["path"] == "[vdso]" for row in profile["binaries"]):
            pytest.skip("time() is a system call here")
        assert any("time" in row["name"] for row in profile["symbols"] if row["binary"] == "[vdso]")
        assert "[vdso]" not in " ".join(profile["notes"])


def test_each_remedy_can_work(perfledger, tmp_path):
    recording = Recording()
    recording.map_kernel()
    recording.sample(1, 2, KERNEL_TEXT + 0x110, mode=KERNEL)
    recording.sample(1, 2, KERNEL_TEXT + 0x110, mode=4)
    files = {"[vectors]": None, "[vdso]": None, "//anon": None, "/gone/known": "ab" * 20, "/gone/unknown": None}
    files["/gone/old (deleted)"] = None
    for number, (path, identity) in enumerate(files.items(), 1):
        recording.map(70001, 1, number << 20, path, known_by=identity)
        recording.sample(70001, 2, number << 20)
    path = recording.write(tmp_path / "run" / "app.perf_data")
    ingest(perfledger, path.parent)
    local, stored = (
        {row["binary"]: row["remedy"] for row in profile["unresolved"]}
        for profile in (perfledger.json("profile", path), profile_of(perfledger, "bot@1", "app"))
    )
    assert [binary for binary in ("[vectors]", "[guest]", "[kernel]") if "--symfs" in local[binary]] == []
    assert "--kallsyms" in local["[kernel]"] and "--symfs" in local["/gone/known"]
    assert not [remedy for remedy in stored.values() if "--symfs" in remedy or "--kallsyms" in remedy]
    assert [binary for binary, remedy in stored.items() if "add-symbols" in remedy] == ["/gone/known"]
    assert all("--merge append" in stored[binary] for binary in ("[kernel]", "[vdso]", "/gone/unknown"))
    assert all("record again" in remedies["/gone/old (deleted)"] for remedies in (local, stored))


@pytest.mark.parametrize("door", ["profile", "ingest", "submit"])
@pytest.mark.parametrize("place", ["run", "elsewhere"])
@pytest.mark.parametrize("reason", ["build-id-mismatch", "binary-missing", "binary-unreadable", "no-symbol"])
def test_following_a_remedy_without_a_build_id(request, perfledger, tmp_path, reason, place, door):
    saved = build(tmp_path / "saved" / "app", "-Wl,--build-id=none")
    program, folder = tmp_path / place / "app", tmp_path / "run"
    for each in program.parent, folder:
        each.mkdir(exist_ok=True)
    output(*(["strip", saved, "-o"] if reason == "no-symbol" else ["cp", saved]), program)
    time.sleep(0.1)
    recording = record(program, "-z").rename(folder / "app.perf_data")
    if reason == "build-id-mismatch":
        shutil.copy(saved, program)
    elif reason == "binary-missing":
        program.unlink()
    elif reason == "binary-unreadable":
        program.write_text("damaged")

    def read(*options):
        if door == "profile":
            return perfledger.json("profile", *options, recording)
        if door == "ingest":
            ingest(perfledger, folder, 1, *options)
        else:
            server = request.getfixturevalue("server")
            bot = Program(PERFLEDGER_TOKEN=server.token())
            bot.run("submit", "--wait", "--machine", "bot", "--order", 1, *options, server.url, folder)
        return profile_of(perfledger, "bot@1", "app")

    [row] = (row for row in read()["unresolved"] if row["binary"] == str(program))
    # A damaged file is not sent.
    assert row["reason"] == ("binary-missing" if (reason, door) == ("binary-unreadable", "submit") else reason)
    where, option = re.search(r"into (.*), under its whole path .* with (--[^.]*)\.", row["remedy"]).groups()
    target = {"the run's folder": folder, "a new folder": tmp_path / "new"}[where]
    output("install", "-D", saved, f"{target}{program}")
    assert main_names(read(*option.split(), *[target] * (option == "--symfs"))) == {"first", "second"}
    if door != "profile":
        assert row["remedy"].endswith("delete the first by its id.")
        perfledger.run("delete", 1)
        assert main_names(profile_of(perfledger, "bot@1", "app")) == {"first", "second"}


@pytest.mark.parametrize("way", ["unstripped", "debug file"])
def test_following_the_remedy_for_a_stripped_binary(offline, tmp_path, way):
    saved, program = build(tmp_path / "saved" / "app"), tmp_path / "app"
    output("strip", saved, "-o", program)
    recording = record(program, "-z")
    [remedy] = (
        row["remedy"] for row in offline.json("profile", recording)["unresolved"] if row["binary"] == str(program)
    )
    assert "under its whole path" in remedy and "NAME.debug" in remedy
    if way == "unstripped":
        output("install", "-D", saved, f"{tmp_path}/new{program}")
    else:
        output("objcopy", "--only-keep-debug", saved, f"{program}.debug")
    options = ["--symfs", tmp_path / "new"] * (way == "unstripped")
    assert main_names(offline.json("profile", *options, recording)) == {"first", "second"}
