"""A program of a tenth of a second with a change of any size planted in it, and other processes to disturb it."""

import contextlib
import os
import pathlib
import random
import subprocess
import sys
import threading
from collections.abc import Iterator

from harness import run, time_command

FUNCTIONS = ("parse", "transform", "emit")
SHARES = (0.3, 0.5, 0.2)
BUILD = "cc -O2 -g -o app app.c"
BODY = """__attribute__((noinline)) void {name}(void) {{
    unsigned long x = sink;
    for (long i = 0; i < {count}; i++) {{ x = x * 6364136223846793005UL + {salt}; __asm__("" : "+r"(x)); }}
    sink = x;
}}
"""
# One keeps a core busy, and the other its caches.
DISTURBERS = ("while True: pass", "block = bytearray(64 << 20)\nwhile True: bytes(block)")


def source(steps: int, slower: str = "", by: float = 0, salt: int = 0) -> str:
    """The function `slower` adds the share `by` to the whole. The salt makes another binary of the same speed."""
    bodies = [
        BODY.format(name=name, count=round(steps * (share + by * (name == slower))), salt=index + 1)
        for index, (name, share) in enumerate(zip(FUNCTIONS, SHARES))
    ]
    calls = " ".join(f"{name}();" for name in FUNCTIONS)
    return f"static volatile unsigned long sink;\n{''.join(bodies)}int main(void) {{ {calls} sink = {salt}; }}\n"


def build(folder: pathlib.Path, text: str) -> pathlib.Path:
    folder.mkdir(exist_ok=True)
    (folder / "app.c").write_text(text)
    run(["env", "-C", folder, *BUILD.split()])
    return folder / "app"


def steps_for(seconds: float, folder: pathlib.Path) -> int:
    trial = 50_000_000
    program = build(folder, source(trial))
    return round(trial * seconds / min(time_command([program], rounds=1) for _ in range(10)))


@contextlib.contextmanager
def disturbance(rng: random.Random) -> Iterator[None]:
    """Busy processes come and go within 0.1 to 3 s. At times there are none, and at times more than cores."""
    stop = threading.Event()

    def come_and_go(own: random.Random) -> None:
        while not stop.wait(own.uniform(0.1, 3)):
            with subprocess.Popen([sys.executable, "-c", own.choice(DISTURBERS)]) as process:
                stop.wait(own.uniform(0.1, 3))
                process.kill()

    count = len(os.sched_getaffinity(0)) + 1
    threads = [threading.Thread(target=come_and_go, args=(random.Random(rng.random()),)) for _ in range(count)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
