"""One comparison says the same in a command, in a server's reply, in an alert and in a step."""

import json

import pytest

from support.recording import SYSROOT, costing
from support.runs import report, write

USUAL = {"parse": 900, "emit": 900, "checksum": 900, "transform": 900}


def night(folder, order, slow=False, profiles=True):
    """In a slow night, `x|y` has a new function and two slower ones, and `breaks` fails."""
    folder /= f"{order}-{profiles}"
    if profiles:
        costing(folder / "x|y.data", **(dict(USUAL, transform=2700, emit=1350, main=900) if slow else USUAL))
    seconds = [(1.8 if slow else 1) + (order + sample) % 3 / 1000 for sample in range(3)]
    tests = [
        {"name": "x|y", "execution_time": seconds},
        {"name": "breaks", "execution_time": 1, "execution_status": int(slow)},
    ]
    write(folder / "report.json", report(order, tests, kernel="new" if slow else "old"))
    return folder


@pytest.mark.parametrize("form", [[], ["--markdown"], ["--json"]])
def test_submit_prints_what_diff_prints(perfledger, server, tmp_path, form):
    perfledger.env["PERFLEDGER_TOKEN"] = server.token()
    for order, status in ((1, 4), (2, 3)):
        options = [*form, "--fail-on-regression"]
        source = night(tmp_path, order, slow=order == 2)
        sent = perfledger.run("submit", "--symfs", SYSROOT, *options, server.url, source, status=status).stdout
        link = f"\n[The whole comparison]({server.url}/runs/@{order})\n" if "--markdown" in form else ""
        assert sent == perfledger.run("diff", *options, f"bot@{order}", status=status).stdout + link
    assert all(word in sent for word in ("transform", "breaks", "kernel"))


def test_an_alert_about_a_run_holds_the_values_of_diff(perfledger, site, tmp_path):
    site.pages["/hook"] = 200
    perfledger.run("ingest", "--symfs", SYSROOT, night(tmp_path, 1))
    perfledger.run("alert", "add", "ci", f"{site.url}/hook", "--on", "run")
    perfledger.run("ingest", "--symfs", SYSROOT, night(tmp_path, 2, slow=True))
    perfledger.run("worker", "--drain")
    ((_, _, body),) = site.posted
    message, diff = json.loads(body), perfledger.json("diff", "bot@2")
    for test in diff["tests"]:
        del test["events"]
    assert [message[key] for key in ("run", "previous", "summary", "regressed")] == [
        diff[key] for key in ("after", "before", "summary", "tests")
    ]
    assert message["text"].splitlines() == [
        "bot@2: 2 regressed and 0 improved of 2 tests since 1",
        "- breaks: now fails",
        "- x|y: execution_time +80.0%, in transform, whose code is unchanged",
    ]


def test_a_steps_culprits_are_in_order_and_go_with_the_profile(perfledger, tmp_path):
    perfledger.run("ingest", "--symfs", SYSROOT, *(night(tmp_path, order, order == 8) for order in range(1, 9)))
    (step,) = perfledger.json("regressions")
    assert [(each["name"], each["ratio"], each["part"]) for each in step["culprits"]] == [
        ("transform", 3, 0.5),
        ("main", None, 0.249),
        ("emit", 1.5, 0.125),
    ]
    assert step["culprits"][0] == perfledger.json("diff", "--test", "x|y", "bot@8")["tests"][0]["culprit"]

    perfledger.run("ingest", "--merge", "replace", night(tmp_path, 8, slow=True, profiles=False))
    assert [(each["id"], each["culprits"]) for each in perfledger.json("regressions")] == [(step["id"], [])]
