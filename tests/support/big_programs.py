"""Programs with one giant function, and recordings with many or deep stacks, for the tests and the benchmarks."""

import dataclasses
import itertools
import random
import struct
import subprocess

from support.recording import CALLCHAIN, Recording

BASE = 0x1000_0000  # Where a program is mapped.
START = 0x1000  # The address, and the file offset, of the first function.
MACHINES = {"x86-64": 62, "x86-64, one byte each": 62, "aarch64": 183, "thumb": 40}


def instruction(kind, rng):
    """One instruction that holds no address."""
    if kind == "x86-64, one byte each":
        return bytes([rng.randrange(0x50, 0x60)])  # push and pop
    if kind == "aarch64":
        return struct.pack("<I", 0x91000000 | rng.getrandbits(22))  # add
    if kind == "thumb":
        wide = struct.pack("<HH", 0xF240 | rng.getrandbits(4), rng.getrandbits(11))  # movw
        return rng.choice([wide, struct.pack("<H", 0x3000 | rng.getrandbits(11))])  # adds
    # mov, add and movabs, whose constants also read as instructions.
    opcode, size = rng.choice([(b"\xb8", 4), (b"\x48\x83\xc0", 1), (b"\x01\xd8", 0), (b"\x48\xb9", 8)])
    return opcode + rng.randbytes(size)


def instructions(kind, size, seed):
    """Random ones, of a little under `size` bytes in all."""
    rng, found = random.Random(seed), []
    while size > 64:
        found.append(instruction(kind, rng))
        size -= len(found[-1])
    return found


def write_elf(path, kind, symbols):
    """A shared object whose functions, given as a dictionary of names and bytes, follow one another from START."""
    is_64 = kind != "thumb"
    code = b"".join(symbols.values())
    names, table, address = b"\0.text\0.symtab\0.strtab\0", bytes(24 if is_64 else 16), START
    for name, body in symbols.items():
        if is_64:
            table += struct.pack("<IBBHQQ", len(names), 0x12, 0, 1, address, len(body))
        else:
            table += struct.pack("<IIIBBH", len(names), address | 1, len(body), 0x12, 0, 1)
        names += name.encode() + b"\0"
        address += len(body)
    table_at = address + -address % 8
    names_at = table_at + len(table)
    sections_at = names_at + len(names) + -len(names) % 8
    word = "Q" if is_64 else "I"
    section = struct.Struct(f"<II4{word}II2{word}")
    if is_64:
        segment = struct.pack("<II6Q", 1, 5, 0, 0, 0, address, address, 0x1000)
    else:
        segment = struct.pack("<8I", 1, 0, 0, 0, address, address, 5, 0x1000)
    header = struct.Struct(f"<16sHHI3{word}I6H")
    identity = b"\x7fELF" + bytes([2 if is_64 else 1, 1, 1])
    sizes = (header.size, len(segment), 1, section.size, 4, 3)
    start = header.pack(identity, 3, MACHINES[kind], 1, 0, header.size, sections_at, 0, *sizes) + segment
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        ((start.ljust(START, b"\0") + code).ljust(table_at, b"\0") + table + names).ljust(sections_at, b"\0")
        + bytes(section.size)
        + section.pack(1, 1, 6, START, START, len(code), 0, 0, 4, 0)
        + section.pack(7, 2, 0, 0, table_at, len(table), 3, 1, 8, 24 if is_64 else 16)
        + section.pack(15, 3, 0, 0, names_at, len(names), 0, 0, 1, 0)
    )
    return path


def assemble_with_lines(path, code, per_line):
    """The function `giant` for this machine, with a new source line after every so many instructions."""
    lines = ['.file 1 "giant.c"', ".text", ".globl giant", ".type giant, %function", "giant:"]
    for line, first in enumerate(range(0, len(code), per_line), 1):
        # `view` makes the assembler write a row for data too.
        lines += [f".loc 1 {line} view 0", ".byte " + ",".join(map(str, b"".join(code[first : first + per_line])))]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".s").write_text("\n".join([*lines, ".size giant, . - giant", ""]))
    subprocess.run(["cc", "-shared", "-nostdlib", "-o", path, path.with_suffix(".s")], check=True)
    return path


def address_of(binary, name):
    lines = subprocess.run(["nm", binary], capture_output=True, text=True, check=True).stdout.splitlines()
    return next(int(line.split()[0], 16) for line in lines if line.endswith(f" {name}"))


def mapped(binary, more_fields=0):
    recording = Recording(more_fields=more_fields)
    recording.map(1, 1, BASE, str(binary), binary.stat().st_size)
    return recording


@dataclasses.dataclass
class Giant:
    """The function `giant` in a folder of its own, with the recording of a test `giant`."""

    recording: object
    addresses: list  # Of each instruction, and then of the end.

    @classmethod
    def build(cls, folder, kind, code, samples, padding=0, per_line=0):
        """`samples` maps the numbers of instructions to counts."""
        if per_line:
            binary = assemble_with_lines(folder / "giant.so", code, per_line)
            start = address_of(binary, "giant")
        else:
            binary = write_elf(folder / "giant.so", kind, {"padding": bytes(padding), "giant": b"".join(code)})
            start = START + padding
        addresses = list(itertools.accumulate(map(len, code), initial=start))
        recording = mapped(binary)
        for number, count in samples.items():
            for _ in range(count):
                recording.sample(1, 2, BASE + addresses[number], 1000)
        return cls(recording.write(folder / "giant.perf_data"), addresses)


def stacks_recording(folder, stacks):
    """A test `stacks` with one sample for each stack. A stack lists numbers N of functions fN, the outermost first."""
    binary = folder / "stacks.so"
    count = max(map(max, stacks)) + 1
    body = "".join(f".globl f{n}\n.type f{n}, %function\nf{n}: .zero 16\n.size f{n}, 16\n" for n in range(count))
    folder.mkdir(parents=True, exist_ok=True)
    binary.with_suffix(".s").write_text(".text\n" + body)
    subprocess.run(["cc", "-shared", "-nostdlib", "-o", binary, binary.with_suffix(".s")], check=True)
    first = BASE + address_of(binary, "f0") + 8
    recording = mapped(binary, CALLCHAIN)
    for stack in stacks:
        leaf, *callers = (first + 16 * number for number in reversed(stack))
        recording.sample(1, 2, leaf, 1000, callers=callers)
    return recording.write(folder / "stacks.perf_data")
