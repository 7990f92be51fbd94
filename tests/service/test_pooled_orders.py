"""MACHINE@ORDER is all runs at that order: shards add tests, and repeats add samples. An id is one run."""

import pytest

from support.event_recording import EventRecording
from support.nights import Nights, by_name, gate, spike_tonight
from support.recording import SYSROOT

APPEND = ("--merge", "append")
FAILED = {"execution_time": [0.001], "execution_status": 1}


@pytest.fixture
def nights(perfledger, tmp_path):
    return Nights(perfledger, tmp_path)


def test_a_slowdown_in_any_shard_fails_the_gate(perfledger, nights):
    for order in range(1, 11):
        first = nights.send(order, {"a": nights.noisy(2 if order == 10 else 1)}, *APPEND)
        second = nights.send(order, {"b": nights.noisy(1)}, *APPEND)
    pooled = perfledger.json("diff", "bot@10")
    assert (pooled["after"]["runs"], pooled["before"]["runs"]) == ([first, second], [first - 2, second - 2])
    assert {test["name"]: test["verdict"] for test in pooled["tests"]} == {"a": "regressed", "b": "unchanged"}
    assert [gate(perfledger, run) for run in ("bot@10", "bot@latest", f"@{second}", first, second)] == [3, 3, 3, 3, 0]
    shown = perfledger.json("show", "bot@10")
    assert (shown["run"]["tests"], shown["run"]["runs"], list(by_name(shown["tests"]))) == (
        2,
        [first, second],
        ["a", "b"],
    )
    assert list(by_name(perfledger.json("show", second)["tests"])) == ["b"]


def test_a_test_that_is_run_again_hides_no_other(perfledger, nights):
    nights.levels([1] * 10)
    nights.send(10, {"other0": nights.noisy(1)}, *APPEND)
    nights.levels([1.3])
    assert perfledger.json("diff", "bot@11")["summary"]["added"] == 0
    assert gate(perfledger, "bot@11") == 3


def test_a_repeat_adds_samples_and_can_clear_a_spike(perfledger, nights):
    nights.levels([1] * 10 + [1.5])
    assert gate(perfledger, "bot@11") == 3
    again = nights.send(11, {"t": [1.0]}, *APPEND)
    assert gate(perfledger, "bot@11") == 0
    assert len(perfledger.json("show", "--test", "t", "bot@11")["tests"][0]["metrics"]["execution_time"]) == 4
    (history,) = perfledger.json("history", "t", "--last", 2)
    assert [(point["order"], len(point["samples"])) for point in history["points"]] == [("10", 3), ("11", 4)]
    assert by_name(perfledger.json("diff", again - 1, again)["tests"])["t"]["verdict"] == "improved"
    assert by_name(perfledger.json("diff", again, again - 1)["tests"])["t"]["verdict"] == "regressed"


@pytest.mark.parametrize(
    "again, finding",
    [({"t0": [1.2]}, "changed"), ({"t0": [1.0]}, "within-noise"), ({"t0": {"compile_time": 1}}, "unconfirmed")],
)
@pytest.mark.parametrize("patch", [False, True])
def test_running_a_test_again_settles_an_unconfirmed_jump(perfledger, nights, again, finding, patch):
    def found():
        return by_name(by_name(perfledger.json("diff", name)["tests"])["t0"]["metrics"])["execution_time"]["finding"]

    spike_tonight(nights)
    order, name, options = ("a" * 40, "bot@try/a", ("--try", "a", "--against", 30)) if patch else (31, "bot@31", ())
    if patch:
        nights.send(order, {f"t{n}": nights.noisy(1 if n else 1.2, samples=1) for n in range(100)}, *options)
    assert found() == "unconfirmed"
    for _ in range(2):
        nights.send(order, again, *options, *APPEND)
    assert (found(), gate(perfledger, name)) == (finding, 3 if finding == "changed" else 0)


