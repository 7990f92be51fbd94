"""Recordings with named events, kernel samples, lost samples and throttling."""

import struct

from support.recording import APP, KERNEL, PAGES, SYSROOT, USER, functions
from support.runs import write

PERIOD = 250_000  # Also the nanoseconds between samples.
USUAL = {"parse": 1600, "transform": 1200, "emit": 800, "checksum": 400}
KERNEL_FUNCTIONS = {"_stext": 0xFFFFFFFF81000000, "do_fault": 0xFFFFFFFF81001000, "_etext": 0xFFFFFFFF81002000}
LOST, THROTTLE, UNTHROTTLE, SAMPLE, MMAP2, LOST_SAMPLES = 2, 5, 6, 9, 10, 13


def write_kallsyms(path):
    return write(path, "".join(f"{address:x} T {name}\n" for name, address in KERNEL_FUNCTIONS.items()).encode())


class EventRecording:
    """One process that runs the example program. An event's id is its index plus one."""

    def __init__(self, *events):
        self.events, self.records, self.time = events or ("cycles:u",), [], 0
        self.add(MMAP2, struct.pack("<IIQQQ24xII", 1, 1, PAGES, PAGES, 0, 5, 2) + APP.encode() + b"\0", USER)

    def add(self, kind, body, misc=0):
        self.time += 1
        body += bytes(-len(body) % 8) + struct.pack("<IIQQ", 1, 1, self.time, 1)
        self.records.append(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)
        return self

    def sample(self, count, ip, mode, event):
        for _ in range(round(count)):
            self.time += PERIOD
            self.records.append(struct.pack("<IHHQIIQQQ", SAMPLE, mode, 48, ip, 1, 1, self.time, event + 1, PERIOD))
        return self

    def work(self, scale=1.0, event=0, **factors):
        """The usual samples, all times `scale` and some times their factor."""
        for name, count in USUAL.items():
            self.sample(count * scale * factors.get(name, 1), PAGES + functions()[name][0], USER, event)
        return self

    def kernel(self, count, event=0):
        return self.sample(count, KERNEL_FUNCTIONS["do_fault"], KERNEL, event)

    def lose(self, count):
        return self.add(LOST, struct.pack("<QQ", 1, count))

    def throttle(self, times, nanoseconds, event=0):
        for _ in range(times):
            self.add(THROTTLE, struct.pack("<QQQ", self.time, event + 1, 77))
            self.time += nanoseconds - 1
            self.add(UNTHROTTLE, struct.pack("<QQQ", self.time, event + 1, 77))
        return self

    def write(self, path):
        fields, sample_id_all, event_names = 0x147, 1 << 18, 1 << 12
        attr = struct.pack("<IIQQQQQ", 0, 128, 0, PERIOD, fields, 0, sample_id_all).ljust(128, b"\0")
        count, data = len(self.events), b"".join(self.records)
        ids = struct.pack(f"<{count}Q", *range(1, count + 1))
        attrs = b"".join(attr + struct.pack("<QQ", 104 + 8 * index, 8) for index in range(count))
        names = struct.pack("<II", count, len(attr)) + b"".join(
            attr + struct.pack("<II64sQ", 1, 64, name.encode(), index + 1) for index, name in enumerate(self.events)
        )
        start = 104 + len(ids) + len(attrs)
        sections = (104 + len(ids), len(attrs), start, len(data), 0, 0)
        header = struct.pack("<8s9Q24x", b"PERFILE2", 104, len(attr) + 16, *sections, event_names)
        features = struct.pack("<QQ", start + len(data) + 16, len(names)) + names
        return write(path, header + ids + attrs + data + features)


def store_nights(program, folder, recordings, first=1):
    """Each is the test `t` of one night."""
    kallsyms = write_kallsyms(folder / "kallsyms")
    for order, recording in enumerate(recordings, first):
        night = recording.write(folder / str(order) / "t.perf_data").parent
        program.run("ingest", "--machine", "bot", "--order", order, "--symfs", SYSROOT, "--kallsyms", kallsyms, night)
    program.run("worker", "--drain")
