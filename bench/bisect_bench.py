"""A step of 5% in a program of 100 ms, among 64 commits of which two do not build, on a disturbed machine."""

import json
import pathlib
import random
import statistics
import tempfile
import time

from harness import Bench, Row, run
from programs import BUILD, FUNCTIONS, disturbance, source, steps_for

TRIALS = 20
COMMITS = 64


def make_history(folder: pathlib.Path, texts: list[str]) -> list[str]:
    git = ["git", "-C", folder, "-c", "user.name=bot", "-c", "user.email=bot@example.org"]
    folder.mkdir()
    run([*git, "init", "-q"])
    for number, text in enumerate(texts):
        (folder / "app.c").write_text(text)
        run([*git, "add", "."])
        run([*git, "commit", "-q", "-m", f"Change {number}"])
    return run([*git, "rev-list", "--reverse", "HEAD"]).decode().split()


def measure(bench: Bench) -> None:
    rng = random.Random(bench.seed)
    commits_named, functions_named, times = [], [], []
    with tempfile.TemporaryDirectory(prefix="perfledger-bench-") as name:
        folder = pathlib.Path(name)
        steps = steps_for(0.1, folder / "app")
        with disturbance(rng):
            for trial in range(TRIALS):
                guilty, slower = rng.randrange(1, COMMITS), rng.choice(FUNCTIONS)
                broken = rng.sample([number for number in range(1, COMMITS - 1) if abs(number - guilty) > 1], 2)
                texts = [
                    "oops " * (number in broken) + source(steps, slower, 0.05 * (number >= guilty), number)
                    for number in range(COMMITS)
                ]
                hashes = make_history(folder / str(trial), texts)
                options = ["--json", "--work-dir", folder, "--repo", folder / str(trial), "--build", BUILD]
                start = time.perf_counter()
                found = json.loads(run([bench.program, "bisect", *options, hashes[0], hashes[-1], "--", "./app"]))
                times.append(time.perf_counter() - start)
                commits_named.append(found["commit"] and found["commit"] == hashes[guilty])
                functions_named.append(found["culprit"] and found["culprit"]["name"] == slower)
    for what, named, least in (("commit", commits_named, 19), ("function", functions_named, None)):
        right = named.count(True)
        target, margin = (f"≥ {least}", right / least) if least else ("", None)
        bench.add(Row(f"{what} named", f"{right} of {TRIALS}, {named.count(False)} wrong", "", target, margin))
    bench.within("a bisection, with its builds", statistics.median(times))
