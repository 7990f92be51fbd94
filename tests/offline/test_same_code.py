"""Whether a function's code is the same, in programs that were compiled and linked again."""

import re

import pytest

from support.peers import output, tool
from support.recording import PAGES, Recording, functions

SOURCE = """
#define KEPT __attribute__((noinline, used))
#ifdef PADDED
int more_data[77];
KEPT const char *more_text(void) { return more_data[3] ? "padding" : "more padding"; }
KEPT int padding(volatile int *p) { for (int i = 0; i < 9; i++) p[i] = p[i + 1] * 77; return *p; }
#endif
int small_table[64], large_table[64];
KEPT int helper(int n) { return n * small_table[3]; }
KEPT int other_helper(int n) { return n * large_table[5] + 1; }
#ifdef PADDED
KEPT int more_padding(volatile int *p) { return p[1] * p[2] + p[3]; }
#endif
KEPT int calls(int n) { int sum = 0; for (int i = 0; i < BOUND; i++) sum += HELPER(n + i); return sum; }
KEPT int reads(int n) { return TABLE[n & 63] + 9; }
KEPT double scales(double x) { return x * FACTOR; }
char big[64 << 20];
KEPT void fills(void) { for (volatile long i = 0; i < LIMIT; i++) big[i & 63]++; }
KEPT const char *says(void) { return TEXT; }
int start(void) { return calls(1) + reads(2); }
"""
USUAL = {"BOUND": 3000, "HELPER": "helper", "TABLE": "small_table", "FACTOR": 1.2345}
USUAL |= {"LIMIT": 20_000_000, "TEXT": '"some words"'}
TARGETS = {
    "x86-64": ["--target=x86_64-linux-gnu", "-fPIE", "-pie"],
    "x86-64 at fixed addresses": ["--target=x86_64-linux-gnu", "-fno-pic", "-static"],
    "i386": ["--target=i686-linux-gnu", "-fPIE", "-pie"],
    "aarch64": ["--target=aarch64-linux-gnu", "-Wl,--no-relax", "-fPIE", "-pie"],
    "arm": ["--target=armv7-linux-gnueabihf", "-marm", "-fPIE", "-pie", "-mno-movt"],
    "arm at fixed addresses": ["--target=armv7-linux-gnueabihf", "-marm", "-fno-pic", "-static", "-mno-movt"],
    "thumb": ["--target=armv7-linux-gnueabihf", "-mthumb", "-fPIE", "-pie", "-mno-movt"],
    "thumb with movt": ["--target=armv7-linux-gnueabihf", "-mthumb", "-fno-pic", "-static"],
    "riscv": ["--target=riscv64-linux-gnu", "-mno-relax", "-msmall-data-limit=0", "-fPIE", "-pie"],
}
HOT = ("calls", "reads", "scales", "fills", "says")


def record_program(folder, command, source, macros, hot):
    """Builds a program, and gives a recording with a sample in each hot function."""
    program = folder / "app"
    folder.mkdir(exist_ok=True)
    options = ["-nostdlib", "-Wl,--build-id,-e,start", *(f"-D{name}={value}" for name, value in macros.items())]
    output(tool(command[0]), *command[1:], *options, "-xc", "-", "-o", program, input=source)
    offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E", output("readelf", "-lW", program)).groups()
    found = functions.__wrapped__(program)
    recording = Recording()
    recording.map(1, 1, PAGES, str(program), size=1 << 24)
    for name in hot:
        recording.sample(1, 2, PAGES + found[name][0] - int(address, 0) + int(offset, 0))
    return recording.write(folder / "perf.data")


def comparer(offline, folder, command, source, usual, hot):
    """Gives a function from macros to each hot function's `same_code`, in diff and in annotate, against the usual."""
    before = record_program(folder / "before", command, source, usual, hot)

    def compare(**macros):
        after = record_program(folder / "after", command, source, usual | macros, hot)
        (test,) = offline.json("diff", before, after)["tests"]
        found = {row["name"]: row["same_code"] for row in test["events"][0]["symbols"]}
        # With both versions at hand, annotate may know more.
        return {
            name: (found[name], offline.json("annotate", "--symbol", name, before, after)["same_code"]) for name in hot
        }

    return compare


