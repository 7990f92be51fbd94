"""What the analysis lists, night after night, and what it never erases."""

import datetime
import random

import pytest
from support.recording import SYSROOT, costing
from support.runs import report, write


class Bot:
    """Stores a night and analyses it, as a server would."""

    def __init__(self, program, folder):
        self.program, self.folder, self.random, self.order = program, folder, random.Random(4), 0

    def noisy(self, level, noise=0.003, samples=3):
        return [level * self.random.lognormvariate(0, noise) for _ in range(samples)]

    def write(self, tests, folder=None, **fields):
        self.order += 1
        rows = [
            {"name": name, **(value if isinstance(value, dict) else {"execution_time": value})}
            for name, value in tests.items()
        ]
        content = report(self.order, rows, "bot", str(datetime.datetime(2024, 1, 1) + datetime.timedelta(self.order)))
        content["machine"].update(fields)
        return write((folder or self.folder) / f"{self.order}.json", content)

    def night(self, tests, *options, **fields):
        self.program.run("ingest", *options, self.write(tests, **fields))
        self.program.run("worker", "--drain")

    def levels(self, levels, **noise):
        for level in levels:
            self.night({"t": self.noisy(level, **noise), "other": self.noisy(1)})

    def suite(self, count, common=1, **own):
        return {f"t{n}": self.noisy((n + 1) * own.get(f"t{n}", common)) for n in range(count)}

    def rows(self, *options):
        return self.program.json("regressions", "--verdict", "regressed", *options)

    def listed(self, *keys):
        return sorted(tuple(row[key] for key in keys) for row in self.rows())


@pytest.fixture
def bot(perfledger, tmp_path):
    return Bot(perfledger, tmp_path)


def test_a_regression_that_lands_again_is_a_new_entry_and_the_first_stays_fixed(bot):
    bot.levels([1] * 7 + [1.2] * 5 + [1, 1])
    (first,) = bot.rows()
    for _ in range(4):
        bot.levels([1.2])
        assert [row["order"] for row in bot.rows("--state", "open")] == ["15"]
    assert bot.listed("order", "state", "fixed_order") == [("15", "new", None), ("8", "fixed", "13")]
    assert first["id"] in [row["id"] for row in bot.rows()]


def test_a_triaged_jump_that_was_a_spike_keeps_its_bug_and_becomes_fixed(perfledger, bot):
    bot.levels([1] * 8 + [1.2])
    (step,) = bot.rows()
    perfledger.run("triage", step["id"], "--state", "acknowledged", "--bug", "https://bugs.example.org/1")
    for _ in range(4):
        bot.levels([1])
        assert bot.listed("id", "bug") == [(step["id"], "https://bugs.example.org/1")]
    assert bot.listed("state", "fixed_order") == [("fixed", "10")]


def test_a_confirmed_regression_outlives_its_runs_and_can_still_be_fixed(perfledger, bot):
    bot.levels([1] * 6 + [1.3] * 8)
    before = bot.listed("id", "previous_order", "order", "ratio", "state")
    for order in range(1, 10):
        perfledger.run("delete", f"bot@{order}")
    assert bot.listed("id", "previous_order", "order", "ratio", "state") == before != []
    bot.levels([1, 1, 1])
    assert bot.listed("id", "order", "state", "fixed_order") == [(before[0][0], "7", "fixed", "15")]


def test_a_regression_whose_runs_are_replaced_by_good_ones_is_fixed(perfledger, bot):
    bot.levels([1] * 8 + [1.3] * 3)
    (step,) = bot.rows()
    bot.order = 8
    for _ in range(3):
        bot.night({"t": bot.noisy(1), "other": bot.noisy(1)}, "--merge", "replace")
    assert bot.listed("id", "state") == [(step["id"], "fixed")]
    for order in 9, 10, 11:
        perfledger.run("diff", "--fail-on-regression", f"bot@{order}")
    assert "regressed" not in perfledger.run("history", "t").stdout


def test_a_regression_opens_again_when_the_runs_that_fixed_it_are_deleted(perfledger, bot):
    bot.levels([1] * 8 + [1.3] * 7 + [1] * 2)
    assert bot.listed("state") == [("fixed",)]
    perfledger.run("delete", "bot@17")
    perfledger.run("delete", "bot@16")
    assert bot.listed("state") == [("new",)]


