"""A made-up project of any shape: its commits, its programs, and its bots' nights with steps planted in them."""

import dataclasses
import datetime
import hashlib
import json
import pathlib
import random
import re
from typing import Any

from harness import Bench, run, support
from repositories import first_parents, repository

SPARE_NIGHTS = 12  # After the history, for the calls that send a run.
SLOWDOWN = 1.4  # Of the followed test, from the history's last night on.


@dataclasses.dataclass(frozen=True)
class Shape:
    """The defaults are the smallest size."""

    tests: int = 200  # In a run. There are at least as many as profiles.
    profiles: int = 20  # In a run, from the history's last two nights on. Before those, only one test has one.
    functions: int = 50  # In a profile. There are as many stacks, and as many loops in the hottest function.
    nights: int = 12
    machines: int = 1
    commits: int = 2000
    entries: int = 2  # Of each kind that people make: mutes, tokens, alerts, baselines, suites and failed jobs.


def program_source(functions: int, slower: bool) -> str:
    loop = "\tfor (int i = 0; i < {}; i++)\n\t\tsink = mix(sink){};\n"
    loops = [loop.format(5_000_000 // functions, " / 7 + 1" * (slower and n % 10 < 5)) for n in range(functions)]
    return "".join(
        [
            "static volatile unsigned long sink;\n",
            "static inline __attribute__((always_inline)) unsigned long mix(unsigned long x) { return x * 31 + 1; }\n",
            f"void kernel(void) {{\n{''.join(loops)}}}\n",
            *(f"void testXXXXX_step{n}(void) {{ sink += {n}; }}\n" for n in range(functions)),
            "int main(void) { kernel(); }\n",
        ]
    )


class Program:
    """One version of the tests' program. Each test has a copy, with its own build id and names."""

    def __init__(self, path: pathlib.Path, functions: int, slower: bool, seed: int) -> None:
        recordings = support("recording")
        self.path, self.slower, self.base = path, slower, support("big_programs").BASE
        path.with_suffix(".c").write_text(program_source(functions, slower))
        run(["cc", "-g", "-pie", "-fPIE", "-Wl,--build-id=sha1", "-o", path, path.with_suffix(".c")])
        self.content, self.build_id = path.read_bytes(), bytes.fromhex(recordings.build_id(path))

        starts = {name: self.base + start for name, (start, _) in recordings.functions(path).items()}
        steps = [starts[f"testXXXXX_step{n}"] for n in range(functions)]
        listing = run(["objdump", "--disassemble=kernel", path]).decode()
        kernel = [self.base + int(address, 16) for address in re.findall(r"^ +(\w+):\t.*\t", listing, re.M)]
        rng = random.Random(seed)
        recording = recordings.Recording(more_fields=recordings.CALLCHAIN)
        for place, step in enumerate(steps):
            callers = [*(caller + 4 for caller in rng.sample(steps, 5)), starts["main"] + 4]
            recording.sample(1, 2, step, 250_000, callers=callers)
            recording.sample(1, 2, kernel[place * len(kernel) // functions], 250_000, callers=callers)
        self.samples = list(zip(recording.records[::2], recording.records[1::2]))

    def id_for(self, test: int, build: str) -> bytes:
        return hashlib.sha1(self.build_id + f"{build}/{test}".encode()).digest()

    def path_for(self, test: int, build: str) -> pathlib.Path:
        return self.path.parent / (build or f"{self.path.name}-build") / f"test{test}"

    def install(self, tests: int, build: str = "") -> pathlib.Path:
        """Writes the copies, and returns their folder."""
        folder = self.path_for(0, build).parent
        folder.mkdir()
        for test in range(tests):
            copy = self.content.replace(self.build_id, self.id_for(test, build)).replace(b"XXXXX", b"%05d" % test)
            self.path_for(test, build).write_bytes(copy)
        return folder

    def record(self, path: pathlib.Path, test: int, build: str, rng: random.Random) -> None:
        recordings = support("recording")
        recording = recordings.Recording(more_fields=recordings.CALLCHAIN)
        binary, build_id = str(self.path_for(test, build)), self.id_for(test, build).hex()
        recording.map(1, 1, self.base, binary, len(self.content), known_by=build_id)
        in_kernel = 4 if self.slower and test == 0 else 2
        recording.records += [step * rng.randint(1, 3) + kernel * in_kernel for step, kernel in self.samples]
        recording.write(path)


class Project:
    """The history ends today. The followed test has a profile in every night, and gets slower in the last."""

    def __init__(self, bench: Bench, shape: Shape, folder: pathlib.Path) -> None:
        self.shape, self.folder, self.seed = shape, folder, bench.seed
        self.reports = bench.reports(shape.nights + SPARE_NIGHTS, "--tests", max(shape.tests, shape.profiles))
        self.repository = repository(bench, shape.commits)
        self.commits = first_parents(self.repository)
        self.orders = self.commits[:: -(len(self.commits) // len(self.reports))][: len(self.reports)][::-1]
        self.old, self.new = (
            Program(folder / name, shape.functions, name == "new", bench.seed) for name in ("old", "new")
        )
        for program in (self.old, self.new):
            program.install(shape.profiles)

        failed = set()
        for path in self.reports:
            tests = json.loads(path.read_text())["tests"]
            failed |= {test["name"] for test in tests if "execution_time" not in test}
        self.tests: list[str] = sorted((test["name"] for test in tests), key=lambda name: name in failed)

    def report(self, night: int, machine: str) -> Any:
        """The third night was measured after the fourth, so that teaching the commits moves it."""
        content = json.loads(self.reports[night].read_text())
        days_ago = max(self.shape.nights - 1 - {2: 3, 3: 2}.get(night, night), 0)
        time = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=days_ago)
        content["machine"]["name"] = machine
        content["run"] |= {"llvm_project_revision": self.orders[night]}
        content["run"] |= dict.fromkeys(("start_time", "end_time"), f"{time:%Y-%m-%dT%H:%M:%S}")
        if night >= self.shape.nights - 1:
            test = next(test for test in content["tests"] if test["name"] == self.tests[0])
            test |= {"execution_time": [SLOWDOWN * sample for sample in test["execution_time"]], "hash": "slower"}
        return content

    def night(self, night: int, machine: str = "bot0", build: str = "") -> pathlib.Path:
        """Writes a run's folder. With `build`, its binaries are missing until that build is installed."""
        folder = self.folder / "nights" / machine / str(night)
        folder.mkdir(parents=True)
        (folder / "report.json").write_text(json.dumps(self.report(night, machine)))
        program = self.new if night >= self.shape.nights - 1 else self.old
        rng = random.Random(f"{self.seed}/{machine}/{night}")
        for test, name in enumerate(self.tests[: self.shape.profiles if night >= self.shape.nights - 2 else 1]):
            program.record(folder / f"{name}.perf_data", test, build, rng)
        return folder
