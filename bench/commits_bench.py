"""Teaching a long git history, and placing runs in it."""

import pathlib
import tempfile

from harness import Bench, run, time_call, time_once, write_report
from repositories import first_parents, repository

COMMITS, FEW_COMMITS = 500_000, 1_000
NIGHTS = 365
TEACHING_SECONDS = 30


def write_reports(folder: pathlib.Path, orders: list[str]) -> list[pathlib.Path]:
    tests = [{"name": "a", "execution_time": 1}]
    return [write_report(folder / f"{order}.json", "bot", order, tests) for order in orders]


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
