"""No command or route is missing from the benchmark of them all."""

import json
import re

from calls import CALLS

from support.peers import output
from support.program import ROOT

JOBS = [job for call in CALLS for job in (call.text, *call.routes)]


def routes():
    """Methods and paths, in the order in which the tables list them. The preprocessor expands the tables' macros."""
    sources = [path for folder in ("server", "web", "web-hooks") for path in sorted((ROOT / folder).rglob("*.c"))]
    tables = [path for path in sources if re.search(r"struct http_route \w+\[\] =", path.read_text())]
    code = output("cc", "-E", "-P", "-I.", "-Ibase/vendor", *tables, cwd=ROOT)
    entries = re.findall(r'\{\s*(?:\.method = )?"([A-Z]+)",\s*(?:\.path = )?((?:"[^"]*"\s*)+),', code)
    return [(method, "".join(path.replace('"', " ").split())) for method, path in entries]


def route_of(job, known):
    """The first that matches, as in the server."""
    asked, _, address = job.replace("PAGE ", "GET ").partition(" ")
    for method, path in known:
        pattern = re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{\w+\*\}", ".+", path))
        if method == asked and re.fullmatch(pattern, address.partition("?")[0]):
            return method, path
    return None


def test_every_command_is_timed(offline):
    commands = re.findall(r"^  (\S+(?: \S+)?)  ", offline.run("--help").stdout, re.M)
    assert {"record", "db backup"} <= set(commands)
    missing = [name for name in commands if not any(f"{job} ".startswith(f"{name} ") for job in JOBS)]
    assert not missing, "add them to bench/calls.py"


def test_every_route_is_timed():
    known = [route for route in routes() if route != ("GET", "/{address*}")]  # That is the page for wrong addresses.
    described = json.loads((ROOT / "web/assets/openapi.json").read_text())["paths"]
    assert {(method.upper(), path) for path, methods in described.items() for method in methods} <= set(known)
    assert not set(known) - {route_of(job, known) for job in JOBS}, "add them to bench/calls.py"


def test_no_two_calls_share_a_row():
    assert len(set(JOBS)) == len(JOBS)
