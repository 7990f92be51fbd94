"""Every command and route, with what its time may grow with. They are made in this order, on one installation."""

import dataclasses
import json
from collections.abc import Callable

from installation import SCHEMA, Installation


@dataclasses.dataclass(frozen=True)
class Call:
    """`text` is a command, METHOD PATH, or PAGE PATH for a browser. Each {NAME} is the installation's attribute."""

    text: str
    grows_with: str = ""  # Names of the fields of Shape.
    body: Callable[[Installation], bytes] | None = None
    routes: tuple[str, ...] = ()  # What a command asks of the server. Each gets a row too, by the server's clock.
    changes: bool = False  # It cannot be repeated.
    settled: bool = False  # The workers finish what came before.


def change(
    text: str,
    grows_with: str = "",
    body: Callable[[Installation], bytes] | None = None,
    routes: tuple[str, ...] = (),
    settled: bool = False,
) -> Call:
    return Call(text, grows_with, body, routes, True, settled)


def fields(**values: str) -> Callable[[Installation], bytes]:
    return lambda at: json.dumps({key: value.format_map(vars(at)) for key, value in values.items()}).encode()


def here_and_remote(text: str, grows_with: str = "") -> list[Call]:
    return [Call(text, grows_with), Call(text + " --server {url}", grows_with)]


RUN = "tests profiles"  # More profiles also mean more tests.
WHOLE_RUN = f"{RUN} functions"
STEPS = f"{RUN} nights machines"
ALL_RUNS = f"{WHOLE_RUN} nights machines"
EVERYTHING = f"{ALL_RUNS} commits entries"
API, LNT = "/api/v1", "/api/db_default/v4/nts"
OF_RUN = API + "/runs/{run}"

# These use no database, so they are made only at the sizes that they depend on.
OFFLINE = [
    change("record --out {recorded_folder} --repeat 1 --stacks added -- {new}", "tests functions"),
    change("compare {old} {new}", "functions"),
    change(
        "bisect --metric status --repo {repository} --work-dir {folder} --build true {first_commit} {last_commit}"
        " -- test ! -e broken",
        "commits",
    ),
    Call("profile --stacks {recording}", "functions"),
    Call("diff {old_recording} {recording}", "functions"),
    Call("annotate {old_recording} {recording}", "functions"),
    *(Call(f"export --format {name} {{recording}}", "functions") for name in ("lnt", "pprof", "folded")),
    Call("export --format bolt --binary {folder}/new-build/test0 {recording}", "functions"),
    Call("xray-map {traced_library}", "functions"),
]

TEACHING = [
    change("commits add --repo {repository} {middle_commit}", "commits nights machines"),
    change(
        "commits add --repo {repository} --server {url}",
        "commits nights machines",
        routes=tuple(f"POST {API}/commits{end}" for end in ("", "/known", "/gaps", "/place")),
    ),
    change("ingest --try patch --against {previous_order} --threshold 0 {next_night}", WHOLE_RUN),
]

READING_COMMANDS = [
    Call("runs", "nights machines", settled=True),
    Call("runs --last 1", "machines"),
    *here_and_remote("show {run}", RUN),
    Call("show --json {run}", WHOLE_RUN),
    *here_and_remote("show --test {test} --calls kernel {run}", "functions"),
    *here_and_remote("top {run}", "profiles functions"),
    *here_and_remote("diff {run}", WHOLE_RUN),
    Call("diff --json {run}", WHOLE_RUN),
    Call("diff --markdown {run}", WHOLE_RUN),
    Call("diff --baseline baseline0 {run}", WHOLE_RUN),
    Call("diff bot0@try/patch", WHOLE_RUN),
    Call("diff --test {test} {run}", "functions"),
    *here_and_remote("annotate --test {test} bot0@{previous_order} {run}", "functions"),
    *(
        Call(f"annotate --by {part} --test {{test}} bot0@{{previous_order}} {{run}}", "functions")
        for part in ("inline", "line", "loop")
    ),
    *here_and_remote("history {test}", "nights machines"),
    Call("history {test} --machine bot0 --last 10"),
    Call("history {test} --symbol kernel", "nights machines"),
    Call("history --all-tests --machine bot0", f"{RUN} nights"),
    Call("noise bot0", RUN),
    *here_and_remote("regressions", f"{STEPS} commits"),
    Call("regressions --limit 5"),
    *(Call(f"export --format {name} --test {{test}} {{run}}", "functions") for name in ("lnt", "pprof", "folded")),
    Call("export --format lnt-report {run}", WHOLE_RUN),
    *(Call(text, "entries") for text in ("mutes", "jobs", "baseline list", "alert list", "suite list", "token list")),
    Call("alert test alert0"),
    Call("db migrate"),
    Call("db psql -c 'SELECT count(*) FROM symbol_totals WHERE run = {run}'", "profiles functions"),
    Call("db check", ALL_RUNS),
    Call("prune --dry-run"),
    Call("prune --dry-run --runs 5d --by-start-time --recordings 0d", ALL_RUNS),
    Call("serve --workers 0"),
]

