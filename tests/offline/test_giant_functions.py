"""A function that is too large to list whole is abridged, and no sample goes missing."""

import bisect
import bz2
import random
import re
import struct

import pytest

from support.big_programs import MACHINES, START, Giant, instructions, mapped, write_elf, BASE
from support.program import Program

SIZE = 560_000  # Over 100,000 instructions of any kind.


def side_of(annotation, side):
    return [row[side] for row in annotation["rows"] if row[side]]


def assert_accounted_for(annotation, side, giant, samples):
    """The entries tile the function along its true instructions, and each has the samples that lie in it."""
    entries, version = side_of(annotation, side), annotation[side]
    starts = [int(entry["address"], 16) for entry in entries]
    assert starts[0] == giant.addresses[0]
    for entry, start, end in zip(entries, starts, [*starts[1:], giant.addresses[-1]], strict=True):
        number = bisect.bisect_left(giant.addresses, start)
        assert giant.addresses[number] == start
        assert end == (start + entry["omitted"] if "omitted" in entry else giant.addresses[number + 1])
    wanted = [0] * len(entries)
    for number, count in samples.items():
        wanted[bisect.bisect_right(starts, giant.addresses[number]) - 1] += count
    assert [entry["samples"] for entry in entries] == wanted and sum(wanted) == version["samples"]

    omitted = [entry for entry in entries if "omitted" in entry]
    assert all(entry["text"] == f"... {entry['omitted']} bytes left out" for entry in omitted)
    keys = {"bytes": "omitted", "samples": "samples", "period": "period"}
    assert version["omitted"] == {key: sum(entry[own] for entry in omitted) for key, own in keys.items()}
    assert f"{version['omitted']['bytes']} bytes are left out" in version["note"]


def spread(code, count, seed):
    return dict.fromkeys(random.Random(seed).sample(range(len(code)), count), 1)


def edits(annotation):
    return [row for row in annotation["rows"] if row["change"] not in ("same", None)]


@pytest.mark.parametrize("kind", MACHINES)
def test_one_version_shows_its_hottest_instructions(offline, tmp_path, kind):
    code = instructions(kind, SIZE, seed=1)
    hot = len(code) - 1000
    samples = spread(code, 5000, seed=2) | {hot: 50}
    giant = Giant.build(tmp_path, kind, code, samples)
    annotation = offline.json("annotate", giant.recording)
    assert_accounted_for(annotation, "after", giant, samples)
    assert annotation["after"]["omitted"]["samples"] > 0 and len(annotation["rows"]) < 70_000
    shown = {int(entry["address"], 16) for entry in side_of(annotation, "after") if "omitted" not in entry}
    assert set(giant.addresses[hot - 3 : hot + 4]) <= shown

    text = offline.run("annotate", giant.recording).stdout
    assert annotation["after"]["note"] in text
    assert sum(map(int, re.findall(r"^ *[\d.]+% +(\d+) ", text, re.M))) == sum(samples.values())