def test_bisecting_moves_an_entry_and_keeps_its_id(bot):
    for bot.order in range(0, 200, 20):
        bot.levels([1.2 if bot.order >= 133 else 1])
    (step,) = bot.rows()
    for bot.order in [130, 135, 132, 134, 133, 131, 129]:
        bot.levels([1.2 if bot.order >= 133 else 1])
    assert bot.listed("id", "previous_order", "order") == [(step["id"], "133", "134")]


def test_a_long_creep_is_one_drift_that_grows(perfledger, bot):
    ids = set()
    for _ in range(30):
        nights = [bot.write({"t": bot.noisy(1.002 ** (bot.order + 1)), "other": bot.noisy(1)}) for _ in range(5)]
        perfledger.run("ingest", *nights)
        ids |= {row["id"] for row in bot.rows()}
    (drift,) = bot.rows()
    assert (len(ids), drift["kind"], drift["status"]) == (1, "drift", "confirmed")
    assert int(drift["order"]) < 8 and int(drift["last_order"]) > 145
    assert drift["ratio"] == pytest.approx(1.002**150, abs=0.04)


@pytest.mark.parametrize("step, culprits", [(0, ["transform"]), (4000, [])])
def test_a_drift_has_a_culprit_unless_a_step_could_pass_for_it(perfledger, bot, tmp_path, step, culprits):
    for night in range(60):
        samples = {"transform": 1000 + 20 * night, "parse": 4000 + step * (night >= 30)}
        folder = costing(tmp_path / f"night{night}/t.perf_data", **samples).parent
        bot.write({"t": bot.noisy((1 + night / 250) * (1.8 if step and night >= 30 else 1))}, folder)
        perfledger.run("ingest", "--symfs", SYSROOT, folder)
    drifts = [row for row in bot.rows() if row["kind"] == "drift"]
    assert drifts
    for drift in drifts:
        spans_it = int(drift["previous_order"]) <= 30 < int(drift["last_order"])
        assert [culprit["name"] for culprit in drift["culprits"]] == (culprits if spans_it else ["transform"])


@pytest.mark.parametrize(("growth", "unit"), [(10, 1), (100, 1), (10, 1024)])
def test_a_size_is_still_watched_just_after_most_sizes_changed(perfledger, bot, growth, unit):
    def tests(order):
        sizes = [1000 + n % 7 * growth * (order >= 26) for n in range(50)]
        sizes[3] = round(sizes[3] * (1.05 if order >= 29 else 1))
        return {f"t{n}": {"code_size": size / unit} for n, size in enumerate(sizes)}

    perfledger.run("ingest", *[bot.write(tests(order)) for order in range(1, 30)])
    summary = perfledger.json("diff", "bot@29")["summary"]["size"]
    assert (summary["regressed"], summary["inconclusive"]) == (1, 0)
    for order in range(30, 36):
        bot.night(tests(order))
    assert sorted(bot.listed("test", "order", "status")) == [
        ("(all tests)", "26", "confirmed"),
        ("t3", "29", "confirmed"),
    ]


def test_a_test_that_keeps_failing_is_listed_until_it_passes(bot):
    def nights(outcomes):
        for fails in outcomes:
            tests = {"t": fails, "always": True, "flaky": bot.order % 3 > 0, "good": False}
            bot.night({name: {"execution_status": 1} if fails else bot.noisy(1) for name, fails in tests.items()})

    nights([False] * 4 + [True] + [False] * 5 + [True] * 2)
    assert bot.listed("test", "kind", "order", "status") == [("t", "failure", "11", "provisional")]
    nights([True] * 2)
    assert bot.listed("test", "status", "state") == [("t", "confirmed", "new")]
    nights([False])
    assert bot.listed("test", "state", "fixed_order") == [("t", "fixed", "15")]


def test_a_move_of_the_suite_is_one_entry_beside_the_test_that_stands_out(perfledger, bot):
    for order in range(1, 19):
        bot.night(bot.suite(40, 1.06, t0=1.5, t1=1) if order >= 15 else bot.suite(40))
    assert [
        (test, kind, order, round(ratio, 2))
        for test, kind, order, ratio in bot.listed("test", "kind", "order", "ratio")
    ] == [
        ("(all tests)", "suite", "15", 1.06),
        ("t0", "step", "15", pytest.approx(1.5, abs=0.011)),
    ]
    assert perfledger.json("regressions", "--verdict", "improved") == []
    assert perfledger.json("diff", "bot@15")["summary"]["regressed"] == 39


