"""Two recordings are compared on what both measured."""

import pytest

from support.event_recording import PERIOD, EventRecording, write_kallsyms
from support.recording import SYSROOT

LITTLE, BIG = "armv8_cortex_a53/cycles/u", "armv8_cortex_a72/cpu_cycles/u"
TICK = 10_000_000


@pytest.fixture
def diff(offline, tmp_path):
    def compare(before, after, *form):
        options = ["--symfs", SYSROOT, "--kallsyms", write_kallsyms(tmp_path / "kallsyms")]
        words = [*options, before.write(tmp_path / "before.data"), after.write(tmp_path / "after.data")]
        return offline.run("diff", *form, *words).stdout if form else offline.json("diff", *words)["tests"][0]

    return compare


def named(test):
    return {row["name"]: row["verdict"] for row in test["events"][0]["symbols"] if row["verdict"] != "unchanged"}


def samples(event):
    return round(event["before"] / PERIOD), round(event["after"] / PERIOD)


def test_pmus_are_judged_as_their_sum(diff):
    before = EventRecording(LITTLE, BIG).work(0.1).work(0.9, 1)
    moved = diff(before, EventRecording(BIG, LITTLE).work(0.6).work(0.4, 1))
    (event,) = moved["events"]
    assert (moved["verdict"], event["name"], samples(event)) == ("unchanged", "cycles:u", (4000, 4000))
    assert {pmu["name"]: samples(pmu) for pmu in event["pmus"]} == {LITTLE: (400, 1600), BIG: (3600, 2400)}

    after = EventRecording(LITTLE, BIG).work(0.1).work(0.9, 1, transform=2)
    slower = diff(before, after)
    assert (slower["verdict"], named(slower)) == ("regressed", {"transform": "regressed"})
    assert f"`{BIG}`: 900.0 M → 1.17 G" in diff(before, after, "--markdown")
    assert samples(diff(before, EventRecording("cycles:u").work())["events"][0]) == (4000, 4000)


@pytest.mark.parametrize(
    ("narrow", "user", "kernel", "words"),
    [("cpu-clock:u", 1, 0, "outside the kernel"), ("cpu-clock:k", 0, 3000, "in the kernel")],
)
def test_events_are_compared_on_what_both_cover(diff, narrow, user, kernel, words):
    sides = [EventRecording("cpu-clock").work().kernel(3000), EventRecording(narrow).work(user).kernel(kernel)]
    for test in (diff(*sides), diff(*reversed(sides))):
        (event,) = test["events"]
        assert (test["verdict"], named(test), samples(event)) == ("unchanged", {}, (kernel or 4000,) * 2)
        assert sum(row["before"] for row in event["symbols"]) == event["before"]
        assert [note for note in test["notes"] if words in note]


def test_events_that_cover_nothing_in_common_are_not_compared(diff):
    test = diff(EventRecording("cycles:u").work(), EventRecording("cycles:k").kernel(900))
    assert test["events"] == [] and "no event in common" in test["notes"][0]


def test_cost_that_goes_to_the_kernel_is_no_move(diff):
    test = diff(EventRecording("cycles").work(), EventRecording("cycles").work(transform=0).kernel(1200))
    assert named(test) == {"do_fault": "regressed", "transform": "improved"}


MISSING_HALF = {
    "lost": lambda: EventRecording().work(0.5).lose(2000),
    "lost in two functions": lambda: EventRecording().work(parse=0.25, transform=1 / 3).lose(2000),
    "throttled": lambda: EventRecording().work(0.5).throttle(50, TICK),
    "throttled first": lambda: EventRecording().throttle(500, TICK // 10).work(0.5),
}


@pytest.mark.parametrize("cause", MISSING_HALF)
def test_missed_samples_are_made_up_for(diff, cause):
    partial, whole = MISSING_HALF[cause](), EventRecording().work()
    test = diff(partial, whole)
    (event,) = test["events"]
    assert (test["verdict"], named(test), samples(event)) == ("unchanged", {}, (4000, 4000))
    assert event["missed_before"] == pytest.approx(2000 * PERIOD) and event["missed_after"] == 0
    assert [note for note in test["notes"] if "raised by 100.0%" in note]
    assert named(diff(whole, partial)) == {}


@pytest.mark.parametrize("cause", ["lost", "throttled"])
def test_missed_samples_hide_no_slowdown(diff, cause):
    test = diff(MISSING_HALF[cause](), EventRecording().work(transform=2))
    assert (test["verdict"], named(test)) == ("regressed", {"transform": "regressed"})


def test_only_the_throttled_event_is_raised(diff):
    before = EventRecording("cycles:u", "instructions:u").work().work(0.5, 1).throttle(50, TICK, 1)
    test = diff(before, EventRecording("cycles:u", "instructions:u").work().work(1, 1))
    assert [samples(event) for event in test["events"]] == [(4000, 4000), (4000, 4000)]


def test_a_task_may_have_slept_through_a_long_pause(diff):
    test = diff(EventRecording().work(0.2).throttle(3, 100 * TICK), EventRecording().work())
    assert (test["verdict"], test["events"][0]["finding"], named(test)) == ("unchanged", "incomplete", {})


def test_a_rows_change_follows_from_its_costs(diff):
    before, after = EventRecording().work(), EventRecording().work(0.8, transform=2.5)
    test = diff(before, after)
    (event,) = test["events"]
    for row in event["symbols"]:
        assert row["low"] < row["ratio"] == pytest.approx(row["after"] / row["before"]) and row["ratio"] < row["high"]
        assert row["part"] == pytest.approx((row["after"] - row["before"]) / event["before"])
    assert (test["culprit"]["ratio"], test["culprit"]["same_code"]) == (2, True)
    assert "`transform` (+100.0%, code unchanged)" in diff(before, after, "--markdown")
    (line,) = [line for line in diff(before, after, "--markdown").splitlines() if line.endswith("`transform` |")]
    cells = [cell.strip() for cell in line.split("|")]
    assert cells[1:4] == ["300.0 M", "600.0 M", "+100.0%"] and cells[7] == "**regressed**, code unchanged"
    assert float(cells[5].rstrip("%")) == pytest.approx(100 * (event["symbols"][0]["shift"] - 1), abs=0.1)


def test_a_test_that_got_faster_is_not_regressed(diff):
    test = diff(EventRecording().work(), EventRecording().work(0.6, checksum=6))
    assert (test["verdict"], named(test)) == ("unchanged", {"checksum": "regressed"})


def test_a_function_is_shown_on_the_pmu_that_ran_most(offline, tmp_path):
    recording = EventRecording(LITTLE, BIG).work(0.1).work(0.9, 1).write(tmp_path / "perf.data")
    shown = [
        offline.json("annotate", "--symfs", SYSROOT, "--symbol", "emit", *event, recording)["event"]
        for event in ([], ["--event", "cycles:u"], ["--event", LITTLE])
    ]
    assert shown == [BIG, BIG, LITTLE]
