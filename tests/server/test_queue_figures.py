"""What /metrics, /api/v1/queue and `retry` say about jobs and machines."""

import pytest

from support.runs import NIGHTS, ingest, report, write


def gauges(server):
    lines = [line.rsplit(" ", 1) for line in server.get("/metrics").text.splitlines() if not line.startswith("#")]
    return {name.removeprefix("perfledger_"): float(value) for name, value in lines}


def test_the_queue_is_counted_by_state_and_timed_by_kind(serve, perfledger, database):
    server = serve("--workers", 0)
    database.execute(
        "INSERT INTO job (kind, payload, housekeeping, tries, state, due_at, started_at, finished_at)"
        " SELECT 'timed', '{}', false, 1, 'done', now(), now(), now() + n * interval '1 s'"
        " FROM generate_series(1, 100) n;"
        "INSERT INTO job (kind, payload, housekeeping, tries, state, due_at)"
        " SELECT 'other', '{}', false, 1, state, now() - interval '1 day'"
        " FROM unnest(ARRAY['queued', 'running', 'running', 'failed', 'failed', 'failed']) state"
    )
    queue, shown = server.get("/api/v1/queue").json, gauges(server)
    age = pytest.approx(24 * 3600, rel=0.1)
    assert queue == {"queued": 1, "running": 2, "failed": 3, "oldest_queued_seconds": age}
    assert [shown[f'queue_jobs{{state="{state}"}}'] for state in ("queued", "running", "failed")] == [1, 2, 3]
    assert shown["queue_oldest_age_seconds"] == age
    assert [shown[f'job_duration_seconds{{kind="timed",quantile="{q}"}}'] for q in (0.5, 0.95, 1)] == [50, 95, 100]

    done = perfledger.json("jobs", "--state", "done")[0]["id"]
    assert server.post(f"/api/v1/jobs/{done}/retry", status=409, scope="admin").json == {
        "error": f"the job {done} has not failed: it is done"
    }
    assert server.post("/api/v1/jobs/9999/retry", status=404, scope="admin").json == {"error": "there is no job 9999"}


def test_a_machine_without_samples_has_no_unresolved_share(server, tmp_path):
    ingest(server.program, NIGHTS[1], machine="profiled")
    ingest(server.program, write(tmp_path / "report.json", report()), machine="plain")
    shown = gauges(server)
    assert [name for name in shown if name.startswith("unresolved_ratio")] == [
        'unresolved_ratio{suite="nts",machine="profiled"}'
    ]
    assert shown['failed_profiles{suite="nts",machine="plain"}'] == 0
    assert shown['run_age_seconds{suite="nts",machine="plain"}'] > 0