@pytest.mark.parametrize("count", [3, 30])
def test_another_processor_is_one_entry_however_unequal_its_speeds(perfledger, bot, count):
    speeds = {f"t{n}": bot.random.uniform(0.9, 1.6) for n in range(count)}
    for order in range(1, 19):
        tests = bot.suite(count, **(speeds if order >= 14 else {}))
        rows = {name: {"execution_time": times, "compile_time": times[0]} for name, times in tests.items()}
        bot.night(rows, cpu="AB"[order >= 14], os="Linux")
    rows = perfledger.json("regressions")
    assert [(row["kind"], row["order"], row["status"], row["machine_changes"]) for row in rows] == [
        ("suite", "14", "confirmed", ["cpu"])
    ]


def test_a_test_that_runs_weekly_has_its_step_confirmed(perfledger, bot):
    for week in range(5):
        for day in range(20 if week == 3 else 7):
            tests = {"daily": bot.noisy(1)}
            if day == 0:
                tests["weekly"] = bot.noisy(1.5 if week >= 3 else 1)
            perfledger.run("ingest", bot.write(tests))
        perfledger.run("worker", "--drain")
    assert bot.listed("test", "order", "status") == [("weekly", "22", "confirmed")]


@pytest.mark.parametrize(
    "time_noise, time_ratio, wanted",
    [(0.6, 1.5, ["profile_time"]), (0.003, 1.5, ["execution_time"]), (0.003, 1, ["profile_time"])],
    ids=["noisy times", "both show it", "only the profile shows it"],
)
def test_times_and_profiles_are_both_followed_and_give_one_entry(
    perfledger, bot, tmp_path, time_noise, time_ratio, wanted
):
    for order in range(1, 17):
        folder, is_slow = tmp_path / str(order), order >= 11
        costs = {"parse": 2000 + bot.random.randrange(20), "transform": 3000 if is_slow else 1000}
        costing(folder / "t.perf_data", **costs)
        bot.write({"t": bot.noisy(time_ratio if is_slow else 1, time_noise, samples=1)}, folder)
        perfledger.run("ingest", "--symfs", SYSROOT, folder)
    assert [row["metric"] for row in bot.rows()] == wanted
    assert all(row["order"] == "11" and row["culprits"][0]["name"] == "transform" for row in bot.rows())


def test_a_provisional_entry_is_unconfirmed_in_its_own_comparison(perfledger, bot, database):
    bot.levels([1] * 12, noise=0.02)
    database.execute(
        """INSERT INTO step (machine_id, test_id, metric, previous_order_id, order_id, before, after, verdict, status,
            same_binary)
        SELECT machine.id, test.id, 'execution_time', earlier.id, later.id, 1, 1.05, 'regressed', 'provisional', false
        FROM machine, test, run_order earlier, run_order later
        WHERE test.name = 't' AND earlier.name = '9' AND later.name = '10'"""
    )
    first = perfledger.json("diff", "bot@10")["tests"][0]
    assert (first["name"], first["verdict"], first["metrics"][0]["finding"]) == ("t", "unchanged", "unconfirmed")


def test_a_processor_that_comes_back_fixes_its_entry(bot):
    for cpu in "A" * 14 + "B" * 14 + "A" * 4:
        bot.night(bot.suite(10, 1.2 if cpu == "B" else 1), cpu=cpu)
    assert bot.listed("kind", "order", "state", "fixed_order") == [("suite", "15", "fixed", "29")]


def test_a_named_pool_gives_no_entry_however_it_begins(perfledger, bot):
    for cpu in "AAAABBBAAAAAAABBBBBBBA":
        bot.night(bot.suite(10, 1.2 if cpu == "B" else 1), cpu=cpu)
    assert perfledger.json("regressions") == []


def test_a_slowdown_of_all_tests_fails_the_gate_of_a_spiky_machine(perfledger, bot):
    def tests(common):
        spikes = {f"t{n}": bot.random.uniform(1.1, 1.6) for n in range(100) if bot.random.random() < 0.02}
        return bot.suite(100, common, **spikes)

    perfledger.run("ingest", *[bot.write(tests(1.2 if night == 30 else 1)) for night in range(31)])
    perfledger.run("diff", "--fail-on-regression", "bot@30")
    perfledger.run("diff", "--fail-on-regression", "bot@31", status=3)


