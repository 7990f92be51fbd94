"""examples/buildbot/master.cfg, under a real master and worker."""

import contextlib
import functools
import http.server
import os
import socket
import subprocess
import threading

import pytest

from support.db_fixtures import wait_until
from support.peers import output, tool
from support.program import BUILD, EXAMPLES
from support.runs import write

CONFIG = EXAMPLES / "buildbot/master.cfg"
SECRETS = dict.fromkeys(["WORKER_PASSWORD", "TRY_PASSWORD", "PERFLEDGER_TOKEN", "PERFLEDGER_TRY_TOKEN"], "secret")
BENCHMARK = """#!/bin/sh
mkdir -p "$2"
for digit in 1 2 3 4 5; do echo "a.execution_time $(cat seconds).00$digit"; done >"$2/results.txt"
"""
# A master that knows nothing of patch runs sends its try jobs to the nightly builders.
TRY_ON_NIGHTLY_BUILDERS = '\nBuildmasterConfig["schedulers"][-1].builderNames.append("perf-armv7")\n'
# Debian 13's Buildbot imports this class for every log, but its package leaves out the module.
MISSING_MODULE = """
import sys, types
sys.modules["buildbot.test.fake.reactor"] = types.SimpleNamespace(NonThreadPool=type("NonThreadPool", (), {}))
"""


def test_buildbot_accepts_it(tmp_path):
    write(tmp_path / "master.cfg", CONFIG.read_bytes())
    assert "good" in output(tool("buildbot"), "checkconfig", tmp_path, env={**os.environ, **SECRETS})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def checkout(tmp_path):
    """The benchmark takes one second on main, and two on the branch release."""
    folder = tmp_path / "repository"
    write(folder / "record-benchmarks", BENCHMARK.encode()).chmod(0o755)
    git = functools.partial(
        output, tool("git"), "-c", "user.name=test", "-c", "user.email=test@example.org", cwd=folder
    )
    git("init")
    for branch, seconds in [("main", b"1\n"), ("release", b"2\n")]:
        git("checkout", "-b", branch)
        write(folder / "seconds", seconds)
        git("add", ".")
        git("commit", "-m", f"Start {branch}")
    git("checkout", "main")
    return folder


@contextlib.contextmanager
def running(program, folder, env):
    process = subprocess.Popen([program, "start", "--nodaemon", folder], env=env, stdout=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture
def try_port(serve, checkout, tmp_path):
    """Starts the example with one of its workers, all on loopback."""
    buildbot, buildbot_worker = tool("buildbot"), tool("buildbot-worker")
    master, worker, worker_port, port = tmp_path / "master", tmp_path / "worker", free_port(), free_port()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=master / "artifacts")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        artifacts = f"http://127.0.0.1:{site.server_port}/"
        server = serve("--allow-source", artifacts)
        config = CONFIG.read_text() + TRY_ON_NIGHTLY_BUILDERS + MISSING_MODULE
        for example, here in {
            "http://127.0.0.1:8000": server.url,
            "https://git.example.org/benchmarks.git": str(checkout),
            "https://ci.example.org/artifacts/": artifacts,
            "tcp:9989": f"tcp:{worker_port}:interface=127.0.0.1",
            "tcp:8031": f"tcp:{port}:interface=127.0.0.1",
        }.items():
            assert example in config
            config = config.replace(example, here)
        env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
        tokens = {"PERFLEDGER_TOKEN": server.token(), "PERFLEDGER_TRY_TOKEN": server.token("try")}
        output(buildbot, "create-master", master)
        write(master / "master.cfg", config.encode())
        output(buildbot_worker, "create-worker", "--maxdelay=1", worker, f"127.0.0.1:{worker_port}", "armv7", "secret")
        with running(buildbot, master, {**env, **SECRETS, **tokens}), running(buildbot_worker, worker, env):
            yield port
        site.shutdown()


def test_branch_builds_and_try_builds(try_port, checkout, perfledger, database):
    def try_patch(builder, seconds, *options):
        write(checkout / "seconds", seconds)
        words = ["--connect=pb", f"--master=127.0.0.1:{try_port}", "--username=developer", "--passwd=secret"]
        words += ["--vc=git", "--branch=main", f"--builder={builder}", "--wait", *options]
        return subprocess.run(
            [tool("buildbot"), "try", *words], cwd=checkout, capture_output=True, timeout=120
        ).returncode

    def history():
        return database.query("SELECT machine, branch, revision FROM runs ORDER BY branch NULLS FIRST")

    main, release = output("git", "rev-parse", "main", "release", cwd=checkout).split()
    nights = [
        {"machine": "perf-armv7", "branch": None, "revision": main},
        {"machine": "perf-armv7", "branch": "release", "revision": release},
    ]
    wait_until(lambda: len(history()) == 2, "the nightly builds", 120)

    assert try_patch("try-armv7", b"3\n", "--property=perfledger_try=mine") != 0
    assert try_patch("try-armv7", b"1\n", "--property=perfledger_try=mine") == 0
    assert try_patch("perf-armv7", b"3\n") == 0
    wait_until(lambda: database.value("SELECT count(*) FROM patch_runs") == 3, "the hook's patch run")
    patches = database.query("SELECT * FROM patch_runs ORDER BY id")
    assert [(patch["label"].split("-")[0], patch["replaced"]) for patch in patches] == [
        ("mine", True),
        ("mine", False),
        ("buildset", False),
    ]
    comparisons = [perfledger.json("diff", patch["id"]) for patch in patches]
    assert [(each["before"]["order"], each["gate"]["result"]) for each in comparisons] == [
        (main, "failed"),
        (main, "passed"),
        (main, "failed"),
    ]
    assert history() == nights
