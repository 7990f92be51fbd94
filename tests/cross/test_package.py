"""What the package holds, and what installing it on a bot would bring along."""

import gzip
import re

from support.cross import ARCHITECTURE, FOLDER, PACKAGE, UNPACKED
from support.peers import output
from support.program import BUILD, ROOT

SIMULATED_INSTALL = "install", "--simulate", "--install-recommends"


def test_a_bot_gets_perf_and_git_but_no_database_server():
    plan = output(ROOT / "packaging/foreign-apt", ARCHITECTURE, FOLDER / "unpacked.apt", *SIMULATED_INSTALL, PACKAGE)
    installed = dict(re.findall(r"^Inst (\S+) .*\[(\w+)\]\)", plan, re.MULTILINE))
    assert {installed[name] for name in ("perfledger", "linux-perf", "git", "libpq5")} == {ARCHITECTURE}
    assert not [name for name in installed if name.startswith("postgresql")]


def test_the_man_pages_and_the_completion_are_those_of_the_native_build():
    share = UNPACKED / "usr/share"
    packed = {path.stem: gzip.decompress(path.read_bytes()) for path in share.glob("man/man1/perfledger*")}
    assert "perfledger-submit.1" in packed
    assert packed == {path.name: path.read_bytes() for path in (BUILD / "man").iterdir()}
    assert (share / "bash-completion/completions/perfledger").read_text() == (BUILD / "completion.bash").read_text()
