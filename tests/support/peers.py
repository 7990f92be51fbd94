"""Other projects' programs, which some tests use where they are installed."""

import os
import shutil
import subprocess

import pytest

LNT = os.environ.get("LNT")
needs_lnt = pytest.mark.skipif(not LNT, reason="LNT does not name an installed lnt")


def tool(*names):
    """The first of the programs that is installed. Skips the test without one."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def output(*words, status=0, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout
