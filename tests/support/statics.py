"""A program whose static functions share their names, and how to read their pages."""

import urllib.parse

from selenium.webdriver.common.by import By

from support.peers import output
from support.recording import CALLCHAIN, PAGES, Recording
from support.runs import write

SOURCES = {
    "a.c": """static int helper(int n) { return n * 1111; }
        static int relay(int n) { return helper(n); }
        static int flush(int n) { return n + 7; }
        int from_a(int n) { return relay(n) + flush(n); }""",
    "b.c": """static int helper(int n) { return n ^ 0x2222; }
        static int relay(int n) { return helper(n) + 1; }
        int from_b(int n) { return relay(n); }""",
    "main.c": """int parse_number(int n) { return n * 10; }
        int parse(int n) { return parse_number(n); }
        int walk(int n) { return n ? walk(n - 1) : parse(n); }
        int flush(int n) { return parse(n); }
        int gone(int n) { return n - SALT; }
        int fresh(int n) { return n + SALT; }
        static int cold(int n) __asm__("lex.cold");
        static int cold(int n) { return n / 3; }
        int lex(int n) { return cold(n); }
        int tally(int n) { return n << 3; }
        int count(int n) __attribute__((alias("tally")));
        int main(int n) { return walk(n); }""",
}

# Milliseconds on two nights, by the stack from its root.
STACKS = {
    "main from_a a.c:relay a.c:helper": (300, 600),
    "main from_b b.c:relay b.c:helper": (100, 100),
    "main from_a a.c:flush": (50, 50),
    "main flush parse parse_number": (40, 40),
    "main walk walk walk parse parse_number": (200, 360),
    "main walk": (10, 10),
    "main gone": (80, 0),
    "main fresh": (0, 70),
    "main tally": (15, 15),
    "main lex": (60, 60),
    "main lex main.c:lex.cold": (20, 30),
}


def compile_program(path, salt):
    """Returns each function's address, under FILE:NAME if it is static."""
    sources = [write(path.parent / name, text.encode()) for name, text in SOURCES.items()]
    link = "-Wl,--build-id,-e,main,-z,noseparate-code,-z,norelro"
    output("cc", "-g", f"-DSALT={salt}", "-nostdlib", "-pie", "-fPIE", link, *sources, "-o", path)
    addresses, file = {}, None
    for _, address, _, kind, binding, *_, name in (
        line.split() for line in output("readelf", "-sW", path).splitlines() if " FILE " in line or " FUNC " in line
    ):
        file = name if kind == "FILE" else file
        addresses[f"{file}:{name}" if binding == "LOCAL" else name] = PAGES + int(address, 16) + 4
    return addresses


def record(path, binary, addresses, costs):
    recording = Recording(more_fields=CALLCHAIN)
    recording.map(1, 1, PAGES, binary)
    for stack, milliseconds in costs.items():
        leaf, *callers = [addresses[name] for name in reversed(stack.split())]
        for _ in range(milliseconds):
            recording.sample(1, 2, leaf, 1_000_000, callers=callers)
    recording.write(path)


def write_night(folder, night):
    """The tests `t` and `u` run one program, and `v` another with the same names."""
    app, other = (compile_program(folder / name / name, 10 * night + len(name)) for name in ("app", "other"))
    record(folder / "t.perf_data", "/app/app", app, {stack: costs[night - 1] for stack, costs in STACKS.items()})
    record(folder / "u.perf_data", "/app/app", app, {"main a.c:helper": 11, "main b.c:helper": 22})
    record(folder / "v.perf_data", "/other/other", other, {"main b.c:helper": 33})
    return folder


def show(browser, server, symbol, run="bot@2", test="t", **more):
    browser.visit(f"{server.url}/function?{urllib.parse.urlencode(dict(run=run, test=test, symbol=symbol, **more))}")


def figures(browser):
    return dict(zip(browser.texts(".figures > * > :first-child"), browser.texts(".figures strong"), strict=True))


def own_cost(browser):
    return [figures(browser).get(side) for side in ("Before", "After")]


def rows(browser, card):
    return [
        [cell.get_attribute("textContent") for cell in row.find_elements(By.TAG_NAME, "td")]
        for row in browser.find_elements(By.CSS_SELECTOR, f"{card} tbody tr")
    ]


def follow_name(browser, card, name):
    browser.follow(f"{card} a[title='{name}']")


def main_text(browser):
    return browser.one("main").get_attribute("textContent")
