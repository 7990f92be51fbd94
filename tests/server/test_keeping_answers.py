"""Which answers are kept, and for how long."""

import shutil

from support.runs import copy_night, ingest, ingest_nights, write


def kept_files(tmp_path):
    """A file that is written again has another inode."""
    return {path.name: path.stat().st_ino for path in (tmp_path / "data" / "answers").glob("*")}


def test_an_answer_outlasts_what_it_does_not_depend_on(perfledger, serve, tmp_path):
    for night in (1, 2):
        ingest(perfledger, copy_night(tmp_path / str(night), night), night)
    server, path = serve("--workers", 0), "/api/v1/runs/@2/comparison"
    first = server.get(path).json
    kept = kept_files(tmp_path)
    ingest(perfledger, tmp_path / "1", 2, machine="other")
    ingest(perfledger, tmp_path / "2", 2, "--try", "fix")
    assert server.get(path).json == first == perfledger.json("diff", "bot@2")
    assert len(kept) == 1 and kept_files(tmp_path) == kept

    (file,) = (tmp_path / "data" / "answers").iterdir()
    write(file, file.read_bytes()[:-200] + bytes(200))
    assert server.get(path).json == first


def test_another_build_has_answers_of_its_own(perfledger, tmp_path):
    ingest_nights(perfledger, tmp_path, [1, 2])
    perfledger.run("diff", 2)
    for name in ("perfledger", "perfledger-service"):
        shutil.copy(perfledger.path.with_name(name), tmp_path)
    perfledger.path = tmp_path / "perfledger"
    perfledger.run("diff", 2)
    assert len(kept_files(tmp_path)) == 2


def test_the_least_recently_used_answers_make_room(perfledger, tmp_path):
    ingest_nights(perfledger, tmp_path, [1, 2])
    folder = tmp_path / "data" / "answers"
    folder.mkdir(mode=0o700)
    for number in range(10):
        with open(folder / f"old{number}", "wb") as file:
            file.truncate(30 << 20)
    perfledger.run("diff", 2)
    assert [name.startswith("old") for name in kept_files(tmp_path)].count(True) == 8
    assert len(kept_files(tmp_path)) == 9
