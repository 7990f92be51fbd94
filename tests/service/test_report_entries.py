"""A report's entries are kept from its one parse, or parsed again if they are very large. Both read the same."""

import json
import plistlib

import pytest

from support.program import Program
from support.runs import NIGHTS, ingest, report, stored_files, write

# In an entry's id, which is not stored.
any_size = pytest.mark.parametrize("filler", ["", "x" * (1 << 20)], ids=["kept", "past 64 MiB"])
COUNT = 70


def entries(filler):
    return [{"name": f"t{number}", "id": filler, "execution_time": number + 1} for number in range(COUNT)]


def times(program):
    return {test["name"]: test["metrics"]["execution_time"] for test in program.json("show", "bot@1")["tests"]}


@any_size
def test_entries_may_come_before_the_machine_and_the_run(perfledger, tmp_path, filler):
    backwards = dict(reversed(report(tests=entries(filler)).items()))
    ingest(perfledger, write(tmp_path / "report.json", backwards))
    assert times(perfledger) == {f"t{number}": [number + 1] for number in range(COUNT)}


@any_size
def test_lits_results_give_way_to_a_later_report(perfledger, tmp_path, filler):
    lit = [{"name": f"t{n}", "code": "PASS", "output": filler, "metrics": {"exec_time": 9}} for n in range(COUNT)]
    write(tmp_path / "night/a-results.json", {"__version__": [1], "tests": lit})
    write(tmp_path / "night/report.json", report(tests=entries("")[:1]))
    ingest(perfledger, tmp_path / "night")
    assert times(perfledger) == {f"t{number}": [9 if number else 1] for number in range(COUNT)}


@any_size
@pytest.mark.parametrize("syntax", ["json", "plist"])
def test_an_error_names_its_entry(perfledger, tmp_path, filler, syntax):
    content = report(tests=[*entries(filler), {"execution_time": 1}])
    text = plistlib.dumps(content) if syntax == "plist" else json.dumps(content).encode()
    line = f"line {len(text[: text.rindex(b'</array>')].splitlines()) - 1}: " if syntax == "plist" else ""
    said = perfledger.fails("ingest", write(tmp_path / f"report.{syntax}", text))
    assert f"report.{syntax}: {line}tests[{COUNT}]: 'name' is missing" in said


def test_a_refused_upload_leaves_nothing_in_the_store(perfledger, serve, tmp_path):
    ingest(perfledger, write(tmp_path / "report.json", report()))
    server = serve("--workers", 0)
    bot = Program(PERFLEDGER_TOKEN=server.token())
    assert "Duplicate submission" in bot.fails("submit", "--machine", "bot", "--order", 1, server.url, NIGHTS[1])
    assert stored_files(tmp_path / "data/store") == []
