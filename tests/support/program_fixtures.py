"""The program by itself."""

import pytest

from support.program import Program


@pytest.fixture
def offline(tmp_path):
    """The program with an empty home and data folder, for commands that need no database."""
    return Program(HOME=tmp_path, PERFLEDGER_DATA=tmp_path / "data")
