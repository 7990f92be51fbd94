"""Ten times as much, on constructed recordings."""

import pathlib
import random
import tempfile
from typing import Any

from harness import Bench, library, support, time_command

COUNT = 20_000
FUNCTION_SIZE, BASE = 16, 0x1000_0000


def processes(recording: Any, count: int, folder: pathlib.Path, rng: random.Random) -> None:
    binary = library(folder / "small.so", 1000, FUNCTION_SIZE)
    for pid in range(2, count + 2):
        recording.fork(pid, 1, 4 * pid)
        recording.exec(pid, 4 * pid + 1)
        recording.map(pid, 4 * pid + 2, BASE, str(binary), binary.stat().st_size)
        recording.sample(pid, 4 * pid + 3, BASE + pid % binary.stat().st_size)


def maps(recording: Any, count: int, folder: pathlib.Path, rng: random.Random) -> None:
    binary = library(folder / "small.so", 1000, FUNCTION_SIZE)
    size = binary.stat().st_size
    for time, place in enumerate(rng.sample(range(count), count), 1):
        recording.map(1, 2 * time, BASE + (place << 20), str(binary), size)
        recording.sample(1, 2 * time + 1, BASE + (place << 20) + time % size)


def symbols(recording: Any, count: int, folder: pathlib.Path, rng: random.Random) -> None:
    binary = library(folder / f"large{count}.so", count, FUNCTION_SIZE)
    size = binary.stat().st_size
    recording.map(1, 1, BASE, str(binary), size)
    for offset in range(0, size, FUNCTION_SIZE):
        recording.sample(1, 2, BASE + offset)


def measure(bench: Bench) -> None:
    writer = support("recording")
    with tempfile.TemporaryDirectory(dir=bench.workloads) as name:
        folder = pathlib.Path(name)
        for fill in (processes, maps, symbols):
            times = []
            for count in (COUNT, 10 * COUNT):
                recording = writer.Recording()
                fill(recording, count, folder, random.Random(bench.seed))
                times.append(time_command([bench.program, "profile", recording.write(folder / "perf.data")]))
            bench.figure(
                f"profile, {10 * COUNT:,} {fill.__name__} against {COUNT:,}", times[1] / times[0], "×", most=12
            )
