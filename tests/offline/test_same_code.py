"""Whether a function's code is the same, in programs that were compiled and linked again."""

import re

import pytest

from support.peers import output, tool
from support.recording import PAGES, Recording, functions

SOURCE = """
#define KEPT __attribute__((noinline, used))
#ifdef PADDED
int more_data[77];
KEPT const char *more_text(void) { return more_data[3] ? "padding" : "more padding"; }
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
char big[64 << 20];
KEPT void fills(void) { for (volatile long i = 0; i < LIMIT; i++) big[i & 63]++; }
KEPT const char *says(void) { return TEXT; }
int start(void) { return calls(1) + reads(2); }
"""
USUAL = {"BOUND": 3000, "HELPER": "helper", "TABLE": "small_table", "FACTOR": 1.2345}
USUAL |= {"LIMIT": 20_000_000, "TEXT": '"some words"'}
TARGETS = {
    "x86-64": ["--target=x86_64-linux-gnu", "-fPIE", "-pie"],
    "x86-64 at fixed addresses": ["--target=x86_64-linux-gnu", "-fno-pic", "-static"],
    "i386": ["--target=i686-linux-gnu", "-fPIE", "-pie"],
    "aarch64": ["--target=aarch64-linux-gnu", "-Wl,--no-relax", "-fPIE", "-pie"],
    "arm": ["--target=armv7-linux-gnueabihf", "-marm", "-fPIE", "-pie", "-mno-movt"],
    "arm at fixed addresses": ["--target=armv7-linux-gnueabihf", "-marm", "-fno-pic", "-static", "-mno-movt"],
    "thumb": ["--target=armv7-linux-gnueabihf", "-mthumb", "-fPIE", "-pie", "-mno-movt"],
    "thumb with movt": ["--target=armv7-linux-gnueabihf", "-mthumb", "-fno-pic", "-static"],
    "riscv": ["--target=riscv64-linux-gnu", "-mno-relax", "-msmall-data-limit=0", "-fPIE", "-pie"],
}
HOT = ("calls", "reads", "scales", "fills", "says")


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
        after = record("after", macros)
        (test,) = offline.json("diff", before, after)["tests"]
        found = {row["name"]: row["same_code"] for row in test["events"][0]["symbols"]}
        # With both versions at hand, annotate may know more.
        return {
            name: (found[name], offline.json("annotate", "--symbol", name, before, after)["same_code"]) for name in HOT
        }

    before = record("before", {})
    return compare


SAME, CHANGED = (True, True), (False, False)


def test_a_function_that_only_moved_is_the_same(same_code):
    assert same_code(PADDED=1) == dict.fromkeys(HOT, SAME)


@pytest.mark.parametrize("padding", [{}, {"PADDED": 1}], ids=["in place", "moved"])
def test_a_changed_function_is_never_called_the_same(same_code, padding):
    found = same_code(BOUND=2000, LIMIT=60_000_000, **padding)
    assert found == dict.fromkeys(HOT, SAME) | {"calls": CHANGED, "fills": CHANGED}
    found = same_code(
        HELPER="other_helper", TABLE="large_table", FACTOR=1.2346, LIMIT=23_456_789, TEXT='"other words"', **padding
    )
    assert found["calls"][1] is found["reads"][1] is found["fills"][1] is False
    assert not found["scales"][1] and not any(in_diff for in_diff, _ in found.values())
