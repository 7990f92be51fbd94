"""The emulated program on a native PostgreSQL."""

from support.cross import Emulated
from support.program import Program
from support.runs import NIGHTS, ingest


def test_it_ingests_serves_and_compares_as_the_native_one_does(perfledger, database, serve, tmp_path):
    emulated = Emulated(PERFLEDGER_DATA=tmp_path / "data", PERFLEDGER_DB=database.conninfo)
    assert ingest(emulated, NIGHTS[1], 1)["profiles"] == 1
    server = serve(program=emulated)
    bot = Program(PERFLEDGER_TOKEN=server.token())
    judged = bot.run("submit", "--machine", "bot", "--order", 2, "--wait", server.url, NIGHTS[2])
    assert "regressed in transform" in judged.stdout
    words = "diff", "bot@1", "bot@2"
    assert emulated.json(*words) == bot.json(*words, "--server", server.url) == perfledger.json(*words)
