"""A token of the scope try sends patch runs, reads their verdicts, and does nothing else."""

import io
import json
import re
import tarfile
import hashlib

import pytest

from support.bot_fixtures import nights
from support.program import ROOT, Program
from support.runs import report, write

SPEC = json.loads((ROOT / "web/assets/openapi.json").read_text())
# A request that came through a proxy may not read without a token.
PROXIED = {"Via": "1.1 proxy"}


@pytest.fixture
def closed(serve):
    """A server that does not allow public reading."""
    return serve("--listen", "0.0.0.0:0")


@pytest.fixture
def submit(closed, bots, tmp_path):
    """Sends a report as an untrusted build does, with nothing but the token."""

    def send(level, *options, token=None, machine="bot", **checks):
        build = Program(HOME=tmp_path, PERFLEDGER_TOKEN=token or closed.token("try"))
        path = write(tmp_path / "patch.json", bots.report(99, level, machine))
        return build.run("submit", *options, closed.url, path, **checks)

    return send


def bundle(order, **labels):
    content = json.dumps(report(order)).encode()
    digest = hashlib.sha256(content).hexdigest()
    manifest = {"labels": labels, "files": [{"role": "report", "name": "report.json", "hash": digest}]}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, data in {"manifest.json": json.dumps(manifest).encode(), f"files/{digest}": content}.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def test_it_sends_no_ordinary_run_by_any_door(closed, submit, database):
    assert "scope try" in submit(1, status=1).stderr
    assert "scope try" in submit(1, "--branch", "release", status=1).stderr
    closed.post("/api/v1/uploads/patch", bundle(1), 403, "try")
    closed.post("/api/v1/uploads/patch", bundle(1, branch="try"), 400, "try")
    closed.post("/api/v1/uploads/patch", bundle(1, **{"try": ""}), 400, "try")
    for path in ("/submitRun", "/db_default/v4/nts/submitRun?try=pr-1"):
        closed.post_form(path, {"input_data": json.dumps(report())}, scope="try", status=403)
    closed.post("/api/db_default/v4/nts/runs", report(), 403, "try")
    assert database.value("SELECT (SELECT count(*) FROM run) + (SELECT count(*) FROM job)") == 0


def test_all_other_routes_refuse_it(closed, bots):
    bots.store(nights([1, 1]))
    admitted = set()
    for path, methods in SPEC["paths"].items():
        for method in methods:
            reply = closed.request(method.upper(), re.sub("{.*?}", "1", path), scope="try")
            if reply.status != 403:
                admitted.add(f"{method} {path.removeprefix('/api/v1')}")
    sending = {"post /commits/known", "post /files/missing", "post /uploads/patch"}
    assert admitted == sending | {"get /session", "delete /session"}
    for path in ("/metrics", "/api/db_default/v4/nts/machines"):
        closed.get(path, 403, scope="try")


def test_it_reads_only_a_patchs_job_and_its_comparison_with_its_base(closed, submit, bots):
    bots.store(nights([1, 1, 1]))
    nightly = json.loads(submit(1, "--json", token=closed.token()).stdout)
    patch = json.loads(submit(1, "--try", "pr-1", "--json").stdout)
    bots.drain()
    assert closed.get(patch["url"], scope="try").json["result"]["order"] == "try/pr-1"
    closed.get(nightly["url"], 403, scope="try")
    comparison = "/api/v1/runs/bot@try%2Fpr-1/comparison"
    closed.get(comparison, scope="try")
    for query in ("before=bot@1", "baseline=release"):
        closed.get(f"{comparison}?{query}", 403, scope="try")
    refusals = {closed.get(f"/api/v1/runs/{run}/comparison", 403, scope="try").text for run in ("bot@2", "x@1", 77)}
    assert len(refusals) == 1


def test_it_gets_no_less_than_an_anonymous_caller(server, bots):
    bots.store(nights([1, 1]))
    for path in ("/api/v1/runs", "/api/v1/runs/bot@2/comparison?before=bot@1"):
        server.get(path, scope="try")
        server.get(path, 403, scope="try", headers=PROXIED)


def test_a_pattern_of_machines_applies(closed, submit, perfledger):
    token = perfledger.run("token", "create", "arm", "--scope", "try", "--machine", "arm-*").stdout.strip()
    submit(1, "--try", "pr-1", "--wait", token=token, machine="arm-1")
    assert "only for the machines arm-*" in submit(1, "--try", "pr-1", token=token, status=1).stderr
    submit(1, "--try", "pr-1", "--wait")
    closed.get("/api/v1/runs/bot@try%2Fpr-1/comparison", 403, headers={"AuthToken": token})


def test_its_idempotency_keys_are_its_own(closed):
    def job(path, scope, **labels):
        return closed.post(path, bundle(1, **labels), 202, scope, headers={"Idempotency-Key": "night-1"}).json["job"]

    patch = job("/api/v1/uploads/patch", "try", **{"try": "pr-1"})
    assert job("/api/v1/uploads", "submit") != patch
    assert job("/api/v1/uploads/patch", "try", **{"try": "pr-1"}) == patch


def test_a_machine_that_it_makes_up_shadows_none_and_is_not_monitored(closed, submit, bots):
    bots.store(nights([1]))
    submit(1, "--try", "pr-1", "--wait", machine="1")
    assert closed.get("/api/db_default/v4/nts/machines/1", scope="read").json["machine"]["name"] == "bot"
    assert set(re.findall(r'machine="(.*?)"', closed.get("/metrics", scope="read").text)) == {"bot"}
