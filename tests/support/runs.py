"""Reports, run folders and archives for the tests."""

import io
import json
import shutil
import tarfile

from support.program import EXAMPLES

NIGHTS = {night: EXAMPLES / "armv7" / f"night{night}" for night in (1, 2)}
TRANSFORM_SAMPLES = {1: 800, 2: 1040}


def report(order="1", tests=None, machine="bot", start="2026-03-01 02:00:00", **machine_fields):
    return {
        "format_version": "2",
        "machine": {"name": machine, **machine_fields},
        "run": {"llvm_project_revision": str(order), "start_time": start},
        "tests": [{"name": "a", "execution_time": [1.0, 1.01, 1.02]}] if tests is None else tests,
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def copy_night(folder, night=1, binaries=True):
    return shutil.copytree(NIGHTS[night], folder, ignore=None if binaries else shutil.ignore_patterns("opt"))


def tar_of(folder, top="."):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        tar.add(folder, top)
    return packed.getvalue()


def ingest(program, source, order=1, *options, machine="bot"):
    return program.json("ingest", "--machine", machine, "--order", order, *options, source)


def profile_of(program, run, test="regress"):
    return program.json("show", "--test", test, run)["tests"][0]["profile"]


def stored_files(folder):
    return sorted(path for path in folder.glob("*/*/*") if len(path.name) == 64)


def ingest_nights(program, folder, levels, first=1, machine="bot"):
    """A night for each level: the test `a` runs that long, give or take half a percent, and `steady` one second."""
    paths = []
    for night, level in enumerate(levels, first):
        noise = [1 + (night * 7 + sample * 3) % 5 / 1000 for sample in range(3)]
        tests = [
            {"name": "a", "execution_time": [level * n for n in noise]},
            {"name": "steady", "execution_time": noise},
        ]
        paths.append(
            write(folder / f"{machine}-{night}.json", report(night, tests, machine, f"2026-03-{night:02} 02:00:00"))
        )
    program.run("ingest", *paths)
