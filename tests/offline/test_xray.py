"""XRay maps and logs, from programs that are built here, against llvm-xray."""

import csv
import re

import pytest

from support.peers import output, tool
from support.program import FIXTURES
from support.recording import totals
from support.runs import ingest, profile_of

TARGETS = ["x86_64-linux-gnu", "aarch64-linux-gnu", "armv7-linux-gnueabihf"]


def link(folder, target, source, *flags):
    tool("ld.lld")
    output(
        tool("clang"),
        f"--target={target}",
        "-O1",
        "-fPIC",
        "-shared",
        "-nostdlib",
        "-fuse-ld=lld",
        *flags,
        "-o",
        folder / "traced",
        FIXTURES / "xray" / source,
    )
    return folder / "traced"


def llvm_xray():
    return tool("llvm-xray-14", "llvm-xray")


def sleds(text):
    return [re.sub(r"\s+", " ", sled) for sled in re.findall(r"\{(.*?)\}", text, re.S)]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("xray")
    output(
        tool("clang++"),
        "-O1",
        "-fxray-instrument",
        "-pthread",
        "-o",
        folder / "traced",
        FIXTURES / "xray" / "traced.cc",
    )
    output(
        "./traced",
        cwd=folder,
        env={
            "XRAY_OPTIONS": "patch_premain=true xray_mode=xray-basic",
            "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0",
        },
    )
    return next(folder.glob("xray-log.*"))


@pytest.mark.parametrize("target", TARGETS)
def test_relative_sleds_are_llvm_xrays(offline, tmp_path, target):
    binary = link(tmp_path, target, "traced.cc", "-fxray-instrument", "-DWITH_LOGGED_ARGUMENT")
    ours = sleds(offline.run("xray-map", binary).stdout)
    assert ours == sleds(output(llvm_xray(), "extract", "--symbolize", binary)) and "demo::leaf" in "".join(ours)


@pytest.mark.parametrize("target", TARGETS)
def test_absolute_sleds_follow_their_relocations(offline, tmp_path, target):
    rows = re.findall(
        r"address: (\w+), function: (\w+).*name: (\w+)",
        offline.run("xray-map", link(tmp_path, target, "absolute.S")).stdout,
    )
    assert [(int(address, 16) - int(function, 16), name) for address, function, name in rows] == [
        (4, "exported"),
        (24, "exported"),
        (0, "hidden"),
        (40, "hidden"),
    ]


def test_a_binary_without_a_map_is_refused(offline):
    assert "xray" in offline.fails("xray-map", "/bin/sh").lower()


def test_calls_and_inclusive_time_are_llvm_xrays(offline, log, tmp_path):
    # It needs the threads' records in order of time.
    output(llvm_xray(), "convert", "--sort", "-f", "raw", "-o", tmp_path / "sorted", log)
    account = output(llvm_xray(), "account", "-d", "--format=csv", "-m", log.parent / "traced", tmp_path / "sorted")
    theirs = {row["function"]: row for row in csv.DictReader(account.splitlines())}
    assert totals(offline.json("profile", "--threshold", 0, log)) == {
        name: int(row["count"]) for name, row in theirs.items()
    }
    folded = [line.rsplit(" ", 1) for line in offline.run("export", "--format", "folded", log).stdout.splitlines()]
    for name in ("main", "demo::leaf(unsigned int)"):
        inclusive = sum(int(cost) for stack, cost in folded if name in stack.split(";"))
        assert inclusive / 1e9 == pytest.approx(float(theirs[name]["sum"]), rel=1e-3)


def test_a_log_is_ingested_like_any_recording(perfledger, log):
    run = ingest(perfledger, log.parent)["run"]
    assert totals(profile_of(perfledger, run, "traced"), "period") == totals(perfledger.json("profile", log), "period")


def test_another_mode_is_refused_by_name(offline, log, tmp_path):
    (tmp_path / "fdr.xray").write_bytes(b"\5\0\1\0" + log.read_bytes()[4:])
    assert "FDR" in offline.fails("profile", tmp_path / "fdr.xray").upper()


def test_nanoseconds_are_a_time(offline, log, tmp_path):
    assert re.match(r"xray-ns: \d+ calls, [\d.]+ [nµm]?s\n", offline.run("profile", log).stdout)
    assert offline.json("profile", log)["events"][0]["unit"] == "ns"
    offline.run("export", "--format", "pprof", "-o", tmp_path / "out.pb.gz", log)
    raw = output(tool("go"), "tool", "pprof", "-raw", "-symbolize=none", tmp_path / "out.pb.gz")
    assert "xray-ns/nanoseconds" in raw and "xray-ns_samples/count" in raw
