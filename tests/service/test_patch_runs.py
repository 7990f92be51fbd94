"""A patch run is compared with its base, and is in no history."""

import pytest

from support.event_recording import EventRecording, store_nights
from support.nights import Nights, by_name, gate
from support.recording import SYSROOT


@pytest.fixture
def nights(perfledger, tmp_path):
    return Nights(perfledger, tmp_path)


def push(nights, label, level, *options):
    nights.send("patch", nights.suite(level), "--try", label, *options)
    return gate(nights.program, f"bot@try/{label}")


def base_of(program, label):
    before = program.json("diff", f"bot@try/{label}")["before"]
    return before and (before["branch"], before["order"])


def test_each_push_is_judged_against_the_base_and_joins_no_history(perfledger, nights):
    nights.levels([1] * 12)
    assert [push(nights, *each) for each in [("a", 1.2), ("a", 1.2), ("b", 1), ("a", 1.2), ("a", 1)]] == [3, 3, 0, 3, 0]
    assert perfledger.json("regressions") == []
    assert perfledger.json("show", "bot@latest")["run"]["order"] == "12"
    assert [len(each["points"]) for each in perfledger.json("history", "t")] == [12]
    assert len(perfledger.json("runs")) == 12
    tries = perfledger.json("runs", "--tries")
    assert [(run["order"], run["patch"]["replaced"]) for run in tries] == [
        ("try/b", False),
        ("try/a~1", True),
        ("try/a", False),
    ]
    assert by_name(perfledger.json("diff", "bot@try/a~1", "bot@try/a")["tests"])["t"]["verdict"] == "improved"
    assert gate(perfledger, "bot@try/a", "bot@try/a~1") == 3


def test_the_base_stays_when_the_main_line_moves_on(perfledger, nights):
    nights.levels([1] * 10)
    assert push(nights, "a", 1.1) == 3
    nights.levels([1.2] * 6)
    assert (base_of(perfledger, "a"), gate(perfledger, "bot@try/a")) == ((None, "10"), 3)
    assert (push(nights, "b", 1.1, "--against", "10"), push(nights, "c", 1.1)) == (3, 0)
    assert push(nights, "d", 1, "--against", "3") == 0


def test_a_base_that_is_missing_cannot_be_judged_until_it_comes(perfledger, nights):
    assert push(nights, "first", 1) == 4
    nights.levels([1] * 5)
    assert push(nights, "a", 1.2, "--against", "6") == 4
    assert "neither the patch's base, 6," in perfledger.json("diff", "bot@try/a")["notes"][0]
    nights.levels([1])
    assert gate(perfledger, "bot@try/a") == 3
    assert [push(nights, "self", 1, "--against", "try/self") for _ in range(2)] == [4, 4]


def test_a_patch_of_a_branch(perfledger, nights):
    nights.levels([1] * 10)
    nights.send(11, nights.suite(0.8), "--branch", "release")
    assert (push(nights, "a", 1, "--branch", "release"), base_of(perfledger, "a")) == (3, ("release", "11"))
    assert (push(nights, "b", 1, "--branch", "unknown"), base_of(perfledger, "b")) == (0, (None, "10"))


def test_a_patch_that_undoes_last_nights_improvement(perfledger, nights):
    nights.levels([1] * 20 + [0.8])
    assert (push(nights, "undoes", 1), push(nights, "half", 0.9), push(nights, "keeps", 0.8)) == (3, 3, 0)


def test_an_empty_push_replaces_one_that_passed(perfledger, nights):
    nights.levels([1] * 5)
    assert push(nights, "a", 1) == 0
    nights.send("patch", {}, "--try", "a")
    assert gate(perfledger, "bot@try/a") == 4


