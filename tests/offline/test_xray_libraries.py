"""XRay logs with calls into libraries, whose numbers come from the real dynamic loader."""

import random
import shutil
import struct

import pytest

from support.peers import output, tool
from support.recording import assert_conserved, totals
from support.runs import ingest, profile_of

NAMES = list("abcdef")
NUMBERED = NAMES[:-1]  # The last has sleds, but does not register them, as without -fxray-shared.

# Each library registers as with -fxray-shared, which needs clang 20. The program prints the order.
LIBRARY = """void {name}_first(void) {{}} void {name}_second(void) {{}}
    void __xray_register_dso(const char *);
    __attribute__((constructor, xray_never_instrument)) static void start(void) {{ {register} }}"""
PROGRAM = """int puts(const char *); int main(void) { return 0; }
    __attribute__((xray_never_instrument)) void __xray_register_dso(const char *name) { puts(name); }"""


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    sources = {
        name: LIBRARY.format(name=name, register=f'__xray_register_dso("{name}");' * (name in NUMBERED))
        for name in NAMES
    }
    for name, source in {**sources, "app": PROGRAM}.items():
        flags = "-c", "-fPIC", "-fxray-instrument", "-fxray-instruction-threshold=1"
        output(tool("clang"), *flags, "-xc", "-", "-o", folder / f"{name}.o", input=source)
    return folder


def link(objects, folder, needs):
    """`needs` gives the libraries of each library, and last those of the program."""
    (folder / "lib").mkdir(parents=True)
    for name, needed in needs.items():
        target = ["-o", folder / "app"] if name == "app" else ["-shared", "-o", folder / "lib" / f"lib_{name}.so"]
        flags = "-Wl,--no-as-needed,-rpath,$ORIGIN" + "/lib" * (name == "app"), "-rdynamic", f"-L{folder}/lib"
        output("cc", objects / f"{name}.o", *flags, *(f"-l_{other}" for other in needed), *target)


def write_log(folder, calls):
    """`main` calls each function, given as (binary's number, function's number), so many times."""
    events = [(0, 1)]
    for (binary, function), count in calls.items():
        events += [(0, binary << 24 | function), (1, binary << 24 | function)] * count
    records = [
        struct.pack("<HBBIQII8x", 0, 0, kind, function, time, 1, 1)
        for time, (kind, function) in enumerate([*events, (1, 1)])
    ]
    (folder / "xray-log.app.abcdef").write_bytes(struct.pack("<HHIQ16x", 3, 0, 3, 10**9) + b"".join(records))
    return folder / "xray-log.app.abcdef"


@pytest.mark.parametrize("seed", [*range(10), 48, 71])  # In the last two, the versions of glibc disagree.
def test_libraries_have_the_numbers_that_the_loader_gives(offline, objects, tmp_path, seed):
    rng = random.Random(seed)
    names = rng.sample(NAMES, len(NAMES))
    needs = {name: rng.sample(names[:i], rng.randrange(min(i, 2) + 1)) for i, name in enumerate(names)}
    link(objects, tmp_path, {**needs, "app": rng.sample(names, rng.randrange(3, 7))})
    older, newer = (
        output(tmp_path / "app", env={"GLIBC_TUNABLES": f"glibc.rtld.dynamic_sort={sort}"}).split() for sort in (1, 2)
    )
    found = offline.json("profile", write_log(tmp_path, {(i + 1, 2): i + 1 for i in range(len(newer))}))
    assert_conserved(found)
    expected = {f"{name}_second": i + 1 for i, name in enumerate(newer) if older[i] == name}
    unsure = sum(range(len(newer) + 1)) - sum(expected.values())
    assert totals(found) == {"main": 1, **expected, **({"binary-missing": unsure} if unsure else {})}


@pytest.fixture
def linked(objects, tmp_path):
    """The library b has the number 1, and a has 2."""
    link(objects, tmp_path / "run", {"a": [], "b": [], "app": ["a", "b"]})
    return tmp_path / "run"


def test_a_library_that_was_opened_later_stays_unresolved(offline, linked):
    found = offline.json("profile", write_log(linked, {(1, 1): 2, (2, 1): 3, (3, 1): 4}))
    assert totals(found) == {"main": 1, "b_first": 2, "a_first": 3, "binary-missing": 4}


def test_without_one_library_no_other_takes_its_number(offline, linked):
    (linked / "lib" / "lib_b.so").unlink()
    found = offline.json("profile", write_log(linked, {(1, 1): 2}))
    assert totals(found) == {"main": 1, "binary-missing": 2} and "lib_b.so" in found["notes"][0]


@pytest.mark.parametrize("function", [0, 3])
def test_an_id_that_one_library_lacks_puts_all_in_doubt(offline, linked, function):
    found = offline.json("profile", write_log(linked, {(1, 1): 2, (2, function): 3}))
    assert totals(found) == {"main": 1, "build-id-mismatch": 5}


def test_libraries_beside_the_log_come_with_a_run(perfledger, linked):
    for library in (linked / "lib").iterdir():
        shutil.move(library, linked)
    write_log(linked, {(1, 1): 2, (2, 2): 3})
    found = profile_of(perfledger, ingest(perfledger, linked)["run"], "app")
    assert totals(found) == {"main": 1, "b_first": 2, "a_second": 3}