def clang(*options):
    tool("ld.lld")
    return ["clang", "-fuse-ld=lld", *options]


@pytest.fixture(params=TARGETS)
def same_code(request, offline, tmp_path):
    return comparer(offline, tmp_path, clang("-O1", *TARGETS[request.param]), SOURCE, USUAL, HOT)


SAME, CHANGED, UNKNOWN = (True, True), (False, False), (None, None)


def test_a_function_that_only_moved_is_the_same(same_code):
    assert same_code(PADDED=1) == dict.fromkeys(HOT, SAME)


@pytest.mark.parametrize("padding", [{}, {"PADDED": 1}], ids=["in place", "moved"])
def test_a_changed_function_is_never_called_the_same(same_code, padding):
    found = same_code(BOUND=2000, LIMIT=60_000_000, **padding)
    assert found == dict.fromkeys(HOT, SAME) | {"calls": CHANGED, "fills": CHANGED}
    found = same_code(
        HELPER="other_helper", TABLE="large_table", FACTOR=1.2346, LIMIT=23_456_789, TEXT='"other words"', **padding
    )
    assert found["calls"][1] is found["reads"][1] is found["fills"][1] is False
    assert not found["scales"][1] and not any(in_diff for in_diff, _ in found.values())


# Each function has one piece of read-only data, which the macro of its name in capitals changes.
CONSTANTS = """
#define KEPT __attribute__((noinline, used))
#ifdef PADDED
int more_data[77];
KEPT const char *more_text(void) { return more_data[3] ? "padding" : "more padding"; }
KEPT int padding(volatile int *p) { for (int i = 0; i < 9; i++) p[i] = p[i + 1] * 77; return *p; }
#endif
void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) { return to; }
KEPT int first(int n) { return n * 3; }
KEPT int second(int n) { return n * 5; }
static const int bounds[] = { 7, 1, 9, 4, 8, 2, 6, 3, NAMED };
KEPT int named(int n) { return bounds[n]; }
static const int offsets[] = { 5, 3, 9, 4, 8, 2, 6, 1, SHIFTED };
KEPT int shifted(long n) { return offsets[n - 1]; }
KEPT int lookup(int n)
{
    switch (n) { case 0: return 1000; case 1: return 5; case 2: return 70001; case 3: return 9; case 4: return LOOKUP; }
    return 0;
}
KEPT int other_lookup(int n)
{
    switch (n) { case 0: return 2000; case 1: return 6; case 2: return 80001; case 3: return 3; case 4: return 90; }
    return 0;
}
KEPT int local(int n)
{
    const int values[] = { 100, [1 ... 90] = 3, LOCAL };
    return values[n];
}
KEPT void jumps(int n, volatile int *p)
{
    switch (n) {
    case 0: p[0] += 3; break;
    case 1: p[1] ^= 5; break;
    case JUMPS: p[2] *= 7; break;
    case 3: p[3] -= p[9]; break;
    case 4: p[4] |= 11; break;
    case 5: p[5] &= p[8]; break;
    case 8 - JUMPS: p[6] <<= 1; break;
    case 7: p[7] >>= 2; break;
    }
}
static int (*const handlers[])(int) = { first, second, first, CALLS };
KEPT int calls(int n) { return handlers[n](n) + 1; }
static const char *const words[] = { "none", "a single one", "a pair", WORD };
KEPT const char *word(int n) { return words[n]; }
#define TEN(text) text text text text text text text text text text
KEPT const char *says(void) { return TEN("thirty letters of a long text ") SAYS; }
int start(void) { return 0; }
"""
USUAL_CONSTANTS = {"NAMED": 50_000_000, "SHIFTED": 11, "LOOKUP": 50_000_000, "LOCAL": 12, "JUMPS": 2}
USUAL_CONSTANTS |= {"CALLS": "first", "WORD": '"many"', "SAYS": '"1"'}
EDITS = {
    "named": {"NAMED": 150_000_000},
    "shifted": {"SHIFTED": 33},
    "lookup": {"LOOKUP": 150_000_000},
    "local": {"LOCAL": 36},
    "jumps": {"JUMPS": 6},
    "calls": {"CALLS": "second"},
    "word": {"WORD": '"most"'},
    "says": {"SAYS": '"3"'},
}
GCC_TARGETS = {
    "gcc x86-64": ["gcc", "-fPIE", "-pie"],
    "gcc x86-64 at fixed addresses": ["gcc", "-fno-pic", "-static"],
    "gcc aarch64": ["aarch64-linux-gnu-gcc", "-fPIE", "-pie"],
    "gcc thumb": ["arm-linux-gnueabihf-gcc", "-fPIE", "-pie"],
    "gcc arm at fixed addresses": ["arm-linux-gnueabihf-gcc", "-marm", "-fno-pic", "-static"],
}


