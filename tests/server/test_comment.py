"""The review comment that `submit --try` prints."""

import html.parser
import random

import pytest

from support.bot_fixtures import nights
from support.peers import output, tool
from support.program import Program
from support.recording import SYSROOT, costing
from support.runs import report, write

GITHUBS_LIMIT = 65536
MARKUP = [*"`|\\*_~#<>[]()!&:; \n\té", "``", "@all", "#12", "GH-1", "<img src=x>", "www.a.org", "https://a.org", ":+1:"]


@pytest.fixture
def closed(serve):
    return serve("--listen", "0.0.0.0:0", "--public-url", "https://perf.example.org")


@pytest.fixture
def comment(closed, tmp_path):
    """What a build with nothing but a token of the scope try prints for a report or a folder."""

    def submit(source, *options, status, label="pr-1"):
        source = write(tmp_path / "patch.json", source) if isinstance(source, dict) else source
        build = Program(HOME=tmp_path, PERFLEDGER_TOKEN=closed.token("try"))
        words = ["--try", label, "--wait", "--markdown", "--fail-on-regression", *options, closed.url, source]
        return build.run("submit", *words, status=status, cwd=tmp_path).stdout

    return submit


class Rendered(html.parser.HTMLParser):
    """GitHub finds mentions and references in the text outside code."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.prose, self.code, self.in_code = [], "", [], False
        self.feed(
            output(tool("cmark-gfm"), "--unsafe", *"-e table -e autolink -e strikethrough".split(), input=markdown)
        )

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.in_code = tag == "code"

    def handle_endtag(self, tag):
        self.in_code = False

    def handle_data(self, data):
        if self.in_code:
            self.code.append(data)
        else:
            self.prose += data


def timed(names, seconds, order=1, **fields):
    tests = [{"name": name, "execution_time": [seconds * (1 + n / 1000) for n in range(5)]} for name in names]
    return report(order, tests, **fields)


def test_it_has_the_verdict_the_mean_the_tests_the_functions_and_a_link(comment, bots, perfledger, tmp_path):
    def folder(order, level):
        costing(tmp_path / str(order) / "a.data", transform=int(4000 * level), emit=4000)
        return write(tmp_path / str(order) / "report.json", bots.report(order, level)).parent

    perfledger.run("ingest", "--symfs", SYSROOT, *(folder(order, 1) for order in range(1, 9)))
    for push in (9, 10):
        text = comment(folder(push, 1.2), "--symfs", SYSROOT, status=3)
        assert text.startswith("### Regression: the test a regressed\n")
        parts = ["**Geometric mean", "**Regressed**", "**Functions**", "`transform` |\n", "`bot@8`", "`bot@try/pr-1`"]
        assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)
        assert text.endswith(f"\n\n[The whole comparison](https://perf.example.org/runs/@{push})\n")
    assert comment(folder(11, 1), "--symfs", SYSROOT, status=0).startswith("### No regression\n")


def test_it_says_why_it_could_not_judge(comment, bots):
    text = comment(bots.report(1, 1), status=4)
    assert text.startswith("### Could not judge: there is no earlier run") and "has no base" in text
    bots.store(nights([1, 1, 1]))
    assert comment(report(tests=[]), status=4).startswith("### Could not judge: the run has no tests\n")
    text = comment(bots.report(1, 1), "--suite", "@all", status=1)
    assert text.startswith("### Could not judge: ") and "@all" in text and "@" not in Rendered(text).prose


def test_a_pass_with_reservations_says_so(comment, bots, perfledger, tmp_path):
    single = report(1, [{"name": "a", "execution_time": 1}], "new")
    perfledger.run("ingest", write(tmp_path / "single.json", single))
    assert comment(single, status=0).startswith("### No regression found, but not every test is settled\n")
    bots.store(nights(8 * [1]))
    perfledger.run("suite", "set", "nts", "--metric", "execution_time", "--gate", "no")
    assert comment(bots.report(9, 1.2), status=0).startswith("### No regression that fails the gate\n")


@pytest.mark.parametrize("seed", range(3))
def test_users_text_stays_text(comment, perfledger, tmp_path, seed):
    rng = random.Random(seed)

    def name(parts=MARKUP):
        return "x" * rng.randrange(2) + "".join(rng.choices(parts, k=rng.randint(1, 8))) + str(rng.random())[2:5]

    names, field = [name() for _ in range(1 if seed == 0 else 40)], name()
    perfledger.run("ingest", write(tmp_path / "base.json", timed(names, 1, name(), **{field: name()})))
    sent = timed(names, 2, **{field: name()})
    sent["tests"] += timed([name() for _ in range(60 * bool(seed))], 1)["tests"]
    label = name([part for part in MARKUP if part not in "~\n\t"])
    page = Rendered(comment(sent, label=label, status=3))
    assert set(page.tags) <= {*"h3 p strong code ul li table thead tbody tr th td a".split()}
    assert page.tags.count("a") == 1 and page.tags.count("h3") == 1
    assert not any(mark in page.prose for mark in ("@", "#", "GH-", "<", "`", "|", "*", "a.org", ":+1:")), page.prose
    # A table cannot show a backslash before a bar as it is.
    assert {name for name in names if name.isprintable() and "\\|" not in name} <= {*page.code}


def test_it_fits_into_a_comment(comment, perfledger, tmp_path):
    groups = [[f"{'`' * 400}{'é' * 200}{group}/{number}" for number in range(55)] for group in range(4)]
    slower, faster, failing, _ = groups
    steady = [f"steady{number}" for number in range(300)]
    fields = {f"{number}{'x' * 500}": "before" * 100 for number in range(100)}
    nightly = [timed(sum(groups, steady), 1, order, **fields) for order in range(1, 9)]
    perfledger.run("ingest", *(write(tmp_path / f"{order}.json", night) for order, night in enumerate(nightly)))
    sent = timed(steady, 1, **dict.fromkeys(fields, "after" * 100))
    sent["tests"] += timed(slower, 2)["tests"] + timed(faster, 0.5)["tests"]
    sent["tests"] += [{"name": name, "execution_status": 1} for name in failing]
    text = comment(sent, status=3)
    assert 20000 < len(text.encode()) < GITHUBS_LIMIT
    assert all(f"**{title}**" in text for title in ("New failures", "Regressed", "Improved", "Not run", "Compared"))
    assert "The whole comparison" in text.splitlines()[-1]
