"""Code in memory that no file backs: a JIT's, and a program's text on huge pages."""

import pytest

from support.live import SPINNING, build, main_names, record
from support.recording import PAGES, SYSROOT, Recording, build_id, functions, totals
from support.runs import write

JIT = 0x7F0000000000


def profile(program, folder, recording, **maps):
    for name, text in maps.items():
        write(folder / "tmp" / f"perf-{name.removeprefix('pid')}.map", text.encode())
    return program.json("profile", "--symfs", folder, "--symfs", SYSROOT, recording.write(folder / "a"))


def test_a_forked_child_has_its_own_map_and_inherits_the_rest(offline, tmp_path):
    recording = Recording()
    recording.map(70001, 1, JIT, "//anon")
    recording.fork(70002, 70001, 2)
    for pid, offset in (70001, 0x10), (70002, 0x10), (70002, 0x10), (70002, 0x110):
        recording.sample(pid, 3, JIT + offset)
    parent, child = f"{JIT:x} 100 of_parent\n{JIT + 0x100:x} 100 inherited\n", f"{JIT:x} 100 of_child\n"
    found = profile(offline, tmp_path, recording, pid70001=parent, pid70002=child)
    assert totals(found) == {"of_parent": 1, "of_child": 2, "inherited": 1}


def test_only_the_bytes_that_two_entries_share_get_no_name(offline, tmp_path):
    recording = Recording()
    recording.map(70001, 1, JIT, "//anon")
    for offset in 0x10, 0x100, 0x101, 0x102:
        recording.sample(70001, 3, JIT + offset)
    found = profile(offline, tmp_path, recording, pid70001=f"{JIT:x} 101 alpha\n{JIT + 0x100:x} 100 beta\n")
    assert totals(found) == {"alpha": 1, "no-symbol": 1, "beta": 2}


@pytest.mark.parametrize("is_claimed", [False, True])
def test_anonymous_code_in_place_of_the_program_is_the_programs(offline, tmp_path, is_claimed):
    recording, address = Recording(), PAGES + functions()["parse"][0]
    recording.exec(70001, 1)
    recording.map(70001, 2, PAGES, known_by=build_id())
    recording.map(70001, 3, PAGES, "/anon_hugepage (deleted)")
    recording.sample(70001, 4, address)
    found = profile(offline, tmp_path, recording, pid70001=f"{address if is_claimed else JIT:x} 10 generated\n")
    assert totals(found) == {"generated" if is_claimed else "parse": 1}
    assert any("huge pages" in note for note in found["notes"]) != is_claimed


def test_a_program_that_really_moves_its_text(offline, tmp_path):
    mover = """#define _GNU_SOURCE
        #include <string.h>
        #include <sys/mman.h>
        extern char etext;
        __attribute__((constructor)) static void move(void) {
            char *start = (char *)((unsigned long)move & -4096ul);
            size_t size = (&etext - start + 4095) & -4096ul;
            char *copy = mmap(0, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            memcpy(copy, start, size);
            mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
            mprotect(start, size, PROT_READ | PROT_EXEC);
        }"""
    found = offline.json("profile", record(build(tmp_path / "app", source=mover + SPINNING)))
    assert main_names(found) == {"first", "second"}
    assert any("huge pages" in note for note in found["notes"])
