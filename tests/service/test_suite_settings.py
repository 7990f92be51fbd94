"""`suite set`: a metric's threshold, statistic and gate."""

import pytest

from support.nights import Nights, by_name
from support.runs import write

SCHEMA = b"""format_version: '2'
name: sizes
metrics: [{name: text, type: Real}, {name: data, type: Real}]
run_fields: [{name: revision, order: true}]
"""


def settings(program, suite, metric):
    found = by_name(by_name(program.json("suite", "list"))[suite]["metrics"])[metric]
    return found["threshold"], found["statistic"], found["gates"]


def test_settings_are_listed_outlast_the_schema_and_go_back(perfledger, server, tmp_path):
    schema = write(tmp_path / "sizes.yaml", SCHEMA)
    perfledger.run("suite", "add", schema)
    text = ["suite", "set", "sizes", "--metric", "text"]
    perfledger.run(*text, "--threshold", "2.5%", "--gate", "no")
    said = perfledger.run(*text, "--statistic", "median").stdout
    assert said == "text in sizes: threshold 2.5%, statistic median, gate no\n"
    perfledger.run("suite", "add", schema)
    assert settings(perfledger, "sizes", "text") == (0.025, "median", False)
    assert settings(perfledger, "sizes", "data") == (None, "best", True)
    assert "text (2.5%, median, no gate), data" in perfledger.run("suite", "list").stdout
    assert server.get("/api/v1/suites").json == perfledger.json("suite", "list")

    perfledger.run(*text, "--threshold", "default", "--statistic", "best", "--gate", "yes")
    assert settings(perfledger, "sizes", "text") == (None, "best", True)


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("nts --metric speed --gate no", 1, "it has compile_time, execution_time, score, mem_bytes, code_size"),
        ("nts --metric hash --gate no", 1, "no metric hash of the type Real"),
        ("other --metric score --gate no", 1, "no suite other"),
        ("nts --metric score", 2, "--threshold, --statistic or --gate"),
        ("nts --gate no", 2, "give --metric"),
        ("nts --metric score --statistic mean", 2, "best|median"),
        *(
            (f"nts --metric score --gate no --threshold={bad}", 2, "a percentage")
            for bad in "0 -1% nan % 3%% ".split(" ")
        ),
    ],
)
def test_a_wrong_setting_is_refused_and_changes_nothing(perfledger, words, status, message):
    assert message in perfledger.fails("suite", "set", *words.split(), status=status)
    assert settings(perfledger, "nts", "score") == (None, "best", True)


def test_the_statistic_decides_the_value_everywhere_and_the_steps(perfledger, server, tmp_path):
    """From night 13 on, all samples but the best are half as slow again."""
    nights = Nights(perfledger, tmp_path)
    nights.add(20, lambda order: {"t": [3, 2, 3.5] if order >= 13 else [2, 2, 2.01], "u": 1})
    assert perfledger.json("regressions") == []

    perfledger.run("suite", "set", "nts", "--metric", "execution_time", "--statistic", "median")
    assert [(step["order"], step["ratio"]) for step in perfledger.json("regressions")] == [("13", 1.5)]
    (history,) = perfledger.json("history", "t")
    assert (history["statistic"], history["points"][-1]["value"]) == ("median", 3)
    assert history["points"][-1]["samples"] == [3, 2, 3.5]
    assert "MEDIAN" in perfledger.run("history", "t").stdout
    assert ["t", "3"] in [line.split() for line in perfledger.run("show", "bot@20").stdout.splitlines()]
    assert by_name(perfledger.json("diff", "bot@13")["tests"])["t"]["metrics"][0]["after"] == 3
    assert server.get("/api/v1/machines/1/trend").json["points"][-1]["index"] == pytest.approx(1.5**0.5)


def test_the_threshold_decides_what_matters_now_and_before(perfledger, tmp_path):
    nights = Nights(perfledger, tmp_path)
    nights.add(20, lambda order: {"t": nights.noisy(1.05 if order >= 13 else 1), "u": nights.noisy(1)})
    threshold = ["suite", "set", "nts", "--metric", "execution_time", "--threshold"]
    for percent, orders, status in (("10%", [], 0), ("3%", ["13"], 3)):
        perfledger.run(*threshold, percent)
        assert [step["order"] for step in perfledger.json("regressions")] == orders
        perfledger.run("diff", "--fail-on-regression", "bot@13", status=status)
    perfledger.run(*threshold, "10%")
    diff = perfledger.json("diff", "--fail-on-regression", "bot@13")
    assert by_name(diff["tests"])["t"]["metrics"][0]["finding"] == "too-small"