@pytest.mark.parametrize("kind", MACHINES)
def test_two_versions_line_up_behind_their_changes(offline, tmp_path, kind):
    code, other = (instructions(kind, SIZE, seed) for seed in (1, 2))
    first, second, third = (len(code) * part // 4 for part in (1, 2, 3))
    changed = code[:first] + other[:3] + code[first:second] + code[second + 1 :]
    changed[third] = other[5]
    samples = [spread(code, 300, seed=3), spread(changed, 300, seed=4)]
    before = Giant.build(tmp_path / "before", kind, code, samples[0])

    moved = Giant.build(tmp_path / "moved", kind, code, samples[0], padding=64)
    annotation = offline.json("annotate", before.recording, moved.recording)
    assert annotation["same_code"] is True and {row["change"] for row in annotation["rows"]} == {"same"}

    after = Giant.build(tmp_path / "after", kind, changed, samples[1])
    annotation = offline.json("annotate", before.recording, after.recording)
    assert annotation["same_code"] is False
    assert [row["change"] for row in edits(annotation)] == ["added"] * 3 + ["removed", "changed"]
    assert int(edits(annotation)[-1]["after"]["address"], 16) == after.addresses[third]
    assert_accounted_for(annotation, "before", before, samples[0])
    assert_accounted_for(annotation, "after", after, samples[1])

    samples[1] = spread(other, 300, seed=5)
    unlike = Giant.build(tmp_path / "unlike", kind, other, samples[1])
    annotation = offline.json("annotate", before.recording, unlike.recording)
    assert annotation["same_code"] is False
    assert_accounted_for(annotation, "before", before, samples[0])
    assert_accounted_for(annotation, "after", unlike, samples[1])


def test_a_giant_beside_an_ordinary_version(offline, tmp_path):
    code = instructions("x86-64", SIZE, seed=1)
    giant, small = (Giant.build(tmp_path / str(end), "x86-64", code[:end], {7: 2}) for end in (None, 20))
    for sides in ((giant, small), (small, giant)):
        annotation = offline.json("annotate", *(each.recording for each in sides))
        assert annotation["same_code"] is False
        assert [row["change"] for row in annotation["rows"][:20]] == ["same"] * 20
        assert_accounted_for(annotation, "before" if sides[0] is giant else "after", giant, {7: 2})


def calling(folder, every, padding, callee="helper", constant=1):
    """x86-64 code of 1 MB that calls a function after so many additions, and last loads a constant."""
    body, add = bytearray(), b"\x48\x83\xc0\x01"
    while len(body) < 1_000_000:
        body += add * every + b"\xe8" + struct.pack("<i", -(len(body) + len(add) * every + 5 + 16 + padding))
    body += b"\xb8" + struct.pack("<I", constant) + add * 1000
    binary = write_elf(folder / "giant.so", "x86-64", {callee: bytes(16), "padding": bytes(padding), "giant": body})
    recording = mapped(binary)
    recording.sample(1, 2, BASE + START + 16 + padding)
    return recording.write(folder / "perf.data")


@pytest.mark.parametrize(
    "every, later, same_code",
    [
        (500, {"padding": 64}, True),
        (500, {"padding": 64, "constant": 2}, False),
        (500, {"padding": 0, "callee": "other"}, False),
        (0, {"padding": 80}, "true or unknown"),
    ],
    ids=["moved", "moved and changed", "another callee", "nothing but calls"],
)
def test_moved_calls_are_no_change(offline, tmp_path, every, later, same_code):
    annotation = offline.json("annotate", calling(tmp_path / "1", every, 0), calling(tmp_path / "2", every, **later))
    if same_code == "true or unknown":
        assert annotation["same_code"] is not False and not edits(annotation)
    else:
        assert annotation["same_code"] is same_code
    if "constant" in later:
        assert [row["after"]["text"] for row in edits(annotation)] == ["movl    $0x2, %eax"]


@pytest.mark.parametrize("repeated", [b"\0\0", b"\x83\xc0\x01", b"\xb8" * 5])
def test_code_that_reads_from_any_offset_is_read_from_its_start(offline, tmp_path, repeated):
    code = [b"\x90"] + [repeated] * 150_000
    giants = [Giant.build(tmp_path / str(hot), "x86-64", code, {hot: 3}) for hot in (70_000, 90_001)]
    annotation = offline.json("annotate", *(giant.recording for giant in giants))
    assert annotation["same_code"] is True
    assert_accounted_for(annotation, "before", giants[0], {70_000: 3})
    assert_accounted_for(annotation, "after", giants[1], {90_001: 3})


def test_a_guess_at_where_instructions_start_is_owned_up_to(offline, tmp_path):
    moves = bytes(random.Random(1).choices(range(0xB0, 0xB8), k=1_500_000))  # Each is an opcode that takes one byte.
    giant = Giant.build(tmp_path, "x86-64", [moves], {0: 1})
    assert "may be misread" in offline.json("annotate", giant.recording)["after"]["note"]


def test_source_lines_are_kept(offline, tmp_path):
    code = instructions("x86-64", SIZE, seed=1)
    giant = Giant.build(tmp_path, "x86-64", code, {100_003: 1}, per_line=10)
    (sampled,) = [entry for entry in side_of(offline.json("annotate", giant.recording), "after") if entry["samples"]]
    assert sampled["file"].endswith("giant.c") and sampled["line"] == 10_001


def test_without_llvm_the_sampled_addresses_are_abridged(tmp_path):
    code = instructions("aarch64", SIZE, seed=1)
    giant = Giant.build(tmp_path, "aarch64", code, spread(code, 120_000, seed=2))
    annotation = Program(PERFLEDGER_LLVM="").json("annotate", giant.recording, giant.recording)
    assert "LLVM" in annotation["after"]["note"] and "left out" in annotation["after"]["note"]
    assert (
        len(annotation["rows"]) < 70_000 and sum(entry["samples"] for entry in side_of(annotation, "after")) == 120_000
    )


def test_the_lnt_export_says_what_it_leaves_out(offline, tmp_path):
    giant = Giant.build(tmp_path, "aarch64", instructions("aarch64", SIZE, seed=1), {90_000: 1})
    exported = offline.run("export", "--format", "lnt", giant.recording, text=False).stdout
    texts = bz2.BZ2Decompressor().decompress(exported[exported.rindex(b"BZh1") :]).decode().splitlines()
    assert len(texts) < 100 and sum(text.endswith("bytes left out") for text in texts) == 2


def longest_common(a, b):
    lengths = [0] * (len(b) + 1)
    for item in a:
        diagonal = 0
        for j, other in enumerate(b):
            diagonal, lengths[j + 1] = lengths[j + 1], diagonal + 1 if item == other else max(lengths[j : j + 2])
    return lengths[-1]


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_versions_match_as_many_instructions_as_can_be(offline, tmp_path, seed):
    rng = random.Random(seed)
    codes = [instructions("x86-64, one byte each", rng.randrange(70, 500), rng.random()) for _ in range(2)]
    giants = [Giant.build(tmp_path / str(n), "x86-64", code, {0: 1}) for n, code in enumerate(codes)]
    annotation = offline.json("annotate", *(giant.recording for giant in giants))
    assert sum(row["change"] == "same" for row in annotation["rows"]) == longest_common(*codes)
    assert "omitted" not in annotation["after"]
