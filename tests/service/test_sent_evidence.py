"""What only the sender can know of a recording's files, and what can still be done once it is stored."""

import shutil
import time

import pytest

from support.live import build, main_names, record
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
