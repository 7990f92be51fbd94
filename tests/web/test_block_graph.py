"""The control-flow graph and the marked parts that the API gives, held against objdump and addr2line."""

import re
import urllib.parse

import pytest

from support.big_programs import Giant
from support.inlining import PERIOD, SOURCE, TRIPLES, Optimised, line_of
from support.openapi import check_reply
from support.peers import output
from support.runs import ingest

CONDITIONS = "eq|ne|cs|cc|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le"
ALWAYS = re.compile(r"(jmp|b|b\.[nw])$")
SOMETIMES = re.compile(rf"(j\w+|b\.?({CONDITIONS})(\.[nw])?|[ct]bn?z)$")


def annotation(server, symbol, run=1, test="app", status=200, **query):
    words = urllib.parse.urlencode({"test": test, "symbol": symbol, **query})
    reply = server.get(f"/api/v1/runs/{run}/annotation?{words}", status)
    check_reply("/api/v1/runs/{run}/annotation", reply)
    return reply.json


def branches(objdump, path, start, size):
    """By the address of each direct branch: its target, and whether it has a condition."""
    bounds = [f"--start-address={start}", f"--stop-address={start + size}"]
    listing = output(objdump, "-d", "--no-show-raw-insn", *bounds, path)
    lines = re.findall(r"^ *([0-9a-f]+):\t(\S+)[ \t]+(?:[^#;@\n]*, |\w+, #\d+, )?([0-9a-f]+) <", listing, re.M)
    return {
        int(address, 16): (int(target, 16), not ALWAYS.match(mnemonic))
        for address, mnemonic, target in lines
        if ALWAYS.match(mnemonic) or SOMETIMES.match(mnemonic)
    }


def assert_agrees(graph, expected):
    blocks, version = graph["blocks"], graph["version"]
    start = int(version["address"], 16)
    assert sum(block["samples"] for block in blocks) == version["samples"]
    ends = set()
    for index, block in enumerate(blocks):
        if block["kind"] != "code":
            continue
        last, end = int(block["instructions"][-1]["address"], 16), int(block["end"], 16)
        edges = [edge for edge in graph["edges"] if edge["from"] == index and edge["kind"] != "table"]
        found = {int(blocks[edge["to"]]["address"], 16) for edge in edges}
        ends.add(last)
        if last in expected:
            target, has_condition = expected[last]
            is_inside = start <= target < start + version["size"]
            assert found == {*[target] * is_inside, *[end] * has_condition}, block
            assert block["exits"] == ([] if is_inside else ["jump"]), block
        else:
            assert found <= {end}, block
            assert block["exits"] or any(edge["from"] == index for edge in graph["edges"]), block
    assert ends >= expected.keys()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("machine, flags", [*((machine, ()) for machine in TRIPLES), ("armv7", ("-marm",))])
def test_blocks_and_edges_agree_with_objdump(perfledger, server, tmp_path, machine, compiler, flags):
    flags += ("--param=case-values-threshold=4",) * (compiler == "gcc")
    built = Optimised(tmp_path / "run", *flags, compiler=compiler, machine=machine)
    built.record(dict.fromkeys(built.instructions("intern") + built.instructions("interpret"), 1))
    ingest(perfledger, built.folder)
    graphs = {name: annotation(server, name, graph="after") for name in ("intern", "interpret")}
    for name, graph in graphs.items():
        assert_agrees(graph, branches(built.objdump, built.path, *built.functions[name]))
        assert not any("unknown" in block["exits"] for block in graph["blocks"])
    # The hash's loop, and the two nested ones.
    assert len({edge["to"] for edge in graphs["intern"]["edges"] if edge["back"]}) == 3
    blocks, edges = graphs["interpret"]["blocks"], graphs["interpret"]["edges"]
    assert len({edge["to"] for edge in edges if blocks[edge["from"]]["kind"] == "table"}) == 8


