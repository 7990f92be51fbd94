"""Runs the benchmarks and prints their figures as Markdown tables, the worst gap first in each."""

import argparse
import dataclasses
import importlib
import math
import os
import pathlib

from harness import ROOT, Bench, Row
from project import Shape


def print_table(title: str, rows: list[Row]) -> None:
    print(f"\n### {title}\n\n| Job | perfledger | Peer | Target |\n|---|---|---|---|")
    for row in sorted(rows, key=lambda row: math.inf if row.margin is None else row.margin):
        missed = " **missed**" if row.margin is not None and row.margin < 1 else ""
        print(f"| {row.job} | {row.ours} | {row.peer} | {row.target}{missed} |", flush=True)


def main() -> None:
    known = sorted(path.stem.removesuffix("_bench") for path in (ROOT / "bench").glob("*_bench.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"which to run: {', '.join(known)} (default: all)")
    parser.add_argument("--program", type=pathlib.Path, default=ROOT / "build" / "perfledger")
    parser.add_argument("--generators", type=pathlib.Path, default=ROOT.parent / "shared" / "bench")
    parser.add_argument("--workloads", type=pathlib.Path, help="where they are kept (default: build/workloads/SEED)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sizes", type=int, choices=(1, 2, 3), default=3, help="of a benchmark's three sizes, so many")
    dimensions = [field.name for field in dataclasses.fields(Shape)]
    parser.add_argument("--grow", action="append", choices=dimensions, default=[], help="only in this dimension")
    args = parser.parse_args()
    if unknown := set(args.names) - set(known):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    if not (args.generators / "make_profiles.py").exists():
        parser.error(f"{args.generators} has no make_profiles.py; name the generators' folder with --generators")

    workloads = (args.workloads or ROOT / "build" / "workloads" / str(args.seed)).resolve()
    workloads.mkdir(parents=True, exist_ok=True)
    lnt, lnt_python = os.environ.get("LNT"), os.environ.get("LNT_PYTHON")
    for name in args.names or known:
        bench = Bench(
            args.program.resolve(), args.generators, workloads, args.seed, lnt, lnt_python, args.sizes, args.grow
        )
        module = importlib.import_module(f"{name}_bench")
        module.measure(bench)
        print_table(str(module.__doc__).splitlines()[0].rstrip("."), bench.rows)


if __name__ == "__main__":
    main()
