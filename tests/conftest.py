"""Fixtures that every test may use, and the closing line."""

import pathlib

import pytest

from support.program import Program

# Each support/*_fixtures.py holds the fixtures of one real part: PostgreSQL, the server, a browser.
pytest_plugins = [f"support.{path.stem}" for path in pathlib.Path(__file__).parent.glob("support/*_fixtures.py")]


@pytest.fixture
def offline(tmp_path):
    """The program with an empty home and data folder, for commands that need no database."""
    return Program(HOME=tmp_path, PERFLEDGER_DATA=tmp_path / "data")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors = (len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error"))
        print(f"{passed} passed, {failed + errors} failed")
