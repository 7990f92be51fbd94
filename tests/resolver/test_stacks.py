"""Call stacks in each form that a kernel records them."""

import collections
import random

import pytest

from support.recording import (
    BRANCH_STACK,
    CALL_STACK,
    CALLCHAIN,
    DEFERRED,
    HAS_COUNTERS,
    HAS_INDEX,
    IN_KERNEL,
    IN_USER,
    KERNEL,
    KERNEL_TEXT,
    PAGES,
    REGISTERS,
    STACK,
    SYSROOT,
    Recording,
    build_id,
    functions,
)

NAMES = ["parse", "transform", "emit", "checksum"]
SCHEDULE = KERNEL_TEXT + 0x110
MACHINE, GROUPS = 6, 17
FRAME, LINK, STACK_POINTER, COUNTER = 29, 30, 31, 32  # AArch64's registers.


def at(name, start=PAGES):
    return start + functions()[name][0] + 16


def after_call_at_end(name):
    """A return address that is already outside its function."""
    return PAGES + sum(functions()[name])


def mapped(order="<", fields=CALLCHAIN, start=PAGES):
    recording = Recording(order, fields)
    recording.map_kernel()
    for pid in (1, 2):
        recording.map(pid, 1, start, known_by=build_id())
    return recording


@pytest.fixture
def export(offline, tmp_path):
    """A recording's stacks with their periods, and the messages about it."""
    kallsyms = tmp_path / "kallsyms"
    kallsyms.write_text(f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT + 0x100:x} T schedule\n")

    def run(recording):
        done = offline.run(
            "export", "--format", "folded", "--symfs", SYSROOT, "--kallsyms", kallsyms, recording.write(tmp_path / "a")
        )
        return {line.rsplit(" ", 1)[0]: int(line.split()[-1]) for line in done.stdout.splitlines()}, done.stderr

    return run


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("more", [0, HAS_INDEX, HAS_INDEX | HAS_COUNTERS])
def test_the_processors_calls_replace_the_frame_pointers(export, order, more):
    recording = mapped(order, CALLCHAIN | BRANCH_STACK)
    recording.branch_type = CALL_STACK | more
    # A caller is named by its call itself, which may be its first instruction. `transform` jumped on to `emit`.
    calls = [(at("parse") - 16, at("transform") - 16, 0), (at("main"), at("parse") - 16, 0)]
    counters = recording.words(7, 7) if more & HAS_COUNTERS else b""
    recording.sample(1, 2, at("emit"), 1, callers=[at("checksum"), 0xBAD], branches=calls, rest=counters)
    chain = [IN_KERNEL, SCHEDULE, IN_USER, at("emit"), 0xBAD]
    recording.sample(1, 2, SCHEDULE, 2, KERNEL, chain=chain, branches=calls, rest=counters)
    recording.sample(1, 2, SCHEDULE, 4, KERNEL, chain=chain[:2], branches=calls, rest=counters)
    recording.sample(1, 2, at("main"), 8)
    assert export(recording) == (
        {"main;parse;emit": 1, "main;parse;emit;schedule": 2, "main;parse;transform;schedule": 4, "main": 8},
        "",
    )


def test_the_latest_jumps_are_no_callers(export):
    recording = mapped(fields=CALLCHAIN | BRANCH_STACK)
    recording.sample(1, 2, at("emit"), callers=[at("main")], branches=[(at("parse"), at("emit"), 0)])
    assert export(recording)[0] == {"main;emit": 1}


def add_user_part(recording, pid, cookie, *addresses):
    recording.add_timed(22, 2, recording.words(cookie, len(addresses), *addresses), pid, 3)


@pytest.mark.parametrize("seed", range(6))
def test_a_deferred_chain_joins_its_samples_wherever_it_stands(export, seed):
    rng, recording = random.Random(seed), mapped("<>"[seed % 2])
    expected, unjoined = collections.Counter(), 0
    for number in range(3000):
        pid, cookie = 1 + number % 2, 2**32 + number // 2  # Two threads may use one cookie.
        *callers, leaf = ["main", *rng.choices(NAMES, k=rng.randrange(1, 4))]
        is_lost = rng.random() < 0.05
        for _ in range(0 if is_lost else rng.randrange(1, 3)):  # Each event may report it.
            add_user_part(recording, pid, cookie, at(leaf), *map(after_call_at_end, reversed(callers)))
        for _ in range(rng.randrange(3)):
            period, unjoined = rng.randrange(1, 1000), unjoined + is_lost
            if rng.random() < 0.5:
                recording.sample(pid, 2, SCHEDULE, period, KERNEL, chain=[IN_KERNEL, SCHEDULE, DEFERRED, cookie])
                expected["schedule" if is_lost else ";".join([*callers, leaf, "schedule"])] += period
            else:
                recording.sample(pid, 2, at(leaf), period, chain=[DEFERRED, cookie])
                expected[leaf if is_lost else ";".join([*callers, leaf])] += period
    if seed:
        rng.shuffle(recording.records)
    stacks, messages = export(recording)
    assert stacks == expected
    assert f"stacks of {unjoined} samples lack their user part" in messages and "broken" not in messages


def test_more_samples_than_may_wait_are_still_joined(export):
    recording = mapped()
    add_user_part(recording, 1, 5, at("emit"), at("main"))
    recording.sample(1, 2, SCHEDULE, 1, KERNEL, chain=[IN_KERNEL, *[SCHEDULE] * 100, DEFERRED, 5])
    recording.records += recording.records[-1:] * 49_999
    assert export(recording) == ({"main;emit" + ";schedule" * 100: 50_000}, "")


def test_a_user_part_is_no_sample_and_a_damaged_one_is_an_error(offline, tmp_path):
    recording = mapped()
    recording.sample(1, 2, at("emit"), chain=[DEFERRED, 5])
    add_user_part(recording, 1, 5, at("emit"), at("main"))
    for options in [], ["--stacks"]:
        assert offline.json("profile", *options, recording.write(tmp_path / "a"))["events"][0]["samples"] == 1
    recording.add_timed(22, 2, recording.words(6, 2**61), 1, 3)
    assert "deferred call chain" in offline.fails("profile", "--stacks", recording.write(tmp_path / "a"))


def user_state(recording, ip, link, stack=None):
    """The registers and the stack of a sample, for a recording that has the four above."""
    recording.user_registers = 1 << FRAME | 1 << LINK | 1 << STACK_POINTER | 1 << COUNTER
    registers = recording.words(2, 0x7000, link, 0x7000, ip)
    return registers + (recording.words(8 * len(stack), *stack, 8 * len(stack)) if stack else b"")


@pytest.mark.parametrize("bits", [36, 39, 42, 47, 48, 52])
@pytest.mark.parametrize("fields", [0, REGISTERS, REGISTERS | STACK], ids=["chain", "link-register", "dwarf"])
def test_return_addresses_lose_their_signatures(export, bits, fields):
    rng, start = random.Random(bits), 2**bits // 3 * 2 & -PAGES
    recording = mapped(fields=CALLCHAIN | fields, start=start)
    recording.feature(MACHINE, recording.text("aarch64"))

    def signed(name):
        return at(name, start) + 16 | rng.getrandbits(55 - bits) << bits

    for _ in range(50):
        ip, callers = at("emit", start), [signed("main"), signed("_start")]
        state = user_state(recording, ip, callers[0], [0, callers[1], 0, 0, 0, 0] if fields & STACK else None)
        recording.sample(1, 2, ip, callers=callers[bool(fields) :], rest=state if fields else b"")
    assert export(recording) == ({"_start;main;emit": 50}, "")


def test_on_other_machines_a_wild_address_is_not_trimmed_to_a_function(export):
    recording = mapped()
    recording.feature(MACHINE, recording.text("x86_64"))
    recording.sample(1, 2, at("emit"), callers=[at("main") | 1 << 50])
    assert export(recording)[0] == {"[unknown];emit": 1}


@pytest.mark.parametrize("counted", ["itself", "its-group", "another-group"])
def test_branch_counters_do_not_shift_the_registers(export, counted):
    recording = mapped(fields=CALLCHAIN | BRANCH_STACK | REGISTERS | STACK)
    state = user_state(recording, at("emit"), at("main") + 16, [0] * 6)
    recording.branch_type = HAS_COUNTERS
    if counted != "itself":
        recording.add(64, 0, recording.attr())
        recording.branch_type = 0
        leader, members = (0, 2) if counted == "its-group" else (1, 1)
        recording.feature(GROUPS, recording.pack("I", 1) + recording.text("g") + recording.pack("II", leader, members))
    counters = b"" if counted == "another-group" else recording.words(0, 3, 1)
    recording.sample(1, 2, at("emit"), branches=[(at("emit"), at("emit"), 0)] * 3, rest=counters + state)
    assert export(recording)[0] == {"main;emit": 1}


@pytest.mark.parametrize(
    "chains, advice",
    [
        pytest.param({(): 70, ("main",): 30}, "70% of the call stacks are broken", id="no-callers"),
        pytest.param({(None, None): 90, ("main",): 10}, "90% of the call stacks are broken", id="wild-callers"),
        pytest.param({(): 40, ("main",): 60}, None, id="a-minority"),
        pytest.param({("main", None): 100}, None, id="wild-beyond-main"),
        pytest.param({(): 5}, None, id="too-few"),
    ],
)
def test_mostly_broken_stacks_get_advice(export, chains, advice):
    recording = mapped()
    for callers, count in chains.items():
        for _ in range(count):
            recording.sample(1, 2, at("emit"), callers=[at(name) if name else 0xBAD for name in callers])
    for _ in range(200):  # A kernel thread has no user frames to break.
        recording.sample(0, 2, SCHEDULE, mode=KERNEL, chain=[IN_KERNEL, SCHEDULE])
    messages = export(recording)[1]
    if advice:
        assert advice in messages and "-fno-omit-frame-pointer" in messages and "--call-graph dwarf" in messages
    else:
        assert not messages


def test_a_step_out_of_the_vdso_does_not_make_a_stack_whole(export):
    recording = mapped()
    recording.map(1, 1, 4 * PAGES, "[vdso]")
    for _ in range(20):
        recording.sample(1, 2, 4 * PAGES, callers=[at("emit"), 0xBAD])
    assert "100% of the call stacks are broken" in export(recording)[1]


def test_thumb_code_is_not_told_to_keep_frame_pointers(export):
    recording = mapped()
    recording.feature(MACHINE, recording.text("armv7l"))
    for _ in range(20):
        recording.sample(1, 2, at("emit"))
    messages = export(recording)[1]
    assert "--call-graph dwarf" in messages and "-fno-omit-frame-pointer" not in messages


@pytest.mark.parametrize("kind, name", [(4, "ARM SPE"), (1, "Intel PT"), (99, "hardware")])
def test_a_skipped_trace_is_named(offline, tmp_path, kind, name):
    recording = mapped(fields=0)
    recording.add(70, 0, recording.pack("IIQ", kind, 0, 8))
    recording.add(71, 0, recording.pack("QQQIIII", 64, 0, 0, 0, 0, 0, 0))
    recording.records.append(bytes(range(64)))
    assert f"{name} trace was skipped" in offline.run("profile", recording.write(tmp_path / "a")).stderr
