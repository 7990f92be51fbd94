"""Teaching a long git history, and placing runs in it."""

import json
import pathlib
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from harness import Bench, run, time_call

COMMITS, FEW_COMMITS = 500_000, 1_000
NIGHTS = 365
TEACHING_SECONDS = 30


def import_stream(count: int, seed: int) -> Iterator[bytes]:
    """For git fast-import. Every twentieth commit merges a side line of three, and no date says anything."""
    rng = random.Random(seed)
    main = 0
    for mark in range(1, count + 1):
        step = (mark - 1) % 20
        parents = [main, mark - 1] if step == 19 else [main - 2] if step == 16 else [mark - 1]
        message = f"[Component {rng.randrange(300)}] Change how case {mark} is handled\n\n{'Why it changes. ' * 20}\n"
        links = "".join(f"{word} :{parent}\n" for word, parent in zip(("from", "merge"), parents) if parent)
        yield (
            f"commit refs/heads/main\nmark :{mark}\n"
            f"committer bot <bot@example.org> {1_000_000_000 + mark * 1000 + rng.randrange(10**5)} +0000\n"
            f"data {len(message)}\n{message}{links}\n"
        ).encode()
        main = main if 16 <= step <= 18 else mark


def repository(bench: Bench, count: int) -> pathlib.Path:
    folder = bench.workloads / f"commits-{count}.git"
    if not (folder / "refs/heads/main").exists():
        print(f"making a repository of {count} commits", file=sys.stderr)
        run(["git", "init", "-q", "--bare", "-b", "main", folder])
        stream = b"".join(import_stream(count, bench.seed))
        subprocess.run(["git", "-C", str(folder), "fast-import", "--quiet"], input=stream, check=True)
    return folder


def first_parents(repo: pathlib.Path) -> list[str]:
    return run(["git", "-C", repo, "rev-list", "--first-parent", "--reverse", "main"]).decode().split()


def write_reports(folder: pathlib.Path, orders: list[str]) -> list[pathlib.Path]:
    paths = [folder / f"{order}.json" for order in orders]
    for path in paths:
        report = {
            "format_version": "2",
            "machine": {"name": "bot"},
            "run": {"llvm_project_revision": path.stem},
            "tests": [{"name": "a", "execution_time": 1}],
        }
        path.write_text(json.dumps(report))
    return paths


def time_once(command: list[object], env: dict[str, str]) -> float:
    return time_call(lambda: run(command, env), rounds=1, warm=False)


def time_placing(bench: Bench, count: int, folder: pathlib.Path) -> tuple[float, float]:
    """After a year of nights: a run at a new commit, and one that bisects."""
    repo = repository(bench, count)
    line = first_parents(repo)
    nights = line[: -20 : (len(line) - 20) // NIGHTS][:NIGHTS]
    between = sorted(set(line[:-20]) - set(nights))[:10]
    with bench.database() as env:
        run([bench.program, "commits", "add", "--repo", repo, line[-11]], env)
        run([bench.program, "ingest", *write_reports(folder, nights)], env)

        def time_each(orders: list[str]) -> float:
            paths = iter(write_reports(folder, orders))
            return time_call(lambda: run([bench.program, "ingest", "--repo", repo, next(paths)], env), len(orders) - 1)

        return time_each(line[-10:]), time_each(between)


def measure_filling_gaps(bench: Bench, repo: pathlib.Path, folder: pathlib.Path) -> None:
    line = first_parents(repo)
    with bench.database() as env:
        for commit in line[-1 :: -len(line) // 20]:
            # The commit alone, as a clone of depth 1 has it.
            clone = folder / f"clone-{commit}"
            run(["git", "init", "-q", "--bare", clone])
            (clone / "objects/info/alternates").write_text(f"{repo / 'objects'}\n")
            (clone / "shallow").write_text(f"{commit}\n")
            run([bench.program, "ingest", "--repo", clone, *write_reports(folder, [commit])], env)
        seconds = time_once([bench.program, "commits", "add", "--repo", repo], env)
        bench.within("the same after 20 runs from shallow clones", seconds, TEACHING_SECONDS)


def measure(bench: Bench) -> None:
    repo = repository(bench, COMMITS)
    teach: list[object] = [bench.program, "commits", "add", "--repo", repo]
    with bench.database() as env:
        bench.within(f"commits add, {COMMITS:,} commits", time_once(teach, env), TEACHING_SECONDS)
        bench.within("again, with nothing new", time_call(lambda: run(teach, env)))
    with bench.database() as env, bench.server(env) as (url, _):
        bench.within("the same with --server", time_once([*teach, "--server", url], env), TEACHING_SECONDS)
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        measure_filling_gaps(bench, repo, folder)
        few, many = (time_placing(bench, count, folder) for count in (FEW_COMMITS, COMMITS))
    for job, among_few, among_many in zip(("at a new commit", "at an old commit"), few, many):
        label = f"ingest --repo {job}, among {COMMITS:,} commits and {NIGHTS} runs"
        bench.against(label, among_many, {f"among {FEW_COMMITS:,}": among_few})
