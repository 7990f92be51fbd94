"""`record` makes a folder that is a whole run."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from support.db_fixtures import wait_until
from support.live import main_names
from support.peers import output
from support.program import BUILD
from support.runs import ingest, profile_of
from support.subjects import compile_app, heed_interrupts, is_running, needs_perf, put_first_on_path, script, write

REFUSAL = "echo 'Consider adjusting /proc/sys/kernel/perf_event_paranoid setting to open' >&2; exit 255"


def record(program, folder, test, *command, options=(), **more):
    return program.run("record", "--out", folder, "--repeat", 2, *options, test, "--", *command, **more)


def report_of(folder):
    return json.loads((folder / "record-results.json").read_text())


def entries(folder):
    return {test["name"]: test for test in report_of(folder)["tests"]}


@needs_perf
@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",), ("-static",)], ids=str)
def test_the_folder_can_be_moved_and_sent_elsewhere(perfledger, server, tmp_path, flags):
    app = compile_app(tmp_path / "build", *flags, megabytes=100)
    size = int(re.search(r"\.text +(\d+)", output("size", "-A", app))[1])
    done = record(perfledger, tmp_path / "night", "group/demo", app, options=("--machine", "bot", "--order", "7"))
    assert re.match(r"group/demo: .* at best in 2 runs, 10\d\.\d MB; \d+ samples of \S+u$", done.stdout)
    shutil.rmtree(app.parent)
    moved = (tmp_path / "night").rename(tmp_path / "elsewhere")
    perfledger.env["PERFLEDGER_TOKEN"] = server.token()
    assert "ignored" not in perfledger.run("submit", "--wait", server.url, moved).stderr

    (test,) = perfledger.json("show", "bot@7")["tests"]
    metrics = test["metrics"]
    assert (test["name"], metrics["code_size"], metrics["execution_status"]) == ("group/demo", [size], [0])
    assert [len(metrics[name]) for name in ("execution_time", "user_time", "mem_bytes", "hash")] == [2, 2, 2, 1]
    assert all(100 << 20 < peak < 104 << 20 for peak in metrics["mem_bytes"])
    assert all(user <= wall + 0.01 for user, wall in zip(metrics["user_time"], metrics["execution_time"]))
    assert {"transform", "parse"} <= main_names(test["profile"])
    assert "app.c:9" in perfledger.run("annotate", "--by", "line", "--symbol", "transform", "bot@7").stdout


@needs_perf
def test_a_second_night_names_the_function(perfledger, tmp_path):
    for order, work in ((1, 1), (2, 6)):
        record(perfledger, tmp_path / str(order), "demo", compile_app(tmp_path / "build", work=work))
        ingest(perfledger, tmp_path / str(order), order)
    (test,) = perfledger.json("diff", "bot@2")["tests"]
    assert (test["speed"], test["culprit"]["name"], test["same_binary"]) == ("regressed", "transform", False)


@needs_perf
@pytest.mark.parametrize("flags, method", [(("-O0",), "frame pointers"), (("-fomit-frame-pointer",), "DWARF")])
def test_stacks_come_from_what_works(perfledger, tmp_path, flags, method):
    app = compile_app(tmp_path, *flags, work=10)
    assert f"stacks from {method}" in record(perfledger, tmp_path / "night", "t", app, options=["--stacks"]).stdout
    app.unlink()
    ingest(perfledger, tmp_path / "night")
    assert "main;stage;transform " in perfledger.run("export", "--format", "folded", "--test", "t", "bot@1").stdout


@needs_perf
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="elsewhere, a register has a leaf's caller")
def test_one_skipped_caller_counts_in_deep_stacks_too(offline, tmp_path):
    source = """__attribute__((noipa)) long leaf(long n) { while (n--) __asm__ volatile(""); return n; }
        __attribute__((noipa)) long deep(long n) { volatile long r = n ? deep(n - 1) : leaf(2000000); return r; }
        int main(void) { for (int i = 0; i < 100; i++) deep(i % 2 ? 20 : 40); }"""
    flags = ("-O2", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer")
    output("cc", *flags, "-xc", "-", "-o", tmp_path / "app", input=source)
    assert (
        "stacks from DWARF" in record(offline, tmp_path / "night", "t", tmp_path / "app", options=["--stacks"]).stdout
    )


def test_failures_are_failed_tests_and_the_night_goes_on(perfledger, tmp_path):
    night, flag = tmp_path / "night", tmp_path / "flag"
    cases = {
        "exits": (["sh", "-c", "echo no input >&2; exit 3"], "exited with 3: no input"),
        "crashes": (["sh", "-c", "kill -SEGV $$"], "signal 11"),
        "absent": (["./unbuilt"], "could not be started: ./unbuilt: No such file"),
        "second": (["mkdir", flag], "exited with 1"),
    }
    for name, (command, said) in cases.items():
        done = record(perfledger, night, name, *command)
        assert said in done.stderr and done.stdout == f"{name}: failed\n"
    ingest(perfledger, night)
    stored = {test["name"]: test["metrics"] for test in perfledger.json("show", "bot@1")["tests"]}
    assert stored == {name: {"execution_status": [1]} for name in cases}


@pytest.mark.parametrize("number", [None, signal.SIGINT, signal.SIGTERM])
def test_a_timeout_or_a_signal_ends_all_that_the_program_started(offline, tmp_path, number):
    offline.env["TMPDIR"] = str(tmp_path / "tmp")
    pid_file = tmp_path / "pid"
    command = ["sh", "-c", f"trap '' TERM; sleep 600 & echo $! >{pid_file}; wait"]
    options = () if number else ("--timeout", 1)
    process = offline.start(
        "record",
        "--out",
        tmp_path / "night",
        *options,
        "t",
        "--",
        *command,
        stderr=subprocess.PIPE,
        preexec_fn=heed_interrupts,
    )
    pid = int(wait_until(lambda: pid_file.exists() and pid_file.read_text(), "the program to start"))
    if number:
        process.send_signal(number)
    said = process.communicate(timeout=60)[1]
    wait_until(lambda: not is_running(pid), "its child to end")
    assert process.returncode == -(number or 0) and not any((tmp_path / "tmp").iterdir())
    assert not any((tmp_path / "night").iterdir()) if number else b"did not end within 1 s" in said


@pytest.mark.parametrize(
    "perf, paranoid, advice",
    [
        (None, 2, "linux-perf"),
        ("echo 'WARNING: perf not found for kernel 6.8'; exit 2", 2, "not found for kernel 6.8. Install it"),
        (f'[ "$2" = -h ] && echo --event && exit 129; {REFUSAL}', 4, "is 4, which forbids perf: run `sudo sysctl"),
        (f'[ "$2" = -h ] && echo --event && exit 129; {REFUSAL}', 2, "capability PERFMON"),
    ],
)
def test_without_a_perf_that_works_the_times_stand(offline, tmp_path, perf, paranoid, advice):
    app = compile_app(tmp_path)
    write(tmp_path / "proc/sys/kernel/perf_event_paranoid", f"{paranoid}\n")
    if perf:
        script(tmp_path / "bin/perf", perf)
    offline.env.update(PATH=str(tmp_path / "bin"), PROC_PATH=str(tmp_path / "proc"))
    assert advice in record(offline, tmp_path / "night", "t", app).stderr
    assert os.listdir(tmp_path / "night") == ["record-results.json"]
    test = entries(tmp_path / "night")["t"]
    assert (len(test["execution_time"]), test["execution_status"], len(test["hash"])) == (2, 0, 16)


@needs_perf
@pytest.mark.parametrize(
    "pmus, events",
    [
        ({}, None),
        ({"cpu/events/cpu-cycles": "x"}, "cycles:u"),
        ({"armv7_cortex_a15/cpus": "0-3", "armv7_cortex_a15/events/cpu_cycles": "x"}, "cycles:u"),
        (
            {f"armv8_cortex_{core}/{file}": "0" for core in ("a53", "a72") for file in ("cpus", "events/cpu_cycles")}
            | {"arm_dsu_0/cpumask": "0", "arm_dsu_0/events/cpu_cycles": "x"},
            "armv8_cortex_a53/cpu_cycles/u,armv8_cortex_a72/cpu_cycles/u",
        ),
        (
            {f"cpu_{core}/{file}": "0" for core in ("atom", "core") for file in ("cpus", "events/cpu-cycles")},
            "cpu_atom/cpu-cycles/u,cpu_core/cpu-cycles/u",
        ),
    ],
)
def test_each_kind_of_core_is_tried_before_the_clock(offline, tmp_path, pmus, events):
    """This perf has an old kernel, and counters that never interrupt."""
    log, sysfs = tmp_path / "log", tmp_path / "sys"
    for name, text in pmus.items():
        write(sysfs / "bus/event_source/devices" / name, text)
    perf = f"""unset SYSFS_PATH; echo "$@" >>{log}
        case "$*" in *--buildid-mmap*) exit 255 ;; *cycles*) shift 3; exec $REAL record -e dummy:u "$@" ;; esac
        exec $REAL "$@" """
    put_first_on_path(offline, tmp_path / "bin/perf", perf)
    offline.env["SYSFS_PATH"] = str(sysfs)
    assert "samples of cpu-clock:u" in record(offline, tmp_path / "night", "t", compile_app(tmp_path)).stdout
    assert list(dict.fromkeys(re.findall(r"record -e (\S+)", log.read_text()))) == [
        *filter(None, [events]),
        "cpu-clock:u",
    ]
    assert all(binary["build_id"] for binary in offline.json("profile", tmp_path / "night/t.perf_data")["binaries"])


@needs_perf
def test_a_longer_program_is_sampled_less_often(offline, tmp_path):
    log = tmp_path / "log"
    put_first_on_path(offline, tmp_path / "bin/perf", f'echo "$@" >{log}; exec $REAL "$@"')
    rates = []
    for work in (1, 150):
        offline.run("record", "--out", tmp_path / "night", "--repeat", 1, "t", "--", compile_app(tmp_path, work=work))
        rates.append(int(re.search(r"-F (\d+)", log.read_text())[1]))
    assert 10000 >= rates[0] > rates[1] > 500


def test_the_machine_is_described(offline, tmp_path):
    core = "processor\t: {}\nBogoMIPS\t: 48.00\nCPU implementer\t: 0x41\nCPU part\t: {}\n\n"
    write(tmp_path / "proc/cpuinfo", "".join(core.format(*each) for each in enumerate(["0xd03", "0xd03", "0xd08"])))
    for number, governor in enumerate(["schedutil", "schedutil", "performance"]):
        write(tmp_path / f"sys/devices/system/cpu/cpu{number}/cpufreq/scaling_governor", governor + "\n")
    record(offline, tmp_path / "here", "t", "false")
    offline.env.update(PROC_PATH=str(tmp_path / "proc"), SYSFS_PATH=str(tmp_path / "sys"))
    record(offline, tmp_path / "night", "t", "false")
    assert report_of(tmp_path / "night")["machine"] == {
        "processor": "CPU implementer 0x41, CPU part 0xd03, CPU part 0xd08",
        "hardware": os.uname().machine,
        "cores": str(os.cpu_count()),
        "kernel": os.uname().release,
        "governor": "schedutil, performance",
    }
    assert "a folder of its own" in record(offline, tmp_path / "here", "u", "false", status=1).stderr


@needs_perf
def test_the_hash_follows_all_code_that_runs_or_is_left_out(offline, tmp_path):
    def hash_of(*command):
        record(offline, tmp_path / "night", "t", *command, cwd=tmp_path)
        return entries(tmp_path / "night")["t"].get("hash")

    def build_library(result):
        output("cc", "-shared", "-xc", "-", "-o", tmp_path / "libx.so", input=f"int x(void) {{ return {result}; }}")

    build_library(1)
    flags = (f"-Wl,--no-as-needed,-rpath,{tmp_path}", "-L.", "-lx")
    data = write(tmp_path / "input", "1")
    first = hash_of(compile_app(tmp_path, *flags), "input")
    assert first and hash_of(compile_app(tmp_path, *flags, "-gdwarf-4", comment="new"), "input") == first
    hashes = [first]
    for change in (lambda: build_library(2), lambda: write(data, "2"), lambda: compile_app(tmp_path, *flags, work=2)):
        change()
        hashes.append(hash_of("./app", "input"))
    assert len({*hashes, hash_of("./app", "input", "--fast")}) == 5
    shutil.copy(tmp_path / "app", tmp_path / "node-bench")
    assert hash_of("./node-bench") and hash_of("sh", "-c", "cp app gone; ./gone; rm gone") is None

    wrapped = hash_of("sh", "-c", "./app; true")
    size = entries(tmp_path / "night")["t"]["code_size"]
    compile_app(tmp_path, table=4)
    assert hash_of("sh", "-c", "./app; true") not in (wrapped, None)
    assert entries(tmp_path / "night")["t"]["code_size"] == size + 4096
    assert hash_of("/usr/bin/python3", "-c", "sum(range(3000000))") is None


@needs_perf
def test_two_programs_at_one_path_never_share_symbols(perfledger, tmp_path):
    night = tmp_path / "night"
    for flags, name in (((), "a"), (("-Dtransform=other",), "b")):
        record(perfledger, night, name, compile_app(tmp_path / "known", *flags))
        done = record(perfledger, night, "bare-" + name, compile_app(tmp_path / "bare", "-Wl,--build-id=none", *flags))
    assert "has its times, but no profile" in done.stderr and "--build-id" in done.stderr
    ingest(perfledger, night)
    for name, function in (("a", "transform"), ("b", "other"), ("bare-a", "transform")):
        assert function in main_names(profile_of(perfledger, "bot@1", name))
    assert not (night / "bare-b.perf_data").exists()


@needs_perf
def test_tests_are_added_at_once_under_any_name_and_replaced(perfledger, tmp_path):
    night, app = tmp_path / "night", compile_app(tmp_path)
    names = ["BM", "BM/8", "a b; $(c)", "Größe", "x.test-1", "x/Output/y.test", "log", "inputs/big_old", "a.perf"]
    started = [perfledger.start("record", "--out", night, "--repeat", 1, name, "--", app) for name in names]
    assert [process.wait() for process in started] == [0] * len(names)
    assert "replaces" in record(perfledger, night, "BM", "false").stdout
    ingest(perfledger, night)
    stored = {test["name"]: bool(test["profile"]) for test in perfledger.json("show", "bot@1")["tests"]}
    assert stored == {name: name != "BM" for name in names}


@needs_perf
def test_perf_is_tried_once_for_a_folder_and_again_if_it_changes(offline, tmp_path):
    log, app, old = tmp_path / "log", compile_app(tmp_path), tmp_path / "old"
    perf = f'echo "$@" >>{log}; case "$*" in *--buildid-mmap*) [ ! -e {old} ] || exit 255 ;; esac; exec $REAL "$@"'
    put_first_on_path(offline, tmp_path / "bin/perf", perf)
    record(offline, tmp_path / "night", "first", app)
    log.unlink()
    assert "samples of" in record(offline, tmp_path / "night", "second", app).stdout
    assert len(log.read_text().splitlines()) == 1
    old.touch()
    assert "samples of" in record(offline, tmp_path / "night", "third", app).stdout


@needs_perf
def test_a_stripped_program_gets_advice_that_record_can_follow(offline, tmp_path):
    said = record(offline, tmp_path / "night", "t", compile_app(tmp_path, "-s", work=10)).stderr
    assert "do not strip the binary" in said and "--symfs" not in said


def test_wrong_usage_runs_nothing(offline, tmp_path):
    night, command = tmp_path / "night", ["touch", tmp_path / "ran"]
    for name in ("../up", "/absolute", "a//b", "", ".hidden", "x" * 300, "caf\udce9"):
        assert "name" in offline.fails("record", "--out", night, name, "--", *command, status=2, errors="replace")
    assert "--out" in offline.fails("record", "t", "--", *command, status=2)
    assert "then --" in offline.fails("record", "--out", night, "--", *command, status=2)
    record(offline, night, "t", "false", options=("--order", "1"))
    assert "the order 1" in record(offline, night, "u", *command, options=("--order", "2"), status=1).stderr
    assert not (tmp_path / "ran").exists()


def test_peak_memory_is_the_programs_own_or_left_out(offline, tmp_path):
    """Ours grows with the folder's report, and is far larger under a sanitizer."""
    night, app = tmp_path / "night", compile_app(tmp_path, megabytes=1)
    record(offline, night, "t", app)
    report = report_of(night)
    report["tests"] += [{**report["tests"][0], "name": f"t{number}"} for number in range(5000)]
    write(night / "record-results.json", json.dumps(report))
    record(offline, night, "t", app)
    peaks = entries(night)["t"].get("mem_bytes", [])
    assert all(1 << 20 < peak < 3 << 20 for peak in peaks) and (peaks or "sanitized" in str(BUILD))


def test_nothing_outlives_its_run(offline, tmp_path):
    record(offline, tmp_path / "night", "t", "sh", "-c", f"sleep 600 & echo $! >>{tmp_path}/pids")
    pids = (tmp_path / "pids").read_text().split()
    wait_until(lambda: not any(map(is_running, pids)), "the children to end")
    assert len(pids) >= 3
