"""The manual's commands run, its links lead somewhere, and every command explains itself."""

import re
import shutil

import pytest

from support.peers import output
from support.program import BUILD, EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCRIPTS = {page.name: "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M)) for page in PAGES}


@pytest.mark.parametrize("name", [name for name, script in SCRIPTS.items() if script])
def test_the_commands_of_a_page_run(private, tmp_path, name):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples")
    assert output("sh", "-ec", SCRIPTS[name], cwd=folder, env={**private.env, "PATH": f"{BUILD}:{private.env['PATH']}"})


def assert_leads_somewhere(source, target, anchor):
    assert target.exists(), f"{source} names {target}"
    if anchor:
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
        anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        assert anchor in anchors, f"{source} names {target}#{anchor}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", EXAMPLES / "README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        assert_leads_somewhere(page, page.parent / path if path else page, anchor)


def test_the_pages_that_examples_messages_and_comments_name_exist():
    folders = [folder for folder in ROOT.iterdir() if folder.name not in ("build", ".git")]
    files = [file for folder in folders for file in (folder, *folder.rglob("*")) if file.is_file()]
    mentions = [
        (file, ROOT / page.decode(), anchor.decode())
        for file in files
        if not {"node_modules", "vendor", "__pycache__", ".mypy_cache"} & set(file.parts)
        for page, anchor in re.findall(rb"(docs/[\w-]+\.md)#?([\w-]*)", file.read_bytes())
    ]
    assert EXAMPLES / "buildbot/master.cfg" in {file for file, _, _ in mentions}
    for mention in mentions:
        assert_leads_somewhere(*mention)


def test_the_command_reference_is_current():
    assert output(BUILD / "manual", "markdown") == (ROOT / "docs/commands.md").read_text(), "run make update-docs"


def test_every_command_has_help_with_an_example(offline):
    names = re.findall(r"^#+ `?(?:perfledger )?([a-z][a-z -]*)`?$", (ROOT / "docs/commands.md").read_text(), re.M)
    assert len(names) > 30
    for name in names:
        assert f"\n  perfledger {name}" in offline.run(*name.split(), "--help").stdout
    assert "--help" in offline.fails("runs", "--nonsense", status=2) + offline.fails("nonsense", status=2)
