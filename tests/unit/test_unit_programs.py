"""Runs each cmocka program from the project's root, with a scratch folder in TMPDIR."""

import pathlib
import subprocess

import pytest

from support.program import BUILD, ROOT, SHARED, Program

HERE = pathlib.Path(__file__).parent


@pytest.mark.parametrize("name", sorted(str(path.relative_to(HERE))[:-2] for path in HERE.rglob("*_test.c")))
def test_unit(name, tmp_path):
    env = Program(TMPDIR=tmp_path, PERFLEDGER_SHARED=SHARED).env
    done = subprocess.run([BUILD / "tests" / name], cwd=ROOT, env=env, capture_output=True, timeout=300)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
