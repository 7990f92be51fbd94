"""The read API, held against its OpenAPI file."""

import re
import urllib.parse

import pytest

from support.demo_fixtures import HOSTILE
from support.openapi import SPEC, check_reply
from support.program import ROOT

READS = [path for path, methods in SPEC["paths"].items() if "get" in methods]
CASES = [
    {"run": "armv7@2", "test": "regress", "symbol": "transform", "q": "a", "to": "2"},
    {"run": "hostile@2", "test": HOSTILE, "symbol": "steady", "q": "1"},
    {"run": "generated-armv7@latest", "test": "math/fft", "detail": "lean", "q": "%"},
    {"run": "1", "machine": "generated-armv7", "test": "(all tests)"},
    {"run": "stacks@2", "test": "callgraph"},
]


@pytest.mark.parametrize("path", [path for path in READS if not path.endswith("/packed-profile")])
def test_replies_are_as_described(demo, path):
    replies = [demo.get(f"{path.format(id=1, **case)}?{urllib.parse.urlencode(case)}", None) for case in CASES]
    assert any(reply.status == 200 for reply in replies) and all(reply.status in (200, 400, 404) for reply in replies)
    for reply in replies:
        check_reply(path, reply)


@pytest.mark.parametrize("value", ["-1", "9" * 30, "%00", "%ff", "'; --", "2026-02-31"])
def test_no_value_makes_a_server_error(demo, value):
    value = urllib.parse.quote(value, "%")
    for path in READS:
        for name in ["day", "last", "limit", "before", "baseline", "event", "state", "q", "metric"]:
            assert demo.get(f"{path.format(id=1, run=1)}?test=regress&symbol=emit&{name}={value}", None).status < 500, (
                path,
                name,
            )
        assert demo.get(path.format(id=value, run=value), None).status < 500, path


def test_every_route_is_described():
    files = [ROOT / "web/routes.c", *ROOT.glob("server/*.c"), *ROOT.glob("web-hooks/*.c")]
    source = "".join(path.read_text() for path in files)
    routes = {"/api/v1" + path for path in re.findall(r'(?:READ|CHANGE|ADMIN)\("([^"]+)"', source)}
    routes |= set(re.findall(r'"(?:GET|POST|DELETE)",\s+(?:\.path = )?"(/(?:api/v1|hooks)/[^"]+)"', source))
    assert routes == set(SPEC["paths"])


def test_the_api_and_the_commands_give_the_same(demo):
    assert demo.get("/api/v1/runs/armv7@2/comparison").json == demo.program.json("diff", "armv7@2")
    assert demo.get("/api/v1/runs/armv7@2").json == demo.program.json("show", "armv7@2")
