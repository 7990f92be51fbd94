"""examples/github: the workflows pass their linter, and their scripts work."""

import json
import os

import pytest

from support.bot_fixtures import nights
from support.peers import output, tool
from support.program import BUILD, EXAMPLES
from support.repositories import Repository
from support.runs import write

WORKFLOWS = sorted((EXAMPLES / "github").glob("*.yml"))
COMMIT = "a" * 40
MARK = "<!-- perfledger -->"
# It answers from files, and notes each change with its body.
GH = """#!/bin/sh
case "$*" in
*--silent*) echo "$4 $5" >>changes; cp "${7#body=@}" posted ;;
*/pulls*) cat pulls.json ;;
*) cat comments.json ;;
esac
"""


def test_actionlint_accepts_them():
    assert len(WORKFLOWS) == 2
    output(tool(os.environ.get("ACTIONLINT", "actionlint")), *WORKFLOWS)


@pytest.fixture
def step(tmp_path):
    """Runs the step of that name as a runner does. The caller gives the variables that come from expressions."""
    yaml = pytest.importorskip("yaml")
    jobs = [job for path in WORKFLOWS for job in yaml.safe_load(path.read_text())["jobs"].values()]
    scripts = {each.get("name"): each["run"] for job in jobs for each in job["steps"] if "run" in each}
    assert not any("${{" in script for script in scripts.values()), "an expression in a script can inject commands"

    def run(name, status=0, cwd=tmp_path, **variables):
        runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_REPOSITORY": "a/b"}
        env = {"PATH": f"{tmp_path}:{BUILD}:{os.environ['PATH']}", "HOME": str(tmp_path), **runner, **variables}
        output("bash", "-eo", "pipefail", "-c", scripts[name], cwd=cwd, env=env, status=status)

    return run


def test_the_gate_fails_for_a_slower_patch(step, server, bots, tmp_path):
    shared = {"SERVER": server.url, "MACHINE": "bot"}
    repository = Repository(tmp_path / "checkout")
    *_, night, tip = repository.chain(3)
    bots.store(nights(8 * [1]))
    write(tmp_path / "checkout/results/report.json", bots.report(9, 1))
    shared["cwd"] = repository.folder
    for _ in range(2):
        step("Submit", PERFLEDGER_TOKEN=server.token(), GITHUB_REF_NAME="main", GITHUB_SHA=night, **shared)
    repository.git("checkout", "-q", "--detach", repository.commit(tip, repository.commit(night)))
    write(tmp_path / "checkout/results/report.json", bots.report(10, 1.2))
    step("Judge", 3, PERFLEDGER_TOKEN=server.token("try"), GITHUB_BASE_REF="main", NUMBER="12", **shared)
    comment = (tmp_path / "comment.md").read_text()
    assert comment.startswith("### Regression") and f"`bot@{night}` (2 runs, pooled)" in comment
    assert "try/pr-12" in comment and "or by other differences" in comment.splitlines()[0] and tip[:10] in comment
    assert (repository.folder / "summary.md").read_text().endswith(comment)


@pytest.mark.parametrize(
    "head, author, verdict, changes",
    [
        (COMMIT, "someone", "### No regression\n", "POST repos/a/b/issues/12/comments\n"),
        (COMMIT, "github-actions[bot]", "### No regression\n", "PATCH repos/a/b/issues/comments/2\n"),
        (COMMIT, "github-actions[bot]", "", "PATCH repos/a/b/issues/comments/2\n"),
        ("b" * 40, "github-actions[bot]", "### No regression\n", ""),
    ],
)
def test_the_comment_is_posted_once_and_then_updated(step, tmp_path, head, author, verdict, changes):
    tool("jq")
    write(tmp_path / "gh", GH.encode()).chmod(0o755)
    write(tmp_path / "pulls.json", [{"number": 12, "head": {"sha": head}}])
    pages = [[{"id": id, "user": {"login": author}, "body": body}] for id, body in [(1, "Other"), (2, f"{MARK}\nOld")]]
    write(tmp_path / "comments.json", "".join(map(json.dumps, pages)).encode())
    write(tmp_path / "changes", b"")
    if verdict:
        write(tmp_path / "verdict/comment.md", verdict.encode())
    step("Comment", HEAD="someone:$(false)", COMMIT=COMMIT, MARK=MARK)
    assert (tmp_path / "changes").read_text() == changes
    if changes:
        assert (tmp_path / "posted").read_text().startswith(f"{MARK}\n{verdict or '### Could not judge'}")
