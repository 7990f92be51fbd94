"""The S3 store against a mock, for what SeaweedFS cannot be made to do."""

import random

import pytest

from support import store_files
from support.db_fixtures import wait_until
from support.runs import NIGHTS, copy_night, ingest

RECORDING = next(NIGHTS[1].rglob("*.perf_data")).read_bytes()
INGEST = ("ingest", "--machine", "bot", "--order", 1)


def key_of(database, content):
    return f"prefix/{database.value('SELECT * FROM store_namespace')}/{store_files.key_of(content)}"


@pytest.mark.parametrize("page_size", [1, 2, 7])
def test_a_listing_finds_our_keys_and_no_others(on_mock_s3, mock_s3, database, page_size):
    rng = random.Random(page_size)
    ours = [key_of(database, b"%d" % number) for number in range(12)]
    start = ours[0].rindex("/") - 2
    foreign = {
        key[: rng.choice([start, start + 1, start + 2, start + 9, len(key)])] + ending
        for key in ours
        for ending in ("+", "+b+", " c", "%2B", "&x=<", "é", "\x01", "\r", ".bak", f"/x/{key[-64:]}")
    }
    mock_s3.objects = dict.fromkeys([*ours, *foreign], b"abc")
    mock_s3.deleted = {f"{ours[3]}-{number}" for number in range(20)}
    mock_s3.page_size = page_size
    swept = on_mock_s3.json("prune", "--whole-store")
    assert (swept["files"], set(mock_s3.objects)) == (len(ours), foreign)


@pytest.mark.parametrize(
    "body, named",
    [
        ("<html><body>Sign in</body></html>", "not S3's listing"),
        ("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>", "does not go on"),
        (
            "<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>a</Key></Contents></ListBucketResult>",
            "does not go on",
        ),
    ],
)
def test_a_broken_listing_is_no_short_one(on_mock_s3, mock_s3, body, named):
    mock_s3.faults["LIST"] = [lambda handler: handler.reply(200, body.encode())] * 5
    assert named in on_mock_s3.fails("prune", "--whole-store")


@pytest.mark.parametrize(
    "fault", [(400, "RequestTimeout"), (409, "OperationAborted"), (400, "ThrottlingException"), (503, "SlowDown")]
)
def test_a_transient_fault_is_retried(on_mock_s3, mock_s3, database, fault):
    mock_s3.faults["PUT"] = [fault, fault]
    ingest(on_mock_s3, NIGHTS[1])
    assert store_files.expand(mock_s3.objects[key_of(database, RECORDING)]) == RECORDING
    assert not mock_s3.faults["PUT"]


@pytest.mark.parametrize(
    "fault, named",
    [
        ((403, "AccessDenied", "Not <you>."), "AccessDenied: Not <you>. (status 403)"),
        ((400, "ExpiredToken"), "ExpiredToken: As the test asked."),
        ((404, "NoSuchKey"), "NoSuchKey"),
        ((301, "PermanentRedirect"), "PermanentRedirect"),
        ((200, "InternalError"), "was not stored: InternalError"),
        (lambda handler: handler.reply(404), "status 404"),
        (lambda handler: handler.reply(200, b"<html>Sign in</html>"), "was not stored"),
    ],
)
def test_a_refused_put_is_named_and_stores_no_run(on_mock_s3, mock_s3, fault, named):
    mock_s3.faults["PUT"] = [fault]
    said = on_mock_s3.fails(*INGEST, NIGHTS[1])
    assert named in said and "echoed" not in said
    assert on_mock_s3.json("runs") == []


def test_a_refused_head_is_explained(on_mock_s3, mock_s3, serve):
    on_mock_s3.env["AWS_SECRET_ACCESS_KEY"] = "wrong"
    assert "SignatureDoesNotMatch: Check your key" in on_mock_s3.fails(*INGEST, NIGHTS[1])
    server = serve(program=on_mock_s3)
    server.post("/api/v1/files/missing", {"hashes": ["0" * 64]}, status=500)
    wait_until(lambda: "SignatureDoesNotMatch: Check your key" in server.log, "the reason in the log")


def test_a_missing_bucket_is_no_missing_file(on_mock_s3, mock_s3, serve):
    server = serve("--workers", 0, program=on_mock_s3)
    asked = {"hashes": [f"{number:064}" for number in range(40)]}
    assert server.post("/api/v1/files/missing", asked).json["missing"] == asked["hashes"]
    assert mock_s3.requests.count("GET") < len(asked["hashes"])
    ingest(on_mock_s3, NIGHTS[1], 2, "--queue")

    mock_s3.bucket = "another"
    server.post("/api/v1/files/missing", asked, status=500)
    on_mock_s3.run("worker", "--drain")
    for said in (
        wait_until(lambda: "NoSuchBucket" in server.log and server.log, "the reason in the log"),
        on_mock_s3.json("jobs")[0]["error"],
        on_mock_s3.fails(*INGEST, NIGHTS[1]),
        on_mock_s3.fails("prune", "--whole-store"),
    ):
        assert "NoSuchBucket: The specified bucket does not exist" in said


def test_a_file_past_5_gib_is_refused_before_anything_is_sent(on_mock_s3, mock_s3, tmp_path):
    with next(copy_night(tmp_path / "run").rglob("*.perf_data")).open("ab") as sparse:
        sparse.truncate((5 << 30) + 1)
    assert "limit of 5 GiB" in on_mock_s3.fails(*INGEST, "--queue", tmp_path / "run")
    assert "PUT" not in mock_s3.requests


@pytest.mark.parametrize("kept", [slice(0), slice(-1), slice(None, None, -1)], ids=["empty", "cut", "same size"])
@pytest.mark.parametrize("etag_is_md5", [True, False])
def test_only_an_object_that_is_proved_intact_is_not_sent_again(on_mock_s3, mock_s3, database, kept, etag_is_md5):
    if not etag_is_md5:
        mock_s3.etag_of = lambda content: f'"{"0" * 32}-2"'
    ingest(on_mock_s3, NIGHTS[1], 1)
    intact = dict(mock_s3.objects)
    mock_s3.objects[key_of(database, RECORDING)] = intact[key_of(database, RECORDING)][kept]
    mock_s3.requests.clear()
    ingest(on_mock_s3, NIGHTS[1], 2)
    assert mock_s3.objects == intact
    assert mock_s3.requests.count("PUT") == (1 if etag_is_md5 else len(intact))


@pytest.mark.parametrize("state", ["damaged", "not in the store"])
def test_a_job_tells_a_damaged_object_from_a_missing_one(on_mock_s3, mock_s3, database, state):
    ingest(on_mock_s3, NIGHTS[1], 1, "--queue")
    del mock_s3.objects[key_of(database, RECORDING)]
    if state == "damaged":
        mock_s3.objects[key_of(database, RECORDING)] = RECORDING[::-1]
    assert state in on_mock_s3.run("worker", "--drain").stderr
