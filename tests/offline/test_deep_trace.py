"""An XRay log of deep recursion, which is small although its stacks, written out, are not."""

import os

import pytest

from support.peers import output, tool
from support.recording import totals

SOURCE = """
[[clang::xray_always_instrument]] __attribute__((noinline)) int descend(int n) { return n ? descend(n - 1) + 1 : 0; }
int main() { return descend(69999) == 0; }
"""


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deep")
    (folder / "deep.cc").write_text(SOURCE)
    output(tool("clang++"), "-O0", "-fxray-instrument", "-o", folder / "deep", folder / "deep.cc")
    options = {
        "XRAY_OPTIONS": f"patch_premain=true xray_mode=xray-basic xray_logfile_base={folder}/log.",
        "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0 max_stack_depth=100000",
    }
    output(folder / "deep", env=os.environ | options)
    return ["--binary", folder / "deep", *folder.glob("log.*")]


def test_recursion_counts_once(offline, trace):
    assert totals(offline.json("profile", *trace)) == {"descend(int)": 70_000}
    assert offline.run("profile", "--stacks", *trace).stdout.count("100.00%") == 2


@pytest.mark.parametrize("form", ["folded", "pprof"])
def test_an_export_of_gigabytes_is_refused(offline, trace, form):
    assert "over the limit of 2 GiB" in offline.fails("export", "--format", form, *trace)