def test_a_size_is_never_doubted_for_other_tests_reverts(perfledger, bot):
    def size(night, test):
        return 5000 + (500 if night == 3 + 2 * test and test < 4 else 100 if (night, test) == (14, 9) else 0)

    nights = [{f"t{test}": {"code_size": size(night, test)} for test in range(10)} for night in range(15)]
    perfledger.run("ingest", *[bot.write(tests) for tests in nights])
    first = perfledger.json("diff", "bot@15")["tests"][0]
    assert (first["name"], first["verdict"]) == ("t9", "regressed")


def test_any_text_in_a_machines_field_is_compared(bot):
    for night in range(10):
        bot.night({"t": bot.noisy(1.3 if night >= 7 else 1)}, note="a\0b" if night >= 7 else "plain")
    assert bot.listed("order", "machine_changes") == [("8", ["note"])]


@pytest.mark.parametrize("stay", [2, 4, 7])
def test_each_landing_is_an_entry_and_what_is_fixed_stays_fixed(bot, stay):
    bot.levels([1] * 12)
    landings = []
    for _ in range(3):
        landings.append(str(bot.order + 1))
        bot.levels([1.2] * stay)
        assert [row["order"] for row in bot.rows("--state", "open")] == landings[-1:]
        bot.levels([1] * stay)
        assert bot.listed("order", "state") == [(order, "fixed") for order in landings]


def test_a_regression_is_listed_though_most_tests_got_faster(perfledger, bot):
    factors = [1.25, 1.1, 1, 1, 0.95, 0.9, 0.85, 0.8, 0.93, 0.88, 0.75, 0.83, 0.85, 0.85]
    for order in range(1, 19):
        bot.night(bot.suite(len(factors), **{f"t{n}": f if order >= 15 else 1 for n, f in enumerate(factors)}))
    assert bot.listed("test", "order", "ratio") == [
        ("t0", "15", pytest.approx(1.25, abs=0.015)),
        ("t1", "15", pytest.approx(1.1, abs=0.015)),
    ]
    assert "suite" in [row["kind"] for row in perfledger.json("regressions", "--verdict", "improved")]


def test_a_named_pool_is_learned_from_few_tests_and_is_not_blamed(bot):
    speeds = {cpu: {f"t{n}": bot.random.uniform(0.7, 1.4) for n in range(4)} for cpu in "ABC"}
    for order in range(1, 43):
        cpu = "ABCACB"[order % 6]
        own = speeds[cpu] | {"t0": speeds[cpu]["t0"] * (1.1 if order >= 35 else 1)}
        bot.night(bot.suite(4, **own), cpu=cpu)
    assert bot.listed("test", "order", "status", "machine_changes") == [("t0", "35", "confirmed", [])]


def test_a_slowdown_of_all_tests_is_listed_on_hosts_that_take_turns(bot):
    for order in range(1, 25):
        bot.night(bot.suite(12, 1.2 if order >= 20 else 1), hostname=f"runner-{order % 3}")
    assert bot.listed("kind", "order", "status", "machine_changes") == [("suite", "20", "confirmed", [])]


def test_tests_own_entries_stand_for_a_move_of_the_suite(bot, database):
    """Earlier versions listed such a move test by test."""
    for order in range(1, 19):
        bot.night(bot.suite(10, 1.2 if order >= 15 else 1))
    database.execute(
        """WITH whole AS (DELETE FROM step RETURNING *)
        INSERT INTO step (machine_id, test_id, metric, previous_order_id, order_id, before, after, verdict, status,
            same_binary, confirmed_at)
        SELECT machine_id, test.id, metric, previous_order_id, order_id, 1, 1.2, verdict, status, false, now()
        FROM whole, test"""
    )
    bot.night(bot.suite(10, 1.2))
    assert bot.listed("kind", "state") == [("step", "new")] * 10
    for _ in range(3):
        bot.night(bot.suite(10))
    assert bot.listed("kind", "state") == [("step", "fixed")] * 10


def test_a_second_night_on_which_all_tests_fail_is_not_judged(perfledger, bot):
    for value in [1], {"execution_status": 1}, {"execution_status": 1}:
        bot.night({"t": value})
    perfledger.run("diff", "--fail-on-regression", "bot@3", status=4)
