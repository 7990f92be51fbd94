"""Where things are, and running the built program as a user would."""

import json
import os
import pathlib
import subprocess

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("PERFLEDGER_BUILD", "build")
PROGRAM = BUILD / "perfledger"
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"
SHARED = pathlib.Path(os.environ.get("PERFLEDGER_SHARED", ROOT.parent / "shared"))

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference folder ../shared is absent")

# A status of its own keeps a sanitizer's report from passing as an expected failure.
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}


class Program:
    """perfledger with an environment of its own."""

    path = PROGRAM

    def __init__(self, **variables):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name == "PERFLEDGER_PG_BIN" or not name.startswith(("PERFLEDGER_", "XDG_CACHE_"))
        }
        self.env = {**SANITIZER_OPTIONS, **inherited, **{name: str(value) for name, value in variables.items()}}

    def run(self, *words, status=0, text=True, timeout=120, **options):
        """Runs it to the end and checks the exit status."""
        command = [self.path, *map(str, words)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=text, timeout=timeout, **options)
        assert done.returncode == status, f"{words} exited {done.returncode}: {done.stderr}"
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def fails(self, *words, status=1, **options):
        """Returns the message of a command that must fail."""
        return self.run(*words, status=status, **options).stderr

    def start(self, *words, **options):
        return subprocess.Popen([self.path, *map(str, words)], env=self.env, **options)