READING_ROUTES = [
    *(Call(f"GET {path}") for path in ("/healthz", "/readyz", "/assets/{asset}/main.js")),
    Call("GET /metrics", "machines"),
    *(Call(f"GET {API}/{path}") for path in ("openapi.json", "session", "queue", "jobs/{failed_job}")),
    *(Call(f"GET {API}/{path}", "entries") for path in ("suites", "baselines", "mutes", "jobs")),
    Call(f"GET {API}/overview", "machines"),
    Call(f"GET {API}/daily", "machines"),
    Call(f"GET {API}/search?q=step1", f"{WHOLE_RUN} machines"),
    Call(f"GET {API}/search?q=kernel", "profiles machines"),
    Call(f"GET {API}/machines", "machines"),
    Call(f"GET {API}/machines/{{machine}}/trend", RUN),
    Call(f"GET {API}/noise?machine=bot0", RUN),
    Call(f"GET {API}/runs", "nights machines"),
    Call(f"GET {OF_RUN}", WHOLE_RUN),
    Call(f"GET {OF_RUN}/summary"),
    Call(f"GET {OF_RUN}/table", RUN),
    Call(f"GET {OF_RUN}/comparison", WHOLE_RUN),
    Call(f"GET {OF_RUN}/comparison?detail=lean", WHOLE_RUN),
    *(
        Call(f"GET {OF_RUN}/{path}test={{test}}", "functions")
        for path in ("comparison?", "stacks?", "annotation?", "annotation?graph=after&", "packed-profile?", "function?")
    ),
    Call(f"GET {OF_RUN}/function-tests?symbol=kernel", "profiles"),
    Call(f"GET {OF_RUN}/top", "profiles functions"),
    Call(f"GET {API}/history?test={{test}}", "nights machines"),
    Call(f"GET {API}/history/series?test={{test}}", "machines"),
    Call(f"GET {API}/history/symbols?test={{test}}", "functions nights machines"),
    Call(f"GET {API}/regressions", f"{STEPS} commits"),
    Call(f"GET {API}/regressions/by-revision?state=open", f"{STEPS} commits"),
    Call(f"GET {API}/commits?from={{first_order}}&to={{order}}", "commits"),
    *(Call(f"GET {LNT}/{path}") for path in ("schema", "fields", "orders/{order_id}")),
    Call(f"GET {LNT}/tests", RUN),
    Call(f"GET {LNT}/machines", "machines"),
    Call(f"GET {LNT}/machines/{{machine}}", "nights"),
    Call(f"GET {LNT}/runs/{{run}}", RUN),
    Call(f"GET {LNT}/samples?runid={{run}}", RUN),
    Call(f"GET {LNT}/graph/{{machine}}/{{test_id}}/{{time_field}}", "nights"),
    Call(f"GET {LNT}/regression/{{machine}}/{{test_id}}/{{time_field}}", "nights"),
    Call(f"GET {LNT}/samples/{{sample_id}}", RUN),
]

# A browser is slow to start, so these too are opened only at the sizes that they depend on.
PAGES = [
    Call("PAGE /", "machines"),
    Call("PAGE /runs", "nights machines"),
    Call("PAGE /runs/{run}", WHOLE_RUN),
    Call("PAGE /patches", "tests"),
    Call("PAGE /top?run={run}", "profiles functions"),
    Call("PAGE /hotspots?run={run}&test={test}", "functions"),
    Call("PAGE /function?run={run}&test={test}&symbol=kernel", "functions"),
    Call("PAGE /noise?machine=bot0", "tests"),
    Call("PAGE /history?test={test}", "nights machines"),
    Call("PAGE /regressions", "tests nights machines commits"),
    Call("PAGE /daily", f"{RUN} machines"),
    Call("PAGE /jobs", "entries"),
    Call("PAGE /jobs/{failed_job}", "entries"),
    Call("PAGE /search?q=step1", "profiles functions"),
    Call("PAGE /sign-in", "entries"),
]

