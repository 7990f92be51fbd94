"""Every command, route and page, as the project grows tenfold and a hundredfold in each of its dimensions."""

import dataclasses
import re
import shlex
import sys
import time
import urllib.parse
from collections.abc import Callable

from browser import time_page
from calls import CALLS, OFFLINE, PAGES, Call
from harness import Bench, Row, duration, time_call, time_command
from installation import Installation, installation
from project import Shape
from servers import free_port, listening

# The most that a call may slow down by when a dimension grows tenfold: one that it depends on, and any other.
LINEAR, FLAT = 12, 3
JITTER = 0.005  # Seconds that are added to both times, so that the quickest calls miss nothing by chance.

Times = dict[str, float]


def filled(text: str, at: Installation, quote: Callable[[str], str]) -> str:
    def value_of(name: re.Match[str]) -> str:
        value = getattr(at, name[1])
        return " ".join(quote(str(each)) for each in (value if isinstance(value, list) else [value]))

    return re.sub(r"\{(\w+)\}", value_of, text)


def time_start(at: Installation, words: list[str]) -> float:
    start, port = time.perf_counter(), free_port()
    with listening([at.bench.program, *words, "--listen", f"127.0.0.1:{port}"], port, at.env):
        return time.perf_counter() - start


def time_one(call: Call, at: Installation) -> float:
    rounds, warm = (1, False) if call.changes else (3, True)
    first, _, rest = call.text.partition(" ")
    if not first.isupper():
        words = shlex.split(filled(call.text, at, shlex.quote), comments=True)
        if first == "serve":
            return time_start(at, words)
        return time_command([at.bench.program, *words], at.env, rounds, warm)
    path, body = filled(rest, at, urllib.parse.quote), call.body(at) if call.body else None
    in_browser = time_page(at.url + path, rounds) if first == "PAGE" else None
    return in_browser or time_call(lambda: at.request(first.replace("PAGE", "GET"), path, body), rounds, warm)


def time_all(bench: Bench, shape: Shape, grown: str | None) -> Times:
    times = {}
    print(shape, file=sys.stderr)
    with installation(bench, shape) as at:
        for call in CALLS:
            if grown and grown not in call.grows_with.split() and call in OFFLINE + PAGES:
                continue
            if call.settled:
                at.settle()
            before = {route: at.seconds_spent_on(route) for route in call.routes}
            times[call.text] = time_one(call, at)
            for route, seconds in before.items():
                times[route] = at.seconds_spent_on(route) - seconds
                assert times[route] > 0, f"{call.text} did not use {route}"
    return times


def row_of(job: str, depends_on: list[str], smallest: Times, larger: dict[str, list[Times]]) -> Row:
    """Lists the dimensions that the job depends on, and any other that it grows with all the same."""
    parts, margins = [duration(smallest[job])], []
    for dimension, sizes in larger.items():
        if sizes and job in sizes[0]:
            seconds = [times[job] for times in (smallest, *sizes)]
            growth = (seconds[-1] + JITTER) / (seconds[-2] + JITTER)
            margins.append((LINEAR if dimension in depends_on else FLAT) / growth)
            if dimension in depends_on or margins[-1] < 1:
                part = f"{dimension} {', '.join(map(duration, seconds[1:]))} ({growth:.1f}×)"
                parts.append(f"**{part}**" if margins[-1] < 1 else part)
    target = f"≤ {LINEAR}× with {', '.join(depends_on)}; else ≤ {FLAT}×" if depends_on else f"≤ {FLAT}×"
    return Row(f"`{job}`", "; ".join(parts), "", target, min(margins, default=None))


def measure(bench: Bench) -> None:
    least = dataclasses.asdict(Shape())
    smallest = time_all(bench, Shape(), None)
    larger = {
        name: [time_all(bench, Shape(**{name: least[name] * 10**size}), name) for size in range(1, bench.sizes)]
        for name in bench.dimensions or least
    }
    for call in CALLS:
        for job in (call.text, *call.routes):
            bench.add(row_of(job, call.grows_with.split(), smallest, larger))