def test_the_last_run_of_a_test_says_whether_it_failed(perfledger, nights):
    nights.levels([1] * 6)
    nights.send(7, {**nights.suite(), "t": FAILED})
    assert gate(perfledger, "bot@7") == 3
    nights.send(7, {"t": [1.0]}, *APPEND)
    assert gate(perfledger, "bot@7") == 0
    assert perfledger.json("show", "--test", "t", "bot@7")["tests"][0]["metrics"] == {"execution_time": [1.0]}
    assert perfledger.json("history", "t")[0]["points"][-1]["samples"] == [1.0]
    nights.send(7, {"t": FAILED}, *APPEND)
    assert by_name(perfledger.json("diff", "bot@7")["tests"])["t"]["status"] == "new-failure"


def test_deleting_by_name_takes_the_whole_order(perfledger, nights):
    runs = [nights.send(order, {"a": [1.0]}, *APPEND) for order in (1, 1, 2, 2)]
    perfledger.run("delete", "bot@1", runs[2])
    assert [run["id"] for run in perfledger.json("runs")] == runs[3:]


def test_profiles_of_every_shard_name_culprits(perfledger, tmp_path):
    def send(order, test, **factors):
        folder = EventRecording().work(0.25, **factors).write(tmp_path / f"{order}{test}" / f"{test}.perf_data").parent
        perfledger.run("ingest", "--machine", "bot", "--order", order, "--symfs", SYSROOT, *APPEND, folder)

    for order in range(1, 12):
        send(order, "a", emit=3 if order >= 8 else 1)
        send(order, "b")
    (step,) = perfledger.json("regressions")
    assert (step["test"], step["order"], step["culprits"][0]["name"]) == ("a", "8", "emit")
    assert by_name(perfledger.json("diff", "bot@8")["tests"])["a"]["culprit"]["name"] == "emit"
    assert "emit" in perfledger.run("annotate", "--test", "a", "bot@7", "bot@8").stdout

    send(8, "a")
    send(8, "a", parse=2)
    assert by_name(perfledger.json("diff", "bot@8")["tests"])["a"]["verdict"] == "unchanged"
    (history,) = perfledger.json("history", "a", "--symbol", "emit")
    costs = history["symbols"][0]["costs"]
    assert costs == [costs[0]] * 8 + [3 * costs[0]] * 3


def without_ids(value):
    if isinstance(value, dict):
        ids = ("id", "run", "runs", "previous_run", "machine", "time")
        return {key: without_ids(item) for key, item in value.items() if key not in ids}
    return [without_ids(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed, statistic", [(1, "best"), (2, "median"), (3, "median")])
def test_however_a_night_is_split_the_answers_are_the_same(perfledger, tmp_path, seed, statistic):
    perfledger.run("suite", "set", "nts", "--metric", "execution_time", "--statistic", statistic)
    whole, split = Nights(perfledger, tmp_path, "whole", seed), Nights(perfledger, tmp_path, "split", seed)
    files = []
    for order in range(1, 15):
        tests = whole.suite(1.2 if order >= 9 else 1, others=11, samples=5)
        parts = [{} for _ in range(split.random.randint(1, 4))]
        for name, samples in tests.items():
            for part, sample in zip(sorted(split.random.choices(range(len(parts)), k=5)), samples):
                parts[part].setdefault(name, []).append(sample)
        for bot, part in [(whole, tests), *((split, part) for part in parts)]:
            bot.order += 1
            files.append(bot.report(order, part))
    perfledger.run("ingest", *APPEND, *files)
    for words in (
        ("regressions", "--machine", "{}"),
        ("diff", "{}@9"),
        ("diff", "{}@3", "{}@latest"),
        ("history", "t", "--machine", "{}", "--last", "12"),
        ("history", "--all-tests", "--machine", "{}"),
        ("noise", "{}"),
    ):
        expected, got = (perfledger.json(*(word.format(bot) for word in words)) for bot in ("whole", "split"))
        assert expected and without_ids(got) == without_ids(expected), words