SETTINGS = [
    change("triage --state acknowledged {steps}", STEPS),
    change(f"POST {API}/regressions/triage", STEPS, lambda at: json.dumps({"ids": at.steps, "state": "new"}).encode()),
    change("mute {test}"),
    change("unmute {test}"),
    change(f"POST {API}/mutes", body=fields(test="{test}")),
    change(f"POST {API}/mutes/remove", body=fields(test="{test}")),
    change("baseline set release {run}"),
    change("baseline remove release"),
    change("alert add added {receiver}"),
    change("alert remove added"),
    change("token create added"),
    change("token revoke added"),
    change(f"POST {API}/session"),
    change(f"DELETE {API}/session"),
    change("suite add {schema}"),
    change("POST /api/db_default/v4/posted/schema", body=lambda at: SCHEMA.format("posted").encode()),
    change(f"PUT {LNT}/machines/{{machine}}", body=lambda at: b'{"machine": {"os": "Linux 6.12"}}'),
    change("suite set nts --metric execution_time --threshold 2%", "machines"),
    change("worker --drain # judging again", ALL_RUNS),
    change("retry {failed_job}"),
    change(f"POST {API}/jobs/{{failed_job}}/retry"),
    change("POST /hooks/run", body=lambda at: at.hook_for("hooked")),
    change("POST /hooks/buildbot", body=lambda at: at.build_event),
]

SENDING = [
    change("ingest --threshold 0 {next_night}", WHOLE_RUN, settled=True),
    change("worker --drain # change detection", WHOLE_RUN),
    change("ingest --queue --threshold 0 {next_night}", WHOLE_RUN),
    change("worker --drain # a queued run", WHOLE_RUN),
    change(
        "submit --threshold 0 {url} {next_night}",
        WHOLE_RUN,
        routes=(f"POST {API}/files/missing", f"POST {API}/uploads"),
    ),
    change("submit --try sent --threshold 0 {url} {next_night}", WHOLE_RUN, routes=(f"POST {API}/uploads/patch",)),
    change("add-symbols {late_binaries}", WHOLE_RUN),
    change("add-symbols --server {url} {late_binaries}", WHOLE_RUN, routes=(f"POST {API}/symbols",)),
    change("worker --drain # the repair", WHOLE_RUN),
    *(
        change(f"POST {start}/submitRun", WHOLE_RUN, lambda at: at.next_form, settled=True)
        for start in ("", "/db_default", "/v4/nts", "/db_default/v4/nts")
    ),
    change(f"POST {LNT}/runs", WHOLE_RUN, lambda at: at.next_report, settled=True),
]

UPKEEP = [
    change("pull-lnt --no-profiles --data-dir {empty_database} {url}", STEPS, settled=True),
    change("db backup {folder}/backup", EVERYTHING),
    change("db restore --data-dir {empty_database} {folder}/backup", EVERYTHING),
    change("rename test {test} renamed", "machines"),
    change(f"POST {API}/rename/test", "machines", fields(old="renamed", new="{test}")),
    change("rename machine bot0 renamed"),
    change(f"POST {API}/rename/machine", body=fields(old="renamed", new="renamed-again")),
    change(f"POST {LNT}/machines/{{machine}}?action=rename&name=bot0"),
    change(f"DELETE {LNT}/runs/{{latest_run}}", WHOLE_RUN),
    change("delete {run}", WHOLE_RUN, settled=True),
    change("prune --recordings 0d", ALL_RUNS),
    change("prune --runs 6d --by-start-time", ALL_RUNS),
    change(f"DELETE {LNT}/machines/{{machine}}", WHOLE_RUN, settled=True),
    change("db stop", EVERYTHING),
]

CALLS = [*OFFLINE, *TEACHING, *READING_COMMANDS, *READING_ROUTES, *PAGES, *SETTINGS, *SENDING, *UPKEEP]
