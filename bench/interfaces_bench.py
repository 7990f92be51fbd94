"""Each command and endpoint on 20, 2,000 and 20,000 tests a night."""

import json
import tempfile
import urllib.parse

from harness import ROOT, Bench, Row, duration, run, time_call, time_command
from servers import LNT_SUITE, fetch, form_of

SIZES, NIGHTS = (20, 2000, 20_000), 12
TAKE_SERVER = ("diff", "show", "top", "history", "regressions", "annotate")
LNT_API = f"/api{LNT_SUITE}"


def reading_commands(run_id: int, test: str) -> list[str]:
    return [
        *"runs,regressions,jobs,baseline list,alert list,suite list,token list,db migrate,prune --dry-run".split(","),
        *(f"{words} {run_id}" for words in ("show", "show --json", "top", "diff", "diff --json", "diff --markdown")),
        *(f"export --format {name} --test {test} {run_id}" for name in ("lnt", "pprof")),
        f"export --format lnt-report {run_id}",
        f"annotate --test {test} {run_id}",
        f"history {test}",
    ]


def remote_commands(run_id: int, test: str) -> list[str]:
    return [words for words in reading_commands(run_id, test) if words.split()[0] in TAKE_SERVER]


def reading_paths(run_id: int, test: str, job: int) -> list[str]:
    """The GETs of the OpenAPI file and of LNT's API. Profiles from reports have no stacks."""
    described = json.loads((ROOT / "web" / "assets" / "openapi.json").read_text())["paths"]
    values = {"test": urllib.parse.quote(test), "q": "sort", "symbol": "step_1"}
    paths = ["/", "/healthz", "/readyz", "/metrics", f"/api/v1/runs/{run_id}/comparison?detail=lean"]
    for path, methods in described.items():
        if "get" in methods and not path.endswith("/stacks"):
            needed = [one["name"] for one in methods["get"].get("parameters", []) if one.get("required")]
            needed += ["test"] * path.endswith("/packed-profile")
            query = "&".join(f"{name}={values[name]}" for name in needed if name in values)
            paths.append(path.format(run=run_id, id=job if "jobs" in path else 1) + f"?{query}" * bool(query))
    of_lnt = f"machines machines/1 runs/{run_id} samples?runid={run_id} schema fields tests orders/1"
    return paths + [f"{LNT_API}/{path}" for path in of_lnt.split()]


def time_all(bench: Bench, tests: int) -> dict[str, float]:
    profile = bench.workloads / "bench000.lntprof"
    run([bench.program, "export", "--format", "lnt", "-o", profile, bench.profiles("suite") / "bench000.perf_data"])
    *history, queued, sent, posted = bench.reports(
        NIGHTS, "--tests", tests, "--profiles", tests * 3 // 20, "--profile-file", profile
    )
    times: dict[str, float] = {}
    with bench.database() as env, bench.database() as copy, tempfile.TemporaryDirectory() as folder:

        def once(label: str, *more: object, where: dict[str, str] = env) -> None:
            times[label] = time_command([bench.program, *label.split(), *more], where, 1, False)

        once("ingest", *history)
        run([bench.program, "worker", "--drain"], env)
        once("ingest --queue", queued)
        once("worker --drain")
        with bench.server(env) as (url, _):
            once("submit --wait", url, sent)
            submit, form = f"{url}/submitRun?token={env['PERFLEDGER_TOKEN']}", form_of(posted)
            times["POST /submitRun"] = time_call(lambda: fetch(submit, form), 1, False)
            run([bench.program, "worker", "--drain"], env)
            run([bench.program, "db", "psql", "-c", "ANALYZE"], env)
            latest = json.loads(fetch(f"{url}/api/v1/runs/{NIGHTS}"))
            test = next(test["name"] for test in latest["tests"] if test["profile"])
            job = json.loads(run([bench.program, "jobs", "--json"], env))[0]["id"]
            for path in reading_paths(NIGHTS, test, job):
                label = "GET " + path.replace(urllib.parse.quote(test), "TEST").replace(f"jobs/{job}", "jobs/ID")
                times[label] = time_call(lambda: fetch(url + path), 3)
            for words in remote_commands(NIGHTS, test):
                command = [bench.program, *words.split(), "--server", url]
                times[words.replace(test, "TEST") + " --server"] = time_command(command, env, 3)
        for words in reading_commands(NIGHTS, test):
            times[words.replace(test, "TEST")] = time_command([bench.program, *words.split()], env, 3)
        once("baseline set release", 1)
        once("baseline remove release")
        once("token revoke bench")
        once("db backup", f"{folder}/backup")
        once("db restore", f"{folder}/backup", where=copy)
        once("delete", NIGHTS)
        once("prune --recordings 0d")
    return times


def measure(bench: Bench) -> None:
    small, usual, large = (time_all(bench, tests) for tests in SIZES)
    for job in usual:
        growth = large[job] / usual[job]
        ours = ", ".join(duration(times[job]) for times in (small, usual, large))
        bench.add(Row(job, f"{ours} ({growth:.1f}×)", "", "≤ 12×", 12 / growth))
