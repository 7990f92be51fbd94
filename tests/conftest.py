"""Loads the fixtures, and prints the closing line."""

import pathlib

import pytest


pytest.register_assert_rewrite("support")

# Each support/*_fixtures.py holds the fixtures of one real part: PostgreSQL, the server, a browser.
pytest_plugins = [f"support.{path.stem}" for path in pathlib.Path(__file__).parent.glob("support/*_fixtures.py")]


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors = (len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error"))
        print(f"{passed} passed, {failed + errors} failed")
