"""`compare` on real programs. The changes are large, so that a busy machine cannot hide them."""

import collections
import os
import pty
import subprocess

from support.subjects import SLOW_LINE, compile_app, needs_perf, script


@needs_perf
def test_it_gives_the_change_the_function_and_the_line(offline, tmp_path):
    old, new = compile_app(tmp_path / "old"), compile_app(tmp_path / "new", work=5)
    result = offline.json("compare", "--fail-on-regression", old, new, status=3)
    (test,) = result["tests"]
    (metric,) = test["metrics"]
    assert (test["verdict"], test["culprit"]["name"], test["culprit"]["line"]) == ("regressed", "transform", SLOW_LINE)
    assert 1 < metric["low"] <= metric["ratio"] <= metric["high"] and metric["name"] == "execution_time"
    assert abs(metric["after"] / metric["before"] - metric["ratio"]) < 1e-3
    assert (result["metrics"][0]["low"], result["before"]["file"]) == (metric["low"], str(old))

    text = offline.run("compare", "--fail-on-regression", new, old).stdout
    assert text.startswith(f"{old} improved in transform (-") and "95% INTERVAL" in text


@needs_perf
def test_its_json_has_the_keys_of_diff(offline, tmp_path):
    old, new = compile_app(tmp_path / "old"), compile_app(tmp_path / "new", work=5)
    for app in (old, new):
        offline.run("record", "--out", app.parent, "--repeat", 1, "t", "--", app)
    ours, theirs = offline.json("compare", old, new), offline.json(
        "diff", old.parent / "t.perf_data", new.parent / "t.perf_data"
    )
    assert ours.keys() == theirs.keys() and ours["tests"][0].keys() == theirs["tests"][0].keys()


@needs_perf
def test_waiting_is_a_slowdown_that_no_function_is_blamed_for(offline, tmp_path):
    app = compile_app(tmp_path)
    result = offline.json("compare", "--max-time", 20, f"{app}; sleep 0.01", f"{app}; sleep 0.3")
    assert (result["tests"][0]["verdict"], result["tests"][0]["culprit"]) == ("regressed", None)


def test_each_pair_is_in_a_random_order(offline, tmp_path):
    log = tmp_path / "log"
    offline.run("compare", "--least-change", 0.001, "--max-time", 3, f"printf a >>{log}", f"printf b >>{log}")
    text = log.read_text()
    pairs = collections.Counter(text[at : at + 2] for at in range(0, min(len(text), 80), 2))
    assert pairs.keys() == {"ab", "ba"}


def test_memory_and_equal_programs(offline, tmp_path):
    old, new = compile_app(tmp_path / "old", megabytes=100), compile_app(tmp_path / "new", megabytes=110)
    (test,) = offline.json("compare", "--metric", "mem_bytes", old, new)["tests"]
    assert (test["size"], test["speed"]) == ("regressed", None) and 1.09 < test["metrics"][0]["ratio"] < 1.11
    result = offline.json("compare", "--metric", "mem_bytes", "--fail-on-regression", old, old)
    assert (result["tests"][0]["verdict"], result["tests"][0]["inconclusive"]) == ("unchanged", False)


def test_too_little_time_is_no_all_clear(offline):
    done = offline.run("compare", "--max-time", 0.2, "--fail-on-regression", "sleep 0.1", "sleep 0.3", status=4)
    assert "is inconclusive" in done.stdout and "longer --max-time" in done.stdout


def test_without_perf_the_verdict_stands(offline, tmp_path):
    script(tmp_path / "bin/perf", "exit 1")
    offline.env["PATH"] = f"{tmp_path}/bin:{os.environ['PATH']}"
    result = offline.json("compare", "true", "sleep 0.1")
    assert result["tests"][0]["verdict"] == "regressed" and "linux-perf" in result["notes"][-1]


def test_a_command_that_fails_is_named(offline):
    assert "exit 7 exited with 7: why" in offline.fails("compare", "true", "echo why >&2; exit 7")
    assert "./absent could not be started" in offline.fails("compare", "./absent", "true")
    assert "did not end" in offline.fails("compare", "--timeout", 0.1, "sleep 600", "sleep 600")
    assert "empty" in offline.fails("compare", " ", "true", status=2)


def test_a_terminal_gets_progress(offline):
    ours, theirs = pty.openpty()
    offline.start("compare", "--max-time", 2, "sleep 0.1", "sleep 0.1", stdout=subprocess.DEVNULL, stderr=theirs).wait()
    assert b" pairs in " in os.read(ours, 1 << 16)
