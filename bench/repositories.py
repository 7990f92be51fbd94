"""Git repositories with many commits."""

import pathlib
import random
import subprocess
import sys
from collections.abc import Iterator

from harness import Bench, run


def import_stream(count: int, seed: int) -> Iterator[bytes]:
    """For git fast-import. Every twentieth commit merges a side line of three, and no date says anything.

    One commit of the main line adds the file `broken`, for a bisection to find.
    """
    rng = random.Random(seed)
    main, guilty = 0, 20 * rng.randrange(1, count // 20)
    for mark in range(1, count + 1):
        step = (mark - 1) % 20
        parents = [main, mark - 1] if step == 19 else [main - 2] if step == 16 else [mark - 1]
        message = f"[Component {rng.randrange(300)}] Change how case {mark} is handled\n\n{'Why it changes. ' * 20}\n"
        links = "".join(f"{word} :{parent}\n" for word, parent in zip(("from", "merge"), parents) if parent)
        change = "M 100644 inline broken\ndata 0\n" if mark == guilty else ""
        yield (
            f"commit refs/heads/main\nmark :{mark}\n"
            f"committer bot <bot@example.org> {1_000_000_000 + mark * 1000 + rng.randrange(10**5)} +0000\n"
            f"data {len(message)}\n{message}{links}{change}\n"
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
