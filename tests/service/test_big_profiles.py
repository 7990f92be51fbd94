"""Many stacks, deep stacks and a giant function, from ingest to each consumer."""

import collections
import gzip

import pytest

from support.big_programs import Giant, instructions, stacks_recording
from support.runs import ingest

STACKS = {
    "wide": [[0, 1 + n // 200, 1 + n % 200] for n in range(40_000)],
    "many symbols": [[0, 1, n] for n in range(2, 20_000)],
    "deep": [[0] + [1] * 7998 + [n] for n in (2, 3, 3)],
}


@pytest.mark.parametrize("shape", STACKS)
def test_every_consumer_has_every_sample(perfledger, serve, tmp_path, shape):
    stacks = STACKS[shape]
    recording = stacks_recording(tmp_path / "night", stacks)
    for order in (1, 2):
        ingest(perfledger, recording.parent, order)

    wanted = collections.Counter(";".join(f"f{number}" for number in stack) for stack in stacks)
    folded = perfledger.run("export", "--format", "folded", "--count", "samples", "bot@1", "bot@2").stdout
    assert folded.splitlines() == sorted(f"{stack} {count} {count}" for stack, count in wanted.items())
    pprof = gzip.decompress(perfledger.run("export", "--format", "pprof", "bot@2", text=False).stdout)
    assert len(pprof) < 100 * sum(map(len, stacks))
    assert ["100.00%", str(len(stacks))] in [
        line.split()[:2]
        for line in perfledger.run("profile", "--stacks", recording).stdout.splitlines()
        if line.endswith(" f0")
    ]
    called = sum(stack[1] == 1 for stack in stacks)
    calls = perfledger.run("show", "--calls", "f1", "bot@2").stdout
    assert [line.split()[1] for line in calls.splitlines() if line.endswith(" f0")] == [str(called)]
    assert perfledger.json("diff", "bot@2")["summary"]["unchanged"] == 1

    nodes = serve("--workers", 0).get("/api/v1/runs/2/stacks?test=stacks").json["nodes"]
    assert (nodes[1]["name"], nodes[1]["before"], nodes[1]["after"]) == ("f0", *[1000 * len(stacks)] * 2)
    assert len(nodes) == {"wide": 202, "many symbols": 3, "deep": 8002}[shape]


def test_a_tree_of_too_many_nodes_ends_in_a_mark(perfledger, serve, tmp_path):
    ingest(perfledger, stacks_recording(tmp_path, [[n] + [0] * 2499 for n in range(100)]).parent)
    nodes = serve("--workers", 0).get("/api/v1/runs/1/stacks?test=stacks").json["nodes"]
    marks = [node for node in nodes if node["name"] == "[deeper calls left out]"]
    assert len(nodes) == 200_001 and len(marks) == 100 and sum(node["after"] for node in marks) == nodes[0]["after"]


def test_a_stored_giant_is_listed_as_its_recording_is(perfledger, serve, tmp_path):
    code = instructions("thumb", 500_000, seed=1)
    giants = [Giant.build(tmp_path / str(n), "thumb", code[n:], {50_000: 3, 99_000: 1}) for n in (1, 2)]
    for order, giant in enumerate(giants, 1):
        ingest(perfledger, giant.recording.parent, order)
    annotation = perfledger.json("annotate", *(giant.recording for giant in giants))
    assert annotation["after"]["omitted"]["bytes"] > 490_000
    assert perfledger.json("annotate", "bot@1", "bot@2") == annotation
    assert serve("--workers", 0).get("/api/v1/runs/2/annotation?test=giant").json == annotation
