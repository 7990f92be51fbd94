"""The demo, and the installed program."""

import json

from support.peers import output
from support.program import BUILD, PROGRAM, ROOT
from support.runs import NIGHTS


def test_the_demo_runs_twice(offline, tmp_path):
    for _ in range(2):
        said = output(ROOT / "scripts/demo", PROGRAM, tmp_path / "demo", env=offline.env)
        assert said.count("regressed in transform") == 2 and said.endswith("http://127.0.0.1:8000/\n")


def test_the_installed_program_stands_alone(perfledger, tmp_path):
    output(
        "make",
        "--old-file=all",
        "install",
        f"BUILD={BUILD}",
        f"DESTDIR={tmp_path}",
        "PREFIX=/opt/x",
        cwd=ROOT,
        env={"PATH": perfledger.env["PATH"]},
    )
    program = tmp_path / "opt/x/bin/perfledger"
    stored = output(
        program, "ingest", "--json", "--machine", "bot", "--order", 1, NIGHTS[1], env=perfledger.env, cwd="/"
    )
    assert json.loads(stored)["profiles"] == 1 and (tmp_path / "opt/x/share/man/man1/perfledger-diff.1").exists()