def test_shards_join_the_push_of_their_revision(perfledger, nights):
    nights.add(8, lambda _: {"a": nights.noisy(1), "b": nights.noisy(1)})
    for revision, level, status in (("v1", 1, 0), ("v2", 2, 3), ("v3", 1, 0)):
        first = nights.send(revision, {"a": nights.noisy(level)}, "--try", "pr", "--merge", "append")
        second = nights.send(revision, {"b": nights.noisy(1)}, "--try", "pr", "--merge", "append")
        assert perfledger.json("show", "bot@try/pr")["run"]["runs"] == [first, second]
        assert gate(perfledger, "bot@try/pr") == status
    assert [run["patch"]["revision"] for run in perfledger.json("runs", "--tries")] == ["v2", "v2", "v3", "v3"]


def test_a_patch_leaves_its_machine_alone(perfledger, database, nights):
    nights.send(1, nights.suite(), os="old", kernel="6.1")
    nights.send("patch", nights.suite(), "--try", "a", os="new", extra="x")
    nights.send("patch", nights.suite(), "--try", "b", os="old")
    nights.send(2, nights.suite(), "--select-machine", "match", os="old")
    assert database.value("SELECT machine_fields FROM runs WHERE revision = '2'") == {"os": "old", "kernel": "6.1"}
    differences = [perfledger.json("diff", f"bot@try/{label}")["machine_differences"] for label in "ab"]
    assert [[each["field"] for each in listed] for listed in differences] == [["os", "extra"], []]


def test_the_functions_of_a_patch(perfledger, tmp_path):
    store_nights(perfledger, tmp_path, [EventRecording().work(0.25) for _ in range(6)])
    folder = EventRecording().work(0.25, emit=2).write(tmp_path / "patch" / "t.perf_data").parent
    perfledger.run("ingest", "--machine", "bot", "--try", "a", "--symfs", SYSROOT, folder)
    assert perfledger.json("diff", "bot@try/a")["tests"][0]["culprit"]["name"] == "emit"


def test_the_base_machines_noise_decides(perfledger, tmp_path):
    for machine, noise, status in (("quiet", 0.002, 3), ("noisy", 0.03, 0)):
        nights = Nights(perfledger, tmp_path, machine)
        nights.levels([1] * 20, noise=noise)
        nights.send(21, {"t": [1.0, 1.001, 1.002]})
        nights.send("patch", {"t": [1.042, 1.043, 1.044]}, "--try", "a")
        assert gate(perfledger, f"{machine}@try/a") == status


def many(nights, level, spread=0.002):
    return [level * nights.random.lognormvariate(0, spread) for _ in range(100)]


@pytest.mark.parametrize(
    "minutes, spread, level, finding",
    [
        ((1, 61), 0.002, 1.042, "changed"),
        ((1, 61), 0.002, 1.015, "changed"),
        ((1, 61), 0.002, 1.005, "too-small"),
        ((1, 61), 0.01, 1.03, "changed"),
        ((61, 120), 0.002, 1.042, "changed"),
        ((61, 120), 0.01, 1.03, "within-noise"),
        ((600, 660), 0.002, 1.042, "within-noise"),
    ],
)
@pytest.mark.parametrize("base", [(), ("--try", "base")])
def test_many_samples_count_if_they_are_of_one_sitting(perfledger, nights, minutes, spread, level, finding, base):
    nights.send(1, {"t": many(nights, 1, spread)}, *base, minutes=(0, 60))
    against = ("--against", "try/base") if base else ()
    nights.send("patch", {"t": many(nights, level, spread)}, "--try", "a", *against, minutes=minutes)
    assert perfledger.json("diff", "bot@try/a")["tests"][0]["metrics"][0]["finding"] == finding


def test_taking_turns_beats_a_noisy_history_without_false_alarms(perfledger, nights):
    names = [f"t{n}" for n in range(300)]
    nights.add(12, lambda _: {name: nights.noisy(1, 0.03) for name in names})
    tonight = {name: nights.random.lognormvariate(0, 0.03) for name in names}
    nights.send(13, {name: many(nights, tonight[name], 0.01) for name in names}, minutes=(600, 660))
    patched = {name: many(nights, tonight[name] * (1.03 if name == "t0" else 1), 0.01) for name in names}
    nights.send("patch", patched, "--try", "a", minutes=(601, 661))
    tests = perfledger.json("diff", "bot@try/a")["tests"]
    assert [(test["name"], test["verdict"]) for test in tests if test["verdict"] != "unchanged"] == [
        ("t0", "regressed")
    ]


