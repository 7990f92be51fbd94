"""Writes perf.data record by record, for what no machine here can record."""

import functools
import re
import struct
import subprocess

from support.program import EXAMPLES

APP = "/opt/bench/regress/app"
SYSROOT = EXAMPLES / "aarch64" / "night1"
PAGES = 0x10000  # The example program's code is in its first 64 KiB, where offsets equal addresses.

IP, TID, TIME, CALLCHAIN, PERIOD, BRANCH_STACK, REGISTERS, STACK = 1, 2, 4, 0x20, 0x100, 0x800, 0x1000, 0x2000
CALL_STACK, HAS_INDEX, HAS_COUNTERS = 1 << 11, 1 << 17, 1 << 19  # Of a branch stack.
KERNEL, USER, HAS_BUILD_ID = 1, 2, 1 << 14
IN_KERNEL, IN_USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640  # Marks in a call chain.
KERNEL_TEXT = 0xFFFF800008000000


@functools.cache
def functions(binary=SYSROOT / APP[1:]):
    """Name to (address, size), according to readelf."""
    lines = subprocess.run(["readelf", "-sW", binary], capture_output=True, text=True, check=True).stdout
    rows = [line.split() for line in lines.splitlines() if " FUNC " in line and " UND " not in line]
    return {row[-1]: (int(row[1], 16), int(row[2], 0)) for row in rows}


def build_id(binary=SYSROOT / APP[1:]):
    notes = subprocess.run(["readelf", "-n", binary], capture_output=True, text=True, check=True).stdout
    return re.search(r"Build ID: (\w+)", notes)[1]


class Recording:
    """One event, cpu-clock. `order` is struct's byte order."""

    def __init__(self, order="<", more_fields=0):
        self.order = order
        self.fields = IP | TID | TIME | PERIOD | more_fields
        self.records = []
        self.branch_type = self.user_registers = 0

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, misc, body):
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)

    def add_timed(self, kind, misc, body, pid, time):
        self.add(kind, misc, body + bytes(-len(body) % 8) + self.pack("IIQ", pid, pid, time))

    def map(self, pid, time, start, path=APP, size=PAGES, offset=0, protection=5, mode=USER, known_by=None):
        """`known_by` is a build id, or an inode as (major, minor, number, generation)."""
        if isinstance(known_by, str):
            identity = self.pack("B3x20s", len(known_by) // 2, bytes.fromhex(known_by))
            mode |= HAS_BUILD_ID
        else:
            identity = self.pack("IIQQ", *known_by or (0, 0, 0, 0))
        body = self.pack("IIQQQ", pid, pid, start, size, offset) + identity + self.pack("II", protection, 2)
        self.add_timed(10, mode, body + path.encode() + b"\0", pid, time)

    def fork(self, pid, parent, time):
        self.add_timed(7, 0, self.pack("IIIIQ", pid, parent, pid, parent, time), pid, time)

    def exec(self, pid, time):
        self.add_timed(3, 1 << 13, self.pack("II", pid, pid) + b"app\0", pid, time)

    def map_kernel(self, start=KERNEL_TEXT):
        self.map(2**32 - 1, 0, start, "[kernel.kallsyms]_text", offset=start, mode=KERNEL)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def text(self, text):
        return self.pack("I", 64) + text.encode().ljust(64, b"\0")

    def feature(self, number, body):
        """As a stream has it, which serves in a file too."""
        self.add(80, 0, self.words(number) + body)

    def sample(self, pid, time, ip, period=1, mode=USER, callers=(), branches=(), chain=None, rest=b""):
        """`chain` is a whole call chain with its marks. `rest` is what follows the branches."""
        body = self.pack("QIIQQ", ip, pid, pid, time, period)
        if self.fields & CALLCHAIN:
            chain = [IN_USER, ip, *callers] if chain is None else chain
            body += self.words(len(chain), *chain)
        if self.fields & BRANCH_STACK:
            body += self.words(len(branches), *[0] * bool(self.branch_type & HAS_INDEX))
            body += b"".join(self.words(*branch) for branch in branches)
        self.add(9, mode, body + rest)

    def attr(self):
        sample_id_all = 1 << (18 if self.order == "<" else 45)
        start = self.pack("IIQQQQQ", 1, 128, 0, 1, self.fields, 0, sample_id_all).ljust(72, b"\0")
        return (start + self.words(self.branch_type, self.user_registers)).ljust(128, b"\0")

    def header(self, data_size):
        attr = self.attr() + self.pack("QQ", 0, 0)
        return (
            self.pack("9Q", 0x32454C4946524550, 104, len(attr), 104, len(attr), 104 + len(attr), data_size, 0, 0)
            + bytes(32)
            + attr
        )

    def as_file(self):
        data = b"".join(self.records)
        return self.header(len(data)) + data

    def as_pipe(self):
        return self.pack("QQIHH", 0x32454C4946524550, 16, 64, 0, 136) + self.attr() + b"".join(self.records)

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.as_file())
        return path


def costing(path, **samples):
    """A recording of the example program with so many samples in each named function."""
    recording = Recording()
    recording.map(1, 1, PAGES)
    for name, count in samples.items():
        for _ in range(count):
            recording.sample(1, 2, PAGES + functions()[name][0], 1000)
    return recording.write(path)


def totals(profile, key="samples"):
    """Each symbol's name, and each unresolved reason, with its cost in the first event."""
    found = {}
    for row in profile["symbols"] + profile["unresolved"]:
        if row["event"] == profile["events"][0]["name"]:
            label = row.get("name") or row["reason"]
            found[label] = found.get(label, 0) + row[key]
    return found


def assert_conserved(profile):
    for event in profile["events"]:
        rows = [
            row
            for part in ("symbols", "below_threshold", "unresolved")
            for row in profile[part]
            if row["event"] == event["name"]
        ]
        assert [sum(row[key] for row in rows) for key in ("samples", "period")] == [event["samples"], event["period"]]
