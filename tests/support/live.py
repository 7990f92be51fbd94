"""Programs that are really run under perf."""

import subprocess

import pytest

from support.peers import output, tool

SPINNING = """
#define SPIN(name, count) \\
    __attribute__((noinline)) void name(void) { for (volatile long i = 0; i < count; i++); }
SPIN(FIRST, 60000000)
SPIN(second, 20000000)
int main(void) { FIRST(); second(); }
"""


def build(path, *flags, source=SPINNING, first="first"):
    path.parent.mkdir(parents=True, exist_ok=True)
    output("cc", "-O1", "-g", f"-DFIRST={first}", *flags, "-xc", "-", "-o", path, input=source)
    return path


def record(program, *options):
    """Beside the program. Skips the test where perf cannot sample."""
    path = program.with_suffix(".perf_data")
    words = [tool("perf"), "record", "-q", "-N", "-e", "cpu-clock:u", *options, "-o", path, program]
    if subprocess.run(words, capture_output=True, check=False).returncode:
        pytest.skip("perf cannot record here")
    return path


def main_names(profile):
    """The symbols and unresolved reasons that have a twentieth of the samples or more."""
    least = profile["events"][0]["samples"] / 20
    return {
        row.get("name") or row["reason"]
        for row in profile["symbols"] + profile["unresolved"]
        if row["samples"] >= least
    }
