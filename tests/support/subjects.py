"""Programs for `record`, `compare` and `bisect` to run, git histories of them, and stand-ins for perf."""

import os
import shutil
import signal
import subprocess

import pytest

from support.peers import output
from support.repositories import Repository

BUILD = "cc -O1 -g -o app app.c"
SLOW_LINE = "app.c:9"


def source(work=1, megabytes=0, status=0, table=0, comment=""):
    """`work` multiplies the loop on SLOW_LINE, and `table` adds so many kilobytes of code."""
    return f"""#include <stdlib.h>
#include <string.h>
static char *volatile block;
__attribute__((noinline)) void parse(void) {{ for (volatile long i = 0; i < 9000000; i++); }}
__attribute__((noinline)) void transform(void)
{{
    unsigned long x = 1;
    for (long i = 0; i < 2000000; i++) __asm__ volatile("" : "+r"(x) : "r"(x *= x));
    for (long i = 0; i < {work} * 6000000; i++) __asm__ volatile("" : "+r"(x) : "r"(x *= x));
}}
__attribute__((noinline)) void stage(void) {{ transform(); parse(); block = 0; }}
void unused(void) {{ __asm__(".skip {table} * 1024 + 4"); }}
int main(void) {{ stage(); memset(block = malloc(({megabytes} << 20) + 1), 1, {megabytes} << 20); return {status}; }}
/* {comment} */
"""


def perf_can_record():
    words = ["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-o", "-", "true"]
    return shutil.which("perf") and subprocess.run(words, capture_output=True, check=False).returncode == 0


needs_perf = pytest.mark.skipif(not perf_can_record(), reason="perf cannot record here")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def compile_app(folder, *flags, **variant):
    write(folder / "app.c", source(**variant))
    output(*BUILD.split(), *flags, cwd=folder)
    return folder / "app"


def script(path, text):
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return path


def put_first_on_path(program, path, text):
    """In the script, $REAL is the program that it stands for."""
    script(path, f"REAL={shutil.which(path.name)}\n{text}")
    program.env["PATH"] = f"{path.parent}:{os.environ['PATH']}"


def heed_interrupts():
    """For `preexec_fn`. A shell's background job inherits SIGINT as ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def is_running(pid):
    try:
        return ") Z " not in open(f"/proc/{pid}/stat").read()
    except (FileNotFoundError, ProcessLookupError):
        return False


class Project(Repository):
    """A checkout whose commits hold app.c."""

    def add(self, text=None, **variant):
        self.count += 1
        write(self.folder / "app.c", text or source(comment=self.count, **variant))
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", f"Change {self.count}")
        return self.git("rev-parse", "HEAD")

    def snapshot(self):
        """Every file with its time, those of .git included."""
        return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in self.folder.rglob("*")}