def test_a_patch_that_slows_all_tests_a_little(perfledger, nights):
    def tests_at(level):
        return {f"t{n}": nights.noisy(level, 0.01) for n in range(100)}

    nights.add(30, lambda _: tests_at(1))
    for level, verdict, status in ((1.015, "regressed", 3), (1, "unchanged", 0), (0.985, "improved", 0)):
        nights.send("patch", tests_at(level), "--try", "a")
        comparison = perfledger.json("diff", "bot@try/a")
        assert (comparison["metrics"][0]["verdict"], gate(perfledger, "bot@try/a")) == (verdict, status)
        assert comparison["summary"]["regressed"] <= 2


def test_a_patch_that_changes_every_test_is_not_taken_for_noise(perfledger, nights):
    nights.add(1, lambda _: {f"t{n}": nights.noisy(1) for n in range(40)})
    nights.send("patch", {f"t{n}": nights.noisy(2 if n % 2 else 0.5) for n in range(40)}, "--try", "a")
    summary = perfledger.json("diff", "bot@try/a")["summary"]
    assert (summary["regressed"], summary["improved"]) == (20, 20)


@pytest.mark.parametrize("revision", ["patch", "0123abcd-dirty"])
def test_pushes_in_shards_are_told_apart_without_a_commit(perfledger, nights, revision):
    def send(names, level=1):
        tests = {name: nights.noisy(level if name == "a" else 1) for name in names}
        return nights.send(revision, tests, "--try", "pr", "--merge", "append")

    nights.add(8, lambda _: {name: nights.noisy(1) for name in "abcdef"})
    first = [send("abc"), send("def")]
    assert gate(perfledger, "bot@try/pr") == 0
    second = [send("abc", 2), send("def"), send("e"), send("e")]
    assert [perfledger.json("show", f"bot@try/{name}")["run"]["runs"] for name in ("pr~1", "pr")] == [first, second]
    assert gate(perfledger, "bot@try/pr") == 3


def test_repeats_of_a_commit_add_samples(perfledger, nights):
    runs = [nights.send("0123abcd", nights.suite(), "--try", "pr", "--merge", "append") for _ in range(3)]
    assert perfledger.json("show", "bot@try/pr")["run"]["runs"] == runs


def names_in(program, name):
    return sorted(test["name"] for test in program.json("show", f"bot@try/{name}")["tests"])


@pytest.mark.parametrize("suffix", ["", "-dirty"])
def test_the_shards_of_two_pushes_may_arrive_in_turn(perfledger, nights, suffix):
    def send(revision, test):
        nights.send(revision + suffix, {test: [1.0]}, "--try", "a", "--merge", "append")

    old, new = "a" * 40, "b" * 40
    for revision, test in [(old, "old1"), (new[:9], "new1"), (old[:9], "old2"), (new, "new2")]:
        send(revision, test)
    assert (names_in(perfledger, "a~1"), names_in(perfledger, "a")) == (["old1", "old2"], ["new1", "new2"])
    send(old, "old1")
    assert (names_in(perfledger, "a~1"), names_in(perfledger, "a")) == (["new1", "new2"], ["old1"])


def test_each_push_keeps_the_base_that_was_sent_before_it(perfledger, nights):
    nights.levels([1] * 8)
    for job, level in enumerate([1, 0.8]):
        nights.send(f"v{job}", nights.suite(level), "--try", "base")
        nights.send(f"v{job}", nights.suite(level), "--try", "a", "--against", "try/base")
    assert [base_of(perfledger, label)[1] for label in ("a~1", "a")] == ["try/base~1", "try/base"]
    assert any("different bases" in note for note in perfledger.json("diff", "bot@try/a~1", "bot@try/a")["notes"])
