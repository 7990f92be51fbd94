"""The demo, and the installed program."""

import json
import re
import shutil
import subprocess

from support.peers import output
from support.program import BUILD, PROGRAM, ROOT
from support.runs import NIGHTS, write

GIT_SETTINGS = """
[commit]
gpgSign = true
[init]
defaultBranch = other
[core]
autocrlf = true
abbrev = 20
[user]
useConfigOnly = true
"""


def test_the_demo_ends_with_a_commit_and_a_line_each_time_whatever_the_git_settings(offline, tmp_path):
    def run(**variables):
        said = output(ROOT / "scripts/demo", PROGRAM, "a demo", env={**offline.env, **variables}, cwd=tmp_path)
        return re.sub(r"\b[0-9a-f]{10,40}\b", "HASH", said)

    said = run()
    assert said.count("regressed in transform") == 2 and said.endswith("http://127.0.0.1:8000/\n")
    assert "HASH Keep the hash of a long word from overflowing" in said
    assert re.search(r"table_add \(\+[\d.]+%, in inlined hash at table.c:9\)", said)
    assert re.search(r"SOURCE\n.* table.c:9 +value %= size;\n", said)
    assert "in the function table_add, at the line table.c:9." in said

    again = subprocess.run([ROOT / "scripts/demo", PROGRAM, tmp_path / "a demo"], capture_output=True, text=True)
    assert again.returncode == 1 and "is not empty" in again.stderr and (tmp_path / "a demo/textkit").exists()
    shutil.rmtree(tmp_path / "a demo")

    write(tmp_path / ".gitconfig", GIT_SETTINGS.encode())
    write(tmp_path / ".config/git/ignore", b"*.c\n")
    assert run(GIT_DIR=str(tmp_path / "elsewhere"), GIT_AUTHOR_NAME="") == said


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
