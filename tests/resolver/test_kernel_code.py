"""Code that is in no file: BPF programs, trampolines, the vdso, and a guest's."""

import collections
import os
import random

import pytest

from support.recording import CALLCHAIN, IN_KERNEL, KERNEL, KERNEL_TEXT, Recording, assert_conserved

PROGRAMS = 0xFFFF800080000000
BPF, TRAMPOLINE = 1, 2


def announce(recording, time, address, size, name, kind=BPF, removed=False):
    recording.add_timed(17, 0, recording.pack("QIHH", address, size, kind, removed) + name.encode() + b"\0", 1, time)


def rows(profile):
    assert_conserved(profile)
    found = profile["symbols"] + profile["unresolved"]
    named = {(row["binary"], row.get("name") or row["reason"]): row["samples"] for row in found}
    assert len(named) == len(found)
    return named


@pytest.mark.parametrize("seed", range(6))
def test_a_sample_goes_to_the_program_that_was_loaded_then(offline, tmp_path, seed):
    rng, recording = random.Random(seed), Recording("<>"[seed % 2])
    recording.map_kernel()
    loaded, expected = {}, collections.Counter()
    for time in range(1, 1000):
        start, choice = PROGRAMS + 0x100 * rng.randrange(4), rng.random()
        if choice < 0.06:
            kind, name = rng.choice([(BPF, "bpf_prog_a"), (BPF, "bpf_prog_b"), (TRAMPOLINE, "ftrace_trampoline")])
            loaded[start] = "[bpf]" if kind == BPF else "[trampolines]", name
            announce(recording, time, start, 0x80, name, kind)
        elif choice < 0.1 and start in loaded:
            binary, name = loaded[start]
            announce(recording, time, start, 0x80, name, BPF if binary == "[bpf]" else TRAMPOLINE, removed=True)
            loaded[start] = binary, "no-symbol"
        else:
            offset = rng.randrange(0x90)
            recording.sample(1, time, start + offset, mode=KERNEL)
            expected[loaded[start] if start in loaded and offset < 0x80 else ("[kernel]", "binary-missing")] += 1
    rng.shuffle(recording.records)
    assert rows(offline.json("profile", "--threshold", 0, recording.write(tmp_path / "a"))) == expected


@pytest.mark.parametrize("slide", [0, 0x200000], ids=["this-boot", "another-boot"])
def test_kallsyms_names_the_programs_that_the_recording_does_not(offline, tmp_path, slide):
    (tmp_path / "kallsyms").write_text(
        f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT + 0x100:x} T schedule\n"
        + "".join(f"{PROGRAMS + 0x100 * i:x} t bpf_prog_{name}\t[bpf]\n" for i, name in enumerate("abc"))
    )
    recording = Recording(more_fields=CALLCHAIN)
    recording.map_kernel(KERNEL_TEXT + slide)
    announce(recording, 1, PROGRAMS + 0x100, 0x80, "bpf_prog_earlier")
    for address in PROGRAMS + 8, PROGRAMS + 0x108, PROGRAMS + 0x208, PROGRAMS + 0x9000:
        recording.sample(1, 2, address, mode=KERNEL, chain=[IN_KERNEL, address, KERNEL_TEXT + slide + 0x110])
    words = "--kallsyms", tmp_path / "kallsyms", recording.write(tmp_path / "a")
    listed = {} if slide else {("[bpf]", "bpf_prog_a"): 1, ("[bpf]", "bpf_prog_c"): 1}
    assert rows(offline.json("profile", *words)) == {
        ("[bpf]", "bpf_prog_earlier"): 1,
        ("[kernel]", "no-symbol"): 3 - len(listed),
        **listed,
    }
    assert "schedule;bpf_prog_earlier 1" in offline.run("export", "--format", "folded", *words).stdout


def test_a_guests_code_is_not_the_hosts(offline, tmp_path):
    (tmp_path / "kallsyms").write_text(f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT + 0x100:x} T schedule\n")
    recording = Recording(more_fields=CALLCHAIN)
    recording.map_kernel()
    for mode, mark in (1, -128), (3, -32), (4, -2176), (5, -2560):
        recording.sample(1, 2, KERNEL_TEXT + 0x110, mode=mode, chain=[2**64 + mark, KERNEL_TEXT + 0x110])
    words = "--kallsyms", tmp_path / "kallsyms", recording.write(tmp_path / "a")
    assert rows(offline.json("profile", *words)) == {
        ("[kernel]", "schedule"): 1,
        ("[hypervisor]", "no-mapping"): 1,
        ("[guest]", "no-mapping"): 2,
    }
    stacks = offline.run("export", "--format", "folded", *words).stdout
    assert sorted(stacks.splitlines()) == ["[guest] 2", "[hypervisor] 1", "schedule 1"]


@pytest.mark.parametrize(("moved_by", "name"), [(0, "xfs_first"), (-0x1000, None), (0x1000, None)])
def test_a_module_is_named_only_by_the_kallsyms_of_its_boot(offline, tmp_path, moved_by, name):
    """An armv7 kernel lies at the same address in every boot, but its modules do not."""
    module = 0xBF010000
    listed = [
        f"{module + moved_by + 0x1000 * i:x} t xfs_{word}\t[xfs]\n"
        for i, word in enumerate(["zero", "first", "second"])
    ]
    (tmp_path / "kallsyms").write_text("c0008000 T _text\n" + "".join(listed))
    recording = Recording()
    recording.map_kernel(0xC0008000)
    recording.map(2**32 - 1, 0, module, "/lib/modules/xfs.ko", mode=KERNEL)
    recording.sample(1, 2, module + 0x1010, mode=KERNEL)
    profile = offline.json("profile", "--kallsyms", tmp_path / "kallsyms", recording.write(tmp_path / "a"))
    assert [row["name"] for row in profile["symbols"]] == [name] * bool(name)


def test_another_kernels_vdso_is_not_taken_for_ours(offline, tmp_path):
    recording = Recording()
    recording.feature(3, recording.text(os.uname().nodename))
    recording.feature(4, recording.text("2.6.0-other"))
    recording.map(1, 1, 0x7FFF00000000, "[vdso]", size=0x2000)
    recording.sample(1, 2, 0x7FFF00000900)
    assert rows(offline.json("profile", recording.write(tmp_path / "a"))) == {("[vdso]", "binary-missing"): 1}
