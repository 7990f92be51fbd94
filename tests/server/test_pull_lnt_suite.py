"""pull-lnt keeps what belongs to the whole suite: its field indexes, its order fields and its baselines."""

import json

from servers import LNT_SUITE, fetch

from support.lnt_fixtures import API, MockLnt
from support.runs import report, write

ODD_NAME = "<b>\"1.0\" & 'é'"


def night(order):
    content = report(order, [{"name": "a", "execution_time": [order, order]}], start="2026-03-01 02:00:00")
    content["run"]["end_time"] = "2026-03-01 03:00:00"
    return content


def pull(perfledger, lnt, *options):
    return perfledger.run("pull-lnt", "--no-profiles", *options, lnt.url)


def baselines(perfledger):
    return {each["name"]: each["order"] for each in perfledger.json("baseline", "list")}


def test_baselines_are_copied_and_own_ones_stay(perfledger, lnt):
    for order in (10, 20, 30, 40):
        lnt.submit(night(order))
    lnt.promote(1, ODD_NAME, "the first > all")
    lnt.promote(3, "release")
    first = pull(perfledger, lnt)
    assert "copied 2 baselines" in first.stdout and "not kept: the first > all" in first.stderr
    assert baselines(perfledger) == {ODD_NAME: "10", "release": "30"}
    assert perfledger.json("diff", "--baseline", "release", "bot@40")["before"]["order"] == "30"
    again = pull(perfledger, lnt)
    assert "baseline" not in again.stdout + again.stderr

    perfledger.run("baseline", "set", "release", "bot@20")
    assert "baseline release was not copied: it is at 30 there and at 20 here" in pull(perfledger, lnt).stderr
    assert baselines(perfledger)["release"] == "20"


def test_a_known_baseline_costs_one_page_and_a_lost_one_is_named(perfledger, mock_lnt):
    for order in (1, 2, 3):
        mock_lnt.submit(night(order))
    mock_lnt.orders["4"] = 4
    mock_lnt.promote(1, "old")
    mock_lnt.promote(4, "empty")
    assert "the baseline empty is at 4, where there is no run here" in pull(perfledger, mock_lnt).stderr
    mock_lnt.requests.clear()
    pull(perfledger, mock_lnt)
    assert [path for path in mock_lnt.requests if "/order/" in path] == [f"{LNT_SUITE}/order/{n}" for n in (4, 1)]

    mock_lnt.promote(2, "hidden")
    mock_lnt.pages[f"{LNT_SUITE}/order/2"] = 403
    assert "baseline hidden was not copied" in pull(perfledger, mock_lnt).stderr
    mock_lnt.pages[f"{LNT_SUITE}/"] = b"<h1>Please sign in</h1>"
    assert "baselines could not be read" in pull(perfledger, mock_lnt).stderr
    assert baselines(perfledger) == {"old": "1", "empty": "4"}


def field_names(url):
    return [field["column_name"] for field in json.loads(fetch(f"{url}{API}/fields"))["fields"]]


def test_field_indexes_become_lnts_also_where_runs_are_stored(perfledger, server, lnt, tmp_path):
    if isinstance(lnt, MockLnt):
        fields = [{"column_name": name} for name in ("execution_time", "compile_status", "compile_time")]
        lnt.pages[f"{API}/fields"] = json.dumps({"fields": fields}).encode()
    perfledger.run("ingest", write(tmp_path / "report.json", night(6)))
    lnt.submit(night(7))
    theirs, own = field_names(lnt.url), field_names(server.url)
    assert theirs.index("execution_time") != own.index("execution_time")
    assert f"now has LNT's field indexes: 0 {theirs[0]}, 1 " in pull(perfledger, lnt).stderr
    assert field_names(server.url) == theirs + [name for name in own if name not in theirs]
    points = server.get(f"{API}/graph/1/1/{theirs.index('execution_time')}").json
    assert [point[1] for point in points] == [6, 6, 7, 7]
    assert pull(perfledger, lnt).stderr == ""


def test_a_new_suite_has_lnts_order_of_metrics_and_of_order_fields(perfledger, server, mock_lnt, tmp_path):
    api, times = "/api/db_default/v4/size", {"start_time": "2026-03-01T02:00:00", "end_time": "2026-03-01T03:00:00"}
    run = {"id": 1, "order_id": 1, "order_by": "version,build", "version": "2", "build": "15", **times}
    machine = {"id": 1, "name": "bot"}
    schema = {
        "format_version": "2",
        "name": "size",
        "metrics": [{"name": "data"}, {"name": "text"}],
        "run_fields": [{"name": "build", "order": True}, {"name": "version", "order": True}],
    }
    replies = {
        "schema": schema,
        "fields": {"fields": [{"column_name": "text"}, {"column_name": "data"}]},
        "machines": {"machines": [machine]},
        "machines/1": {"machine": machine, "runs": [run]},
        "runs/1": {"machine": machine, "run": run, "tests": [{"name": "a", "text": 5, "data": 6}]},
    }
    mock_lnt.pages.update({f"{api}/{path}": json.dumps(reply).encode() for path, reply in replies.items()})
    pull(perfledger, mock_lnt, "--suite", "size")
    assert [field["column_name"] for field in server.get(f"{api}/fields").json["fields"]] == ["text", "data"]
    assert [each["order"] for each in perfledger.json("runs")] == ["2, 15"]

    perfledger.run("suite", "add", write(tmp_path / "schema.json", {**schema, "name": "sorted"}))
    mock_lnt.pages.update({path.replace("/size/", "/sorted/"): page for path, page in mock_lnt.pages.items()})
    assert "LNT sorts runs by version,build" in pull(perfledger, mock_lnt, "--suite", "sorted").stderr
