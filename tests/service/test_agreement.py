"""A comparison agrees with the confirmed entries between its runs."""

import pytest

from support.nights import Nights, by_name
from support.recording import SYSROOT, costing


@pytest.fixture
def nights(perfledger, tmp_path):
    return Nights(perfledger, tmp_path)


def metric_of(program, before, after, test="t", name="execution_time"):
    diff = program.json("diff", f"bot@{before}", f"bot@{after}")
    return by_name(by_name(diff["tests"])[test]["metrics"])[name]


def hidden(nights, count=30):
    """`t` hops between levels 8% apart, so two runs cannot show a change of that size."""
    nights.add(count, lambda order: {"t": nights.noisy(1.08 ** (order * 7 % 3 - 1)), "u": nights.noisy(1)})


def test_a_step_gives_its_verdict_to_the_comparisons_across_it(perfledger, database, nights):
    hidden(nights)
    assert metric_of(perfledger, 18, 19)["verdict"] == "unchanged"
    step = nights.confirm(database, "t", (18, 19), (1, 1.098))
    metric = metric_of(perfledger, 18, 19)
    assert (metric["verdict"], metric["finding"], metric["inconclusive"]) == ("regressed", "changed", False)
    assert metric["confirmed"] == {"ratio": 1.098, "entries": [{"id": step, "kind": "step", "ratio": 1.098}]}
    for words in (["bot@19"], ["--test", "t", "bot@19"], ["--markdown", "bot@9", "bot@26"]):
        said = perfledger.run("diff", "--fail-on-regression", *words, status=3).stdout
        assert f"confirmed by later runs (+9.8% in step {step})" in said
    assert [metric_of(perfledger, *pair)["verdict"] for pair in ((17, 18), (19, 20), (19, 18))] == [
        "unchanged",
        "unchanged",
        "improved",
    ]
    database.execute("UPDATE step SET status = 'provisional'")
    assert metric_of(perfledger, 18, 19)["verdict"] == "unchanged"


def test_several_steps_count_by_their_net_effect(perfledger, database, nights):
    hidden(nights)
    nights.confirm(database, "t", (10, 11), (1, 1.1))
    nights.confirm(database, "t", (15, 16), (1.1, 1.005))
    nights.confirm(database, "t", (20, 21), (1.005, 1.08))
    assert metric_of(perfledger, 9, 18)["verdict"] == "unchanged"
    whole = metric_of(perfledger, 9, 25)
    assert (whole["verdict"], whole["confirmed"]["ratio"], len(whole["confirmed"]["entries"])) == ("regressed", 1.08, 3)


def test_a_step_that_was_reverted_tonight_does_not_fail_against_a_baseline(perfledger, nights):
    nights.add(24, lambda order: {"t": nights.noisy(1.2 if 12 <= order < 24 else 1), "u": nights.noisy(1)})
    assert metric_of(perfledger, 10, 23)["confirmed"]["ratio"] == pytest.approx(1.2, 0.01)
    perfledger.run("diff", "--fail-on-regression", "bot@10", "bot@24")


def test_a_drift_counts_where_the_runs_span_most_of_it(perfledger, database, nights):
    hidden(nights)
    nights.confirm(database, "t", (6, 26), (1, 1.1), "drift")
    assert metric_of(perfledger, 6, 26)["confirmed"]["ratio"] == 1.1
    assert metric_of(perfledger, 3, 22)["confirmed"]["ratio"] == round(1.1**0.8, 4)
    assert [metric_of(perfledger, *pair)["verdict"] for pair in ((6, 7), (3, 13), (18, 28))] == ["unchanged"] * 3


def test_a_move_of_the_suite_is_in_the_headline_and_fails_the_gate(perfledger, database, nights):
    nights.add(12, lambda order: {name: nights.noisy(1) for name in "abc"})
    entry = nights.confirm(database, None, (7, 8), (1, 1.008), "suite")
    done = perfledger.run("diff", "--fail-on-regression", "bot@8", status=3)
    assert done.stdout.startswith("All tests together regressed among 3 tests.") and "all tests together" in done.stderr
    diff = perfledger.json("diff", "bot@8")
    assert (diff["summary"]["speed"]["verdict"], diff["summary"]["regressed"]) == ("regressed", 0)
    assert diff["metrics"][0]["confirmed"]["entries"] == [{"id": entry, "kind": "suite", "ratio": 1.008}]
    perfledger.run("diff", "--fail-on-regression", "bot@9")
    perfledger.run("suite", "set", "nts", "--metric", "execution_time", "--gate", "no")
    perfledger.run("diff", "--fail-on-regression", "bot@8")


def test_a_step_in_the_profiles_total_is_listed_as_a_metric(perfledger, database, nights, tmp_path):
    for order in (1, 2, 3):
        costing(tmp_path / str(order) / "t.data", parse=900, emit=900 + order)
        perfledger.run("ingest", "--symfs", SYSROOT, "--machine", "bot", "--order", order, tmp_path / str(order))
    name = perfledger.json("history", "t")[0]["metric"]
    nights.confirm(database, "t", (1, 2), (100, 103), metric=name)
    (test,) = perfledger.json("diff", "--fail-on-regression", "bot@2", status=3)["tests"]
    assert [(metric["name"], metric["verdict"]) for metric in test["metrics"]] == [(name, "regressed")]
    assert test["speed"] == test["events"][0]["verdict"] == "regressed"


@pytest.mark.parametrize("seed", [1, 2])
def test_every_confirmed_entry_has_its_verdict_in_its_own_comparison(perfledger, server, tmp_path, seed):
    nights = Nights(perfledger, tmp_path, seed=seed)
    draw = nights.random
    plans = {
        f"t{n}": (draw.choice((0.003, 0.02, 0.03)), draw.randrange(15, 45), draw.uniform(0.85, 1.15)) for n in range(40)
    }

    def tests_at(order):
        machine = draw.lognormvariate(0, 0.005) * (1.06 if order >= 50 else 1)
        tests = {
            name: nights.noisy(machine * (ratio if order >= at else 1), noise)
            for name, (noise, at, ratio) in plans.items()
            if draw.random() > 0.02
        }
        return {**tests, "creeps": nights.noisy(machine * 1.003**order)}

    nights.add(60, tests_at)
    entries = [entry for entry in perfledger.json("regressions") if entry["status"] == "confirmed"]
    assert len(entries) >= 15
    for entry in entries:
        path = f"/api/v1/runs/{entry['last_run'] or entry['run']}/comparison?before={entry['previous_run']}"
        diff = server.get(path).json
        holder = diff if entry["kind"] == "suite" else by_name(diff["tests"])[entry["test"]]
        metric = by_name(holder["metrics"])[entry["metric"]]
        assert metric["verdict"] == entry["verdict"], entry
        assert entry["id"] in [each["id"] for each in metric["confirmed"]["entries"]]
        if entry["kind"] != "suite":
            assert server.get(f"{path}&test={entry['test']}").json["tests"] == [holder]