@pytest.fixture(params=[*TARGETS, *GCC_TARGETS])
def target(request):
    return request.param


@pytest.fixture
def same_constants(target, offline, tmp_path):
    command = GCC_TARGETS.get(target) or clang(*TARGETS[target])
    return comparer(offline, tmp_path, [*command, "-O2"], CONSTANTS, USUAL_CONSTANTS, EDITS)


def test_constants_that_only_moved_are_the_same(same_constants):
    assert same_constants(PADDED=1) == dict.fromkeys(EDITS, SAME)


def surely_changed(target):
    """The functions whose edit diff can be sure of. Of the others, it does not know where their data ends."""
    is_x86 = re.search("x86|i386", target)
    wanted = {"named": is_x86, "lookup": target.startswith("gcc x86-64")}
    wanted["jumps"] = not re.search("i386|riscv|arm at fixed", target)
    return [name for name in wanted if wanted[name]]


def test_changed_constants_are_never_called_the_same(same_constants, target):
    found = same_constants(**{macro: value for edit in EDITS.values() for macro, value in edit.items()})
    assert [name for name in found if True in found[name]] == []
    assert {found[name] for name in surely_changed(target)} <= {CHANGED}
    assert found["named"][1] is False or re.match("gcc (aarch64|thumb|arm)|arm at|thumb with", target)
    assert found["says"][1] is False or re.search("fixed|movt|i386", target)


@pytest.mark.parametrize("edited", [("named", "local", "calls", "says"), ("shifted", "lookup", "jumps", "word")])
def test_a_changed_constant_counts_only_for_its_own_function(same_constants, target, edited):
    found = same_constants(**{macro: value for name in edited for macro, value in EDITS[name].items()})
    assert [name for name in edited if True in found[name]] == []
    # On ARM, gcc reaches all of a file's tables from one address.
    allowed = {SAME, UNKNOWN} if re.match("gcc (aarch64|thumb|arm)", target) else {SAME}
    # No code points into the table of "shifted", so it may be known by its end, where that of "local" starts.
    if target == "i386" and "shifted" in edited:
        assert False not in found["local"]
        found["local"] = SAME
    assert {
        name: found[name] for name in EDITS if name not in (*edited, "shifted") and found[name] not in allowed
    } == {}
    # Its address may lie in the table before its own.
    assert "shifted" in edited or False not in found["shifted"]


VARIABLES = """
#define KEPT __attribute__((noinline, used))
static struct { long low, high; } limits = { 5, 15 };
KEPT void set(long low, long high) { limits.low = low; limits.high = high; }
KEPT long sum(void) { return limits.low + limits.high; }
KEPT long field(long n) { return n * limits.FIELD; }
KEPT int counts(void) { static int count; return ++count; }
KEPT int looks_up(int n) { static const int table[] = { 7, 1, 9, 4, 8 }; return table[n]; }
#ifdef PADDED
KEPT int counts_too(void) { static int other; return ++other; }
#endif
int start(void) { return 0; }
"""


