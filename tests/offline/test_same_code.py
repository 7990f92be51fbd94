"""Whether a function's code is the same, in programs that were compiled and linked again."""

import re

import pytest

from support.peers import output, tool
from support.recording import PAGES, Recording, functions

SOURCE = """
#define KEPT __attribute__((noinline, used))
#ifdef PADDED
KEPT int padding(volatile int *p) { for (int i = 0; i < 9; i++) p[i] = p[i + 1] * 77; return *p; }
#endif
int small_table[64], large_table[64];
KEPT int helper(int n) { return n * small_table[3]; }
KEPT int other_helper(int n) { return n * large_table[5] + 1; }
#ifdef PADDED
KEPT int more_padding(volatile int *p) { return p[1] * p[2] + p[3]; }
#endif
KEPT int calls(int n) { int sum = 0; for (int i = 0; i < BOUND; i++) sum += HELPER(n + i); return sum; }
KEPT int reads(int n) { return TABLE[n & 63] + 9; }
KEPT double scales(double x) { return x * FACTOR; }
int start(void) { return calls(1) + reads(2); }
"""
USUAL = {"BOUND": 3000, "HELPER": "helper", "TABLE": "small_table", "FACTOR": 1.2345}
TARGETS = {
    "x86-64": ["--target=x86_64-linux-gnu", "-fPIE", "-pie"],
    "x86-64 at fixed addresses": ["--target=x86_64-linux-gnu", "-fno-pic", "-static"],
    "aarch64": ["--target=aarch64-linux-gnu", "-fPIE", "-pie"],
    "arm": ["--target=armv7-linux-gnueabihf", "-marm", "-fno-pic", "-static", "-mno-movt"],
    "thumb": ["--target=armv7-linux-gnueabihf", "-mthumb", "-fno-pic", "-static", "-mno-movt"],
}
HOT = ("calls", "reads", "scales")


@pytest.fixture(params=TARGETS)
def same_code(request, offline, tmp_path):
    """For each hot function, `same_code` between the usual program and one built with other macros."""
    tool("ld.lld")

    def record(side, macros):
        program = tmp_path / side / "app"
        program.parent.mkdir(exist_ok=True)
        options = ["-O1", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id,-e,start", *TARGETS[request.param]]
        options += [f"-D{name}={value}" for name, value in (USUAL | macros).items()]
        output(tool("clang"), *options, "-xc", "-", "-o", program, input=SOURCE)
        offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E", output("readelf", "-lW", program)).groups()
        recording = Recording()
        recording.map(1, 1, PAGES, str(program))
        for name in HOT:
            recording.sample(1, 2, PAGES + functions.__wrapped__(program)[name][0] - int(address, 0) + int(offset, 0))
        return recording.write(tmp_path / f"{side}.data")

    def compare(**macros):
        (test,) = offline.json("diff", before, record("after", macros))["tests"]
        return {row["name"]: row["same_code"] for row in test["events"][0]["symbols"]}

    before = record("before", {})
    compare.is_32_bit = request.param in ("arm", "thumb")
    return compare


def test_a_function_that_only_moved_is_the_same(same_code):
    assert same_code(PADDED=1) == dict.fromkeys(HOT, True)


@pytest.mark.parametrize("padding", [{}, {"PADDED": 1}], ids=["in place", "moved"])
def test_a_changed_function_is_never_called_the_same(same_code, padding):
    changed = None if same_code.is_32_bit else False
    assert same_code(BOUND=2000, **padding) == {"calls": changed, "reads": True, "scales": True}
    found = same_code(HELPER="other_helper", TABLE="large_table", FACTOR=1.2346, **padding)
    assert found["calls"] is changed and not found["reads"] and not found["scales"]
