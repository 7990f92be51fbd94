"""Git repositories whose dates say nothing about the order of their commits."""

import os
import random
import subprocess

from support.runs import report, write

IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "bot"), ("EMAIL", "bot@example.org"))
}


class Repository:
    def __init__(self, folder, *options, seed=1):
        self.folder, self.random, self.count = folder, random.Random(seed), 0
        folder.mkdir()
        self.git("init", "-q", "-b", "main", *options)
        self.tree = self.git("mktree")

    def git(self, *words, **variables):
        env = {**os.environ, **IDENTITY, **variables}
        command = ["git", "-C", self.folder, *words]
        return subprocess.run(command, env=env, input="", check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, *parents, subject=None, time=None):
        """A commit on no branch."""
        self.count += 1
        date = f"{time or 1_700_000_000 + self.random.randrange(10**6)} +0000"
        words = [word for parent in parents for word in ("-p", parent)]
        subject = subject or f"Change {self.count}"
        return self.git("commit-tree", self.tree, *words, "-m", subject, GIT_COMMITTER_DATE=date, GIT_AUTHOR_DATE=date)

    def chain(self, count, parent=None, branch="main", times=None):
        """So many commits in a row, oldest first. The branch moves to the last."""
        hashes = []
        for index in range(count):
            parent = self.commit(*filter(None, [parent]), time=times and times[index])
            hashes.append(parent)
        self.move(branch, parent)
        return hashes

    def move(self, branch, commit):
        self.git("update-ref", f"refs/heads/{branch}", commit)

    def shallow_clone(self, commit, depth=1):
        """As a CI job checks it out, with a detached head."""
        folder = self.folder.with_name(f"clone-{commit}-{depth}")
        self.move("to-clone", commit)
        self.git("clone", "-q", "--depth", str(depth), "-b", "to-clone", self.folder.as_uri(), folder)
        self.git("-C", folder, "checkout", "-q", "--detach")
        return folder


class Bot:
    """Stores runs, each a day later than the last."""

    def __init__(self, program, folder):
        self.program, self.folder, self.count = program, folder, 0

    def report(self, order, level=1.0):
        self.count += 1
        noise = [1 + (self.count * 7 + sample * 3) % 5 / 1000 for sample in range(3)]
        tests = [
            {"name": name, "execution_time": [n * (level if name == "a" else 1) for n in noise]} for name in "abcd"
        ]
        start = f"2026-{1 + self.count // 28:02}-{1 + self.count % 28:02} 02:00:00"
        content = report(order, tests, start=start)
        if order is None:
            del content["run"]["llvm_project_revision"]
        return write(self.folder / f"report-{self.count}.json", content)

    def run(self, order, *options, level=1.0, **more):
        """Returns what it said on standard error."""
        return self.program.run("ingest", *options, self.report(order, level), **more).stderr


def history(database, branch=None):
    """The orders of the series, oldest first."""
    series = f"branch = '{branch}'" if branch else "branch IS NULL"
    rows = database.query(f"SELECT revision FROM runs WHERE {series} GROUP BY 1, position ORDER BY position")
    return [row["revision"] for row in rows]