def test_the_parts_of_a_split_struct_are_not_the_same(offline, tmp_path):
    compare = comparer(offline, tmp_path, clang("-O2", *TARGETS["x86-64"]), VARIABLES, {"FIELD": "low"}, ["field"])
    assert compare(FIELD="high") == {"field": UNKNOWN}
    assert "limits.1" in output("readelf", "-sW", tmp_path / "after/app")
    text = offline.run("annotate", tmp_path / "before/perf.data", tmp_path / "after/perf.data").stdout
    assert "The code may differ: the rows marked ?" in text and "is the same" not in text


def test_a_renumbered_static_is_no_change(offline, tmp_path):
    command = [*GCC_TARGETS["gcc x86-64"], "-O2"]
    compare = comparer(offline, tmp_path, command, VARIABLES, {"FIELD": "low"}, ["counts", "looks_up"])
    assert compare(PADDED=1) == {"counts": UNKNOWN, "looks_up": SAME}


GIANT = """
static const int bounds[] = { 7, 1, 9, BOUND };
int start(int n) { static int count; __asm__ volatile(".rept 120000; inc %eax; .endr"); return bounds[n] + ++count; }
#ifdef PADDED
int counts_too(void) { static int other; return ++other; }
#endif
"""


@pytest.mark.parametrize("edit, wanted", [({"BOUND": 15}, CHANGED), ({"PADDED": 1}, UNKNOWN)])
def test_a_giant_function_has_its_data_compared(offline, tmp_path, edit, wanted):
    compare = comparer(offline, tmp_path, [*GCC_TARGETS["gcc x86-64"], "-O2"], GIANT, {"BOUND": 5}, ["start"])
    assert compare(**edit) == {"start": wanted}


# Each table is reached through an address that lies outside it.
OUTSIDE = """
#define KEPT __attribute__((noinline, used))
volatile int sink;
KEPT int step(int n) { return sink += n; }
static const int years[8] = { 1, 3, 3, 2, 1, 4, 2, YEAR };
KEPT int by_year(long year) { return years[year - 2000]; }
static const int front[] = { 4, 7, 1, 9, 4, 8, 2, 6 };
KEPT int in_front(int n) { return front[n]; }
static const char scores[26] = { 1, 3, 3, 2, 1, 4, 2, 4, 1, 8, 5, 1, 3, 1, 1, 3, 10, 1, 1, 1, 1, 4, 4, 8, 4, LETTER };
KEPT int by_letter(const char *p) { int sum = 0; while (*p) sum += scores[(long)*p++ - 'a']; return sum; }
static const short gaps[] = { BACKWARDS, 4, 10, 23, 57, 132, 301, 701, 1750, 3937, 8858, 9931, 11, 12, 13, 14 };
KEPT void backwards(void) { for (const short *gap = gaps + 16; gap != gaps;) for (int n = *--gap; n--;) step(n); }
static const int behind[] = { 5, 7, 1, 9, 4, 8, 2, 6 };
KEPT int other(int n) { return behind[n]; }
int start(void) { return 0; }
"""
OUTSIDE_MACROS = {"by_year": "YEAR", "by_letter": "LETTER", "backwards": "BACKWARDS"}


@pytest.mark.parametrize("edited", OUTSIDE_MACROS)
def test_a_table_counts_where_the_address_lies_outside_it(offline, tmp_path, target, edited):
    command = GCC_TARGETS.get(target) or clang(*TARGETS[target])
    usual = dict.fromkeys(OUTSIDE_MACROS.values(), 1)
    compare = comparer(offline, tmp_path, [*command, "-O2"], OUTSIDE, usual, [edited])
    assert True not in compare(**{OUTSIDE_MACROS[edited]: 2})[edited]
