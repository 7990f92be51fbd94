"""Constructed recordings, held against a plain model of the attribution rules."""

import collections
import os
import random
import shutil

import pytest

from support.recording import APP, KERNEL, PAGES, SYSROOT, Recording, assert_conserved, costing, functions, totals

NAMES = ["parse", "transform", "emit", "checksum"]
KERNEL_TEXT = 0xFFFF800008000000


def profile(program, path, *options):
    return program.json("profile", "--threshold", 0, "--symfs", SYSROOT, *options, path)


def random_history(seed, order):
    """Processes that map, fork and exec at three addresses, with their records in any order."""
    rng, recording = random.Random(seed), Recording(order)
    spaces, expected = collections.defaultdict(dict), collections.Counter()
    for time in range(1, 1500):
        pid, start, choice = rng.randrange(1, 6), PAGES * rng.randrange(1, 4), rng.random()
        if choice < 0.06:
            spaces[pid][start] = rng.choice([APP, APP, "/gone"])
            recording.map(pid, time, start, spaces[pid][start])
        elif choice < 0.09:
            recording.map(pid, time, start, "/data", protection=3)
        elif choice < 0.10:
            spaces[pid] = {}
            recording.exec(pid, time)
        elif choice < 0.12:
            spaces[pid % 5 + 1] = dict(spaces[pid])
            recording.fork(pid % 5 + 1, pid, time)
        else:
            name, period = rng.choice(NAMES), rng.randrange(1, 2**40)
            address, size = functions()[name]
            recording.sample(pid, time, start + address + rng.randrange(size), period)
            expected[{APP: name, "/gone": "binary-missing", None: "no-mapping"}[spaces[pid].get(start)]] += period
    rng.shuffle(recording.records)
    return recording, expected


@pytest.mark.parametrize("seed", range(12))
def test_each_sample_goes_to_the_map_of_its_process_and_moment(offline, tmp_path, seed):
    recording, expected = random_history(seed, "<>"[seed % 2])
    (tmp_path / "perf.data").write_bytes(recording.as_pipe() if seed % 3 == 0 else recording.as_file())
    found = profile(offline, tmp_path / "perf.data")
    assert totals(found, "period") == expected
    assert_conserved(found)


def test_very_many_addresses_are_summed_exactly(offline, tmp_path):
    recording = Recording()
    for pid in range(1, 20001):
        recording.map(pid, 1, PAGES)
        for name in NAMES:
            recording.sample(pid, 2, PAGES + functions()[name][0])
    assert totals(profile(offline, recording.write(tmp_path / "perf.data"))) == dict.fromkeys(NAMES, 20000)


@pytest.mark.parametrize("torn", [0, 5])
def test_blocks_that_threads_read_ahead_join_up(offline, tmp_path, torn):
    """Long records straddle the blocks, and hardware traces skip parts of one, or several."""
    chance, recording, wanted = random.Random(1), Recording(), collections.Counter()
    recording.map(1, 1, PAGES)
    for _ in range(60):
        trace = chance.choice([0, 8, 100_000, 500_000])
        recording.add(71, 0, recording.pack("QQQIIII", trace, 0, 0, 0, 0, 0, 0))
        recording.records.append(bytes(trace))
        for _ in range(chance.choice([1, 10, 5000])):
            name = chance.choice(NAMES)
            recording.sample(1, 2, PAGES + functions()[name][0], rest=bytes(65000 * (chance.random() < 0.002)))
            wanted[name] += 1
    path = recording.write(tmp_path / "perf.data")
    os.truncate(path, path.stat().st_size - torn)
    wanted[name] -= bool(torn)
    found = profile(offline, path)
    assert (totals(found), found["incomplete"]) == (wanted, bool(torn))


def test_a_sample_past_four_gigabytes_is_read(offline, tmp_path):
    recording, hole = Recording(), 5 * 2**30
    recording.map(1, 1, PAGES)
    recording.add(71, 0, recording.pack("QQQIIII", hole, 0, 0, 0, 0, 0, 0))
    recording.sample(1, 2, PAGES + functions()["emit"][0])
    with open(tmp_path / "perf.data", "wb") as out:
        out.write(recording.header(sum(map(len, recording.records)) + hole) + b"".join(recording.records[:2]))
        out.seek(hole, os.SEEK_CUR)
        out.write(recording.records[2])
    assert totals(profile(offline, tmp_path / "perf.data")) == {"emit": 1}


def test_a_gap_has_no_symbol(offline, tmp_path):
    recording = Recording()
    recording.map(1, 1, PAGES)
    recording.sample(1, 2, PAGES + 64)
    assert totals(profile(offline, recording.write(tmp_path / "perf.data"))) == {"no-symbol": 1}


def test_a_recorded_path_that_names_a_fifo_is_not_opened(offline, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    recording = Recording()
    recording.map(1, 1, PAGES, str(tmp_path / "fifo"))
    recording.sample(1, 2, PAGES + 64)
    assert totals(offline.json("profile", recording.write(tmp_path / "perf.data"), timeout=30)) == {
        "binary-unreadable": 1
    }


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\r\n"), ("\n", "\n\n")])
def test_symbol_lists_as_editors_save_them(offline, tmp_path, start, line_end):
    recording, slide = Recording(), 0x200000
    text = KERNEL_TEXT + slide
    recording.map(2**32 - 1, 0, text, "[kernel.kallsyms]_text", offset=text, mode=KERNEL)
    recording.map(7, 1, PAGES, "//anon")
    recording.sample(7, 2, text + 0x110, mode=KERNEL)
    recording.sample(7, 2, PAGES + 4)
    lines = [f"{KERNEL_TEXT:x} T _text", f"{KERNEL_TEXT + 0x100:X} T schedule", f"{KERNEL_TEXT + 0x200:x} T _etext"]
    (tmp_path / "kallsyms").write_text(start + line_end.join(lines))
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp" / "perf-7.map").write_text(f"{start}{PAGES:x} 10 jitted code{line_end}")
    found = offline.json(
        "profile", "--symfs", tmp_path, "--kallsyms", tmp_path / "kallsyms", recording.write(tmp_path / "perf.data")
    )
    assert totals(found) == {"schedule": 1, "jitted code": 1}


def test_a_name_cannot_steer_the_terminal(offline, tmp_path):
    recording = Recording()
    recording.map(1, 1, PAGES, "/\x1b[2Japp")
    recording.sample(1, 2, PAGES)
    done = offline.run("profile", recording.write(tmp_path / "perf.data"))
    assert "[2Japp" in done.stdout and "\x1b" not in done.stdout + done.stderr


def test_a_function_that_is_absent_cost_at_most_the_threshold(offline, tmp_path):
    before = costing(tmp_path / "before.data", parse=3000, emit=3000, checksum=3000, transform=5)
    after = costing(tmp_path / "after.data", parse=3000, emit=3000, checksum=3000, transform=1500)
    first = offline.json("diff", "--symfs", SYSROOT, before, after)["tests"][0]["events"][0]["symbols"][0]
    assert (first["name"], first["verdict"], first["before"], first["at_most"]) == (
        "transform",
        "regressed",
        None,
        9005,
    )


def test_a_moved_tree_is_found_without_build_ids(offline, tmp_path):
    shutil.copy(SYSROOT / APP[1:], tmp_path)
    assert totals(offline.json("profile", "--symfs", tmp_path, costing(tmp_path / "app.perf_data", emit=3))) == {
        "emit": 3
    }
