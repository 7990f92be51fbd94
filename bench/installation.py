"""A database and a server that hold a project's history, and what the calls of calls.py are made with."""

import base64
import contextlib
import functools
import json
import pathlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

from harness import Bench, library, run
from project import Project, Shape
from servers import LNT_SUITE, fetch, form_of, receiver

SCHEMA = "format_version: '2'\nname: {}\nmetrics: [{{name: size, type: Real}}]\nrun_fields: [{{name: r, order: true}}]"


class Installation:
    """Each attribute may stand in a call as {NAME}. It is worked out before the clock starts."""

    machine = order_id = 1

    def __init__(self, bench: Bench, project: Project, env: dict[str, str], url: str, receiver_url: str) -> None:
        self.bench, self.project, self.env, self.url, self.receiver = bench, project, env, url, receiver_url
        self.folder, self.repository = project.folder, project.repository
        self.old, self.new = project.old.path, project.new.path
        self.test = project.tests[0]
        last = project.shape.nights - 1
        self.first_order, self.previous_order, self.order = (project.orders[night] for night in (0, last - 1, last))
        self.first_commit, self.last_commit = project.commits[0], project.commits[-1]
        self.middle_commit = project.commits[len(project.commits) // 2]
        self.old_recording, self.recording = (
            self.folder / f"nights/bot0/{night}/{self.test}.perf_data" for night in (last - 1, last)
        )
        self.spare_nights = iter(range(last + 1, len(project.orders)))
        self.cleanups = contextlib.ExitStack()

    def call(self, *words: object) -> bytes:
        return run([self.bench.program, *words], self.env)

    def request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        return fetch(self.url + path, body, method, self.env["PERFLEDGER_TOKEN"])

    def get(self, path: str) -> Any:
        return json.loads(self.request("GET", path))

    def store_history(self) -> None:
        shape = self.project.shape
        for machine in range(shape.machines):
            nights = [self.project.night(night, f"bot{machine}") for night in range(shape.nights)]
            self.call("ingest", "--threshold", 0, *nights)
        for n in range(shape.entries):
            self.call("mute", self.project.tests[-1 - n // 2], *["--machine", "bot0"] * (n % 2))
            self.request("POST", f"/api/db_default/v4/suite{n}/schema", SCHEMA.format(f"suite{n}").encode())
            self.request("POST", "/hooks/run", self.hook_for(f"missing{n}"))
            self.call("token", "create", f"token{n}")
            self.call("baseline", "set", f"baseline{n}", 1 + n % shape.nights)
        self.settle()
        for n in range(shape.entries):
            self.call("alert", "add", f"alert{n}", self.receiver, "--machine", f"bot{n}")

    def settle(self) -> None:
        self.call("worker", "--drain")
        self.bench.sql(self.env, "ANALYZE")

    def seconds_spent_on(self, route: str) -> float:
        """By the server's own count."""
        method, path = route.split()
        line = rf'seconds_sum{{method="{method}",route="{re.escape(path)}",status="2\d\d"}} (\S+)'
        return sum(map(float, re.findall(line, self.request("GET", "/metrics").decode())))

    @functools.cached_property
    def run(self) -> int:
        """The history's last."""
        return int(self.get(f"/api/v1/runs?machine=bot0&order={self.order}")[0]["id"])

    @property
    def latest_run(self) -> int:
        return int(self.get("/api/v1/runs?machine=bot0&last=1")[0]["id"])

    @property
    def test_id(self) -> int:
        return int(
            next(test["id"] for test in self.get(f"/api{LNT_SUITE}/tests")["tests"] if test["name"] == self.test)
        )

    @property
    def time_field(self) -> int:
        fields = self.get(f"/api{LNT_SUITE}/fields")["fields"]
        return [field["column_name"] for field in fields].index("execution_time")

    @property
    def sample_id(self) -> int:
        return int(self.get(f"/api{LNT_SUITE}/samples?runid={self.run}")["samples"][-1]["id"])

    @property
    def steps(self) -> list[int]:
        """Those that are still open. The generator plants a few each night."""
        steps = [step["id"] for step in self.get("/api/v1/regressions?state=open")]
        assert steps, "no step was found"
        return steps

    @property
    def failed_job(self) -> int:
        return int(self.get("/api/v1/jobs?state=failed")[0]["id"])

    @property
    def asset(self) -> str:
        return str(re.findall(r"/assets/([^/]+)/main.js", self.request("GET", "/").decode())[0])

    @property
    def next_night(self) -> pathlib.Path:
        return self.project.night(next(self.spare_nights))

    @property
    def next_report(self) -> bytes:
        """With LNT's profiles in it."""
        profile = base64.b64encode(self.call("export", "--format", "lnt", self.recording)).decode()
        content = self.project.report(next(self.spare_nights), "bot0")
        for test in content["tests"][: self.project.shape.profiles]:
            test["profile"] = profile
        return json.dumps(content).encode()

    @property
    def next_form(self) -> bytes:
        path = self.folder / "report.json"
        path.write_bytes(self.next_report)
        return form_of(path)

    @property
    def late_binaries(self) -> pathlib.Path:
        """Those of a run that was stored without them."""
        night = next(self.spare_nights)
        self.call("ingest", "--threshold", 0, self.project.night(night, build=f"late{night}"))
        self.settle()
        return self.project.new.install(self.project.shape.profiles, f"late{night}")

    @property
    def recorded_folder(self) -> pathlib.Path:
        """Has a night's tests already."""
        folder = pathlib.Path(tempfile.mkdtemp(dir=self.folder))
        shutil.copy(self.folder / "nights/bot0/0/report.json", folder)
        return folder

    @property
    def traced_library(self) -> pathlib.Path:
        """With an XRay map of an entry and an exit for each function."""
        sleds = "".join(f".quad f{{0}} + {16 * kind}, f{{0}}\n.byte {kind}, 1, 0\n.zero 13\n" for kind in (0, 1))
        section = '.section xray_instr_map, "aw"\n'
        return library(self.folder / "traced.so", self.project.shape.functions, 32, section + sleds)

    @property
    def schema(self) -> pathlib.Path:
        path = self.folder / "schema.yaml"
        path.write_text(SCHEMA.format("added"))
        return path

    def hook_for(self, order: str) -> bytes:
        return json.dumps({"url": f"{self.receiver}/{order}.tar.gz", "machine": "pulled", "order": order}).encode()

    @property
    def build_event(self) -> bytes:
        properties = {"perfledger_url": [f"{self.receiver}/built.tar.gz", ""], "perfledger_order": ["built", ""]}
        event = {"buildid": 1, "complete": True, "results": 0, "builder": {"name": "pulled"}, "properties": properties}
        return json.dumps(event).encode()

    @property
    def empty_database(self) -> str:
        """The folder of a second cluster, which is running."""
        return self.cleanups.enter_context(self.bench.database())["PERFLEDGER_DATA"]


@contextlib.contextmanager
def installation(bench: Bench, shape: Shape) -> Iterator[Installation]:
    """The server has no workers, so that nothing runs beside a call."""
    with tempfile.TemporaryDirectory(dir=bench.workloads) as folder, receiver() as other, bench.database() as env:
        project = Project(bench, shape, pathlib.Path(folder))
        with bench.server(env, "--workers", 0, "--allow-source", f"{other}/", scope="admin") as (url, _):
            made = Installation(bench, project, env, url, other)
            with made.cleanups:
                made.store_history()
                yield made
