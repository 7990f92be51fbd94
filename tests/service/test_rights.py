"""A role that is no superuser: the rights that it needs, and what it is told when one is missing."""

import pytest

from support.db_fixtures import wait_until
from support.program import Program
from support.runs import NIGHTS, ingest

RIGHTS = {
    "CONNECT": "CONNECT ON DATABASE {database}",
    "USAGE": "USAGE ON SCHEMA public",
    "CREATE": "CREATE ON SCHEMA public",
}


def as_new_role(database, folder, rights):
    role = f"role_of_{database.name}"
    database.execute(
        f"CREATE ROLE {role} LOGIN; REVOKE ALL ON DATABASE {database.name} FROM PUBLIC;"
        "REVOKE ALL ON SCHEMA public FROM PUBLIC;"
        + "".join(f"GRANT {RIGHTS[right].format(database=database.name)} TO {role};" for right in rights)
    )
    return Program(PERFLEDGER_DB=f"{database.conninfo} user={role}", PERFLEDGER_DATA=folder)


def test_a_nights_life_needs_three_rights(cluster, serve, tmp_path):
    program = as_new_role(cluster.create(migrated=False), tmp_path / "data", RIGHTS)
    program.run("db", "migrate")
    ingest(program, NIGHTS[1])
    server = serve(program=program)
    program.env["PERFLEDGER_TOKEN"] = server.token()
    program.run("submit", server.url, NIGHTS[2], "--machine", "bot", "--order", 2)
    wait_until(lambda: len(program.json("runs")) == 2, "the second night")
    compared = program.json("diff", 1, 2)
    assert program.json("diff", "--server", server.url, 1, 2) == compared
    server.get("/metrics", scope="read")
    server.stop()
    assert "database:" not in server.log

    program.run("db", "backup", tmp_path / "backup")
    assert program.json("prune", "--recordings", "0d", "--whole-store")["files"] > 0
    restored = as_new_role(cluster.create(migrated=False), tmp_path / "restored", RIGHTS)
    restored.run("db", "restore", tmp_path / "backup")
    restored.run("db", "check")
    assert restored.json("diff", 1, 2) == compared


@pytest.mark.parametrize("missing", RIGHTS)
def test_a_missing_right_is_named(cluster, tmp_path, missing):
    database = cluster.create(migrated=False)
    said = as_new_role(database, tmp_path, RIGHTS.keys() - {missing}).fails("db", "migrate")
    assert missing in said.split(f'the role "role_of_{database.name}" needs')[1]


def test_another_roles_tables_are_explained(database, tmp_path):
    assert "must own perfledger's tables" in as_new_role(database, tmp_path, RIGHTS).fails("runs")