UNKNOWN_JUMPS = {
    # jmp *%rax, and then two returns that only it may lead to.
    "x86-64": [b"\xff\xe0", b"\xc3", b"\xc3"],
    # br x0; ret; ret
    "aarch64": [b"\x00\x00\x1f\xd6", b"\xc0\x03\x5f\xd6", b"\xc0\x03\x5f\xd6"],
    # bx r3, and then a branch, which is no row of a table; bx lr
    "thumb": [b"\x18\x47", b"\xff\xe7", b"\x70\x47"],
}


@pytest.mark.parametrize("kind", UNKNOWN_JUMPS)
def test_a_jump_with_unknown_targets_has_no_edges(perfledger, server, tmp_path, kind):
    ingest(perfledger, Giant.build(tmp_path / "run", kind, UNKNOWN_JUMPS[kind], {0: 1, 1: 1}).recording.parent)
    graph = annotation(server, "giant", test="giant", graph="after")
    jump, orphan, _ = graph["blocks"]
    assert (jump["exits"], orphan["entered"]) == (["unknown"], False)
    assert all(edge["from"] != 0 for edge in graph["edges"])


def marked(listing, side):
    return {int(row[side]["address"], 16) for row in listing["rows"] if row[side] and row[side].get("marked")}


def test_a_part_marks_what_addr2line_puts_within_it(perfledger, server, tmp_path):
    builds = {
        "before": Optimised(tmp_path / "before"),
        "after": Optimised(tmp_path / "after", source=SOURCE.replace("volatile", "\n\nvolatile", 1)),
    }
    for order, built in enumerate(builds.values(), 1):
        built.record(dict.fromkeys(built.instructions("intern"), 1))
        ingest(perfledger, built.folder, order)
    call = line_of("h = mix(h")
    by_callee = annotation(server, "intern", 2, inlined="hash")
    by_line = annotation(server, "intern", 2, line=f"string.c:{call + 2}")
    for (side, built), line in zip(builds.items(), (call, call + 2), strict=True):
        frames = built.frames("intern").items()
        assert marked(by_callee, side) == {address for address, chain in frames if "hash" in dict(chain)}
        assert marked(by_line, side) == {at for at, chain in frames if f"string.c:{line}" in dict(chain).values()}
        assert by_line[side]["marked"]["period"] == len(marked(by_line, side)) * PERIOD > 0
    for loop in annotation(server, "intern", 2, by="loop")["parts"]:
        listing = annotation(server, "intern", 2, loop=loop["name"], hot="true")
        assert {side: listing[side]["marked"]["period"] for side in builds} == loop["inclusive"]
    for wrong in ({"line": "12"}, {"block": "0x20-0x10"}, {"line": "a:1", "loop": "b"}, {"graph": "both"}):
        assert annotation(server, "intern", 2, status=400, **wrong)["error"]


def test_a_part_leads_to_the_clone_that_has_it(perfledger, server, tmp_path):
    built = Optimised(tmp_path / "run")
    samples = {built.address("intern", "hash"): 50, built.address("interpret", line=line_of("case 3")): 5}
    built.rename(interpret="intern.cold")
    built.record(samples)
    ingest(perfledger, built.folder)
    version = annotation(server, "intern", line=f"string.c:{line_of('case 3')}")["after"]
    assert (version["raw_name"], version["marked"]["samples"]) == ("intern.cold", 5)


@pytest.mark.parametrize(
    "later, others, regressed",
    [((100, 400), 500, {"mix"}), ((112, 215), 500, set()), ((200, 400), 1000, set())],
    ids=["one part", "chance", "a slow machine"],
)
def test_only_a_part_beyond_noise_has_a_verdict(offline, tmp_path, later, others, regressed):
    built = Optimised(tmp_path)
    places = built.address("intern", "intern"), built.address("intern", "mix")
    before = built.record(dict(zip(places, (100, 200), strict=True)), 500, "before")
    after = built.record(dict(zip(places, later, strict=True)), others, "after")
    parts = offline.json("annotate", "--by", "inline", "--symbol", "intern", before, after)["parts"]
    assert {part["name"]: part["verdict"] for part in parts} == {
        name: "regressed" if name in regressed else "unchanged" for name in ("intern", "hash", "mix")
    }
