"""A loopback S3 that checks signatures as AWS does, pages in small steps, and fails on request."""

import hashlib
import hmac
import re
import urllib.parse
from xml.sax.saxutils import escape

import pytest

from support.program import Program
from support.site_fixtures import Handler, Site

BUCKET, KEY_ID, SECRET = "ledger", "tests", "not-a-secret"


def quote(text):
    return urllib.parse.quote(text, safe="")


class S3Handler(Handler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def refuse(self, status, code, message="As the test asked."):
        body = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message><Token>echoed</Token></Error>"
        self.reply(status, body.encode())

    def is_signed(self, path, query):
        scope, names, given = re.fullmatch(
            rf"AWS4-HMAC-SHA256 Credential={KEY_ID}/(\S+), ?SignedHeaders=(\S+), ?Signature=(\S+)",
            self.headers["Authorization"],
        ).groups()
        if any(name.lower().startswith("x-amz-") and name.lower() not in names.split(";") for name in self.headers):
            return False
        request = [
            self.command,
            path,
            "&".join(f"{quote(name)}={quote(value)}" for name, value in sorted(query.items())),
            "".join(f"{name}:{self.headers[name]}\n" for name in names.split(";")),
            names,
            self.headers["x-amz-content-sha256"],
        ]
        digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
        signature = f"AWS4{SECRET}".encode()
        for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{self.headers['X-Amz-Date']}\n{scope}\n{digest}"]:
            signature = hmac.digest(signature, part.encode(), "sha256")
        return signature.hex() == given

    def list_objects(self, query):
        s3 = self.server
        after = bytes.fromhex(query.get("continuation-token", "").lstrip("+")).decode() or query.get("start-after", "")
        keys = sorted(key for key in {*s3.objects, *s3.deleted} if key.startswith(query["prefix"]) and key > after)
        if query.get("delimiter"):
            start = len(query["prefix"])
            keys = sorted({key[: key.find("/", start) + 1] or key for key in keys if key in s3.objects})
        page, escaped = keys[: s3.page_size], query.get("encoding-type") == "url"
        parts = [
            f"<Contents><Key>{urllib.parse.quote_plus(key, safe='/') if escaped else escape(key)}</Key>"
            f"<LastModified>2026-01-01T00:00:00.000Z</LastModified><Size>{len(s3.objects[key])}</Size></Contents>"
            for key in page
            if key in s3.objects
        ]
        parts += [
            f"<CommonPrefixes><Prefix>{urllib.parse.quote_plus(key, safe='/')}</Prefix></CommonPrefixes>"
            for key in page
            if key.endswith("/")
        ]
        parts.append(f"<IsTruncated>{str(page != keys).lower()}</IsTruncated>")
        if page != keys:
            token = "+" * any(key in s3.objects for key in page) + page[-1].encode().hex()
            parts.append(f"<NextContinuationToken>{token}</NextContinuationToken>")
        if escaped:
            parts.append("<EncodingType>url</EncodingType>")
        self.reply(200, f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode())

    def answer(self):
        s3 = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, _, query = self.path.partition("?")
        query = dict(urllib.parse.parse_qsl(query))
        bucket, _, key = path[1:].partition("/")
        kind = self.command if key else "LIST"
        s3.requests.append(kind)
        if not self.is_signed(path, query):
            self.refuse(403, "SignatureDoesNotMatch", "Check your key and signing method.")
        elif faults := s3.faults.get(kind):
            fault = faults.pop(0)
            fault(self) if callable(fault) else self.refuse(*fault)
        elif bucket != s3.bucket:
            self.refuse(404, "NoSuchBucket", "The specified bucket does not exist")
        elif not key:
            self.list_objects(query)
        elif self.command == "PUT":
            s3.objects[key] = body
            self.reply(200, ETag=s3.etag_of(body))
        elif self.command == "DELETE":
            s3.objects.pop(key, None)
            self.reply(204)
        elif key in s3.objects:
            self.reply(200, s3.objects[key], ETag=s3.etag_of(s3.objects[key]))
        else:
            self.refuse(404, "NoSuchKey", "The specified key does not exist.")

    do_GET = do_HEAD = do_PUT = do_DELETE = answer


class MockS3(Site):
    """
    `faults` maps a method, or LIST, to what its next requests get: (status, code) or a function of the handler.
    Keys in `deleted` take up room in a page without being listed, as a versioned bucket's delete markers do.
    """

    def __init__(self):
        super().__init__(S3Handler)
        self.bucket = BUCKET
        self.objects, self.deleted, self.faults = {}, set(), {}
        self.page_size = 1000
        self.etag_of = lambda content: f'"{hashlib.md5(content).hexdigest()}"'
        self.settings = {
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_SESSION_TOKEN": "a/session+token==",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ENDPOINT_URL_S3": self.url,
            "PERFLEDGER_STORE": f"s3://{BUCKET}/prefix",
        }


@pytest.fixture
def mock_s3():
    with MockS3() as running:
        yield running
        running.shutdown()


@pytest.fixture
def on_mock_s3(mock_s3, database, tmp_path):
    """The program with its store there."""
    return Program(**mock_s3.settings, PERFLEDGER_DATA=tmp_path / "data", PERFLEDGER_DB=database.conninfo)
