"""submit, uploads and the hooks."""

import concurrent.futures
import hashlib
import io
import json
import tarfile

import pytest

from support.db_fixtures import wait_until
from support.program import FIXTURES, SHARED, Program, needs_shared
from support.recording import APP, SYSROOT, costing, totals
from support.runs import NIGHTS, copy_night, profile_of, report, tar_of


@pytest.fixture
def bot(server, tmp_path):
    """With no database to reach."""
    return Program(PERFLEDGER_TOKEN=server.token(), PERFLEDGER_DB="host=/nowhere", TMPDIR=tmp_path)


def ended(server, reply):
    return wait_until(
        lambda: (job := server.get(reply.json["url"]).json)["state"] in ("done", "failed") and job, "the job"
    )


def bundle(files, **contents):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in {
            "manifest.json": json.dumps({"files": files}).encode(),
            **{f"files/{name}": body for name, body in contents.items()},
        }.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def test_submit_waits_and_judges(server, bot):
    words = ["submit", "--machine", "bot", "--fail-on-regression", server.url]
    bot.run(*words, "--order", 1, NIGHTS[1], status=4)
    assert "regressed in transform" in bot.run(*words, "--order", 2, NIGHTS[2], status=3).stdout
    assert "Duplicate" in bot.fails(*words, "--order", 2, NIGHTS[2])
    bot.env["PERFLEDGER_TOKEN"] = "wrong"
    assert "token" in bot.fails(*words, "--order", 3, NIGHTS[2])


def test_a_binary_is_sent_once_even_without_a_build_id_in_the_recording(server, bot, tmp_path):
    for night, sent in [(1, "sent 2 of 2"), (2, "sent 1 of 2")]:
        folder = costing(tmp_path / str(night) / "regress.data", emit=night).parent
        assert (
            sent
            in bot.run(
                "submit", "--wait", "--machine", "bot", "--order", night, "--symfs", SYSROOT, server.url, folder
            ).stderr
        )
    assert totals(profile_of(server.program, "bot@2")) == {"emit": 2}


def test_fifty_bots_at_once(server, bot, database, tmp_path):
    def submit(number):
        folder = costing(tmp_path / str(number) / "regress.data", emit=number + 1, parse=7).parent
        bot.run(
            "submit",
            "--wait",
            "--machine",
            f"bot{number % 25}",
            "--order",
            number // 25,
            "--symfs",
            SYSROOT,
            server.url,
            folder,
            timeout=300,
        )

    with concurrent.futures.ThreadPoolExecutor(50) as pool:
        list(pool.map(submit, range(50)))
    assert database.value("SELECT sum(samples) FROM symbol_totals WHERE symbol = 'emit'") == 50 * 51 / 2
    assert database.value("SELECT max(attempts) FROM job") == 1 and "deadlock" not in server.log


def test_symbols_are_uploaded_later(server, bot, tmp_path):
    bot.run(
        "submit", "--wait", "--machine", "bot", "--order", 1, server.url, copy_night(tmp_path / "bare", binaries=False)
    )
    bot.run("add-symbols", "--server", server.url, NIGHTS[1] / APP[1:])
    assert wait_until(lambda: totals(profile_of(server.program, "bot@1")).get("parse"), "the repair") == 1200


def test_a_repeated_upload_is_one_job_and_a_false_one_is_refused(server):
    content = json.dumps(report()).encode()
    digest = hashlib.sha256(content).hexdigest()
    files = [{"role": "report", "name": "report.json", "hash": digest}]
    assert "hash" in server.post("/api/v1/uploads", bundle(files, **{digest: b"other"}), 400).json["error"]
    assert "submit again" in server.post("/api/v1/uploads", bundle(files), 409).json["error"]
    escaping = [{"role": "recording", "name": "../a.data", "test": "a", "hash": digest}]
    assert "name" in server.post("/api/v1/uploads", bundle(escaping, **{digest: content}), 400).json["error"]
    first = server.post("/api/v1/uploads", bundle(files, **{digest: content}), 202, headers={"Idempotency-Key": "k"})
    assert ended(server, first)["state"] == "done"
    assert (
        server.post("/api/v1/uploads", bundle(files), 202, headers={"Idempotency-Key": "k"}).json["job"]
        == first.json["job"]
    )


def test_a_hook_pulls_only_from_allowed_places(serve, site):
    site.pages["/ok/night.tar.gz"] = site.pages["/private.tar.gz"] = tar_of(NIGHTS[1])
    site.pages["/ok/moved.tar.gz"] = lambda handler: handler.reply(302, Location="/private.tar.gz")

    def hook(server, path, status, order="1"):
        return server.post("/hooks/run", {"url": site.url + path, "machine": "bot", "order": order}, status)

    hook(serve("--workers", 0), "/ok/night.tar.gz", 403)
    server = serve("--allow-source", f"{site.url}/ok/")
    for path in ("/private.tar.gz", "/ok/../private.tar.gz", "/ok/%2e%2e/private.tar.gz"):
        assert "url" in hook(server, path, 403).json["error"]
    assert ended(server, hook(server, "/ok/moved.tar.gz", 202, "2"))["state"] == "failed"
    assert ended(server, hook(server, "/ok/night.tar.gz", 202))["result"]["profiles"] == 1
    assert "/private.tar.gz" not in site.requests
    assert "order" in server.post("/hooks/run", {"url": f"{site.url}/ok/a", "machine": "bot"}, 400).json["error"]


@pytest.mark.parametrize("name", ["buildbot-1.json", "buildbot-2.json"])
def test_a_finished_build_makes_one_run(serve, site, name):
    site.pages["/results.tar.gz"] = tar_of(NIGHTS[1])
    event = json.loads((FIXTURES / "hooks" / name).read_text().replace("https://ci.example.org", site.url))
    server = serve("--allow-source", site.url)
    assert "ignored" in server.post("/hooks/buildbot", {**event, "complete": False}).json
    first, again = (server.post("/hooks/buildbot", event, 202) for _ in range(2))
    assert first.json == again.json and ended(server, first)["state"] == "done"
    assert [(run["machine"], run["order"], run["profiles"]) for run in server.program.json("runs")] == [
        ("perf-armv7", "4711", 1)
    ]


@needs_shared
def test_real_buildbot_events_are_understood(server):
    """No source is allowed, so that nothing is fetched."""
    for path in sorted((SHARED / "interop/buildbot").glob("*/*.request")):
        reply = server.post("/hooks/buildbot", path.read_bytes().split(b"\r\n\r\n", 1)[1], None)
        refusable = (403,) if "steps-success" in path.name else (200, 403)
        assert reply.status in ((200,) if "started" in path.name else refusable), path
