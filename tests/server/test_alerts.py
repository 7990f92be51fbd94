"""Webhooks, chat and mail."""

import hashlib
import hmac
import json

from support.runs import ingest_nights

STEP = [1] * 8 + [1.2] * 3


def test_a_revision_makes_one_signed_message_despite_a_fault(perfledger, site, tmp_path):
    site.pages["/hook"] = [503, 200]
    key = perfledger.run("alert", "add", "ci", f"{site.url}/hook").stdout.strip()
    for machine in ("one", "two"):
        ingest_nights(perfledger, tmp_path, STEP, machine=machine)
    perfledger.run("worker", "--drain")
    ingest_nights(perfledger, tmp_path, [1.2], first=12, machine="one")
    perfledger.run("worker", "--drain")
    assert len(site.posted) == 2
    assert len({json.loads(body)["id"] for _, _, body in site.posted}) == 1
    _, headers, body = site.posted[1]
    assert headers["X-Perfledger-Signature"] == "sha256=" + hmac.new(key.encode(), body, hashlib.sha256).hexdigest()
    assert (json.loads(body)["order"], json.loads(body)["count"]) == ("9", 2)


def test_a_chat_hears_of_a_run_in_plain_text(perfledger, site, tmp_path):
    site.pages["/secret"] = 200
    perfledger.run(
        "alert",
        "add",
        "chat",
        f"{site.url}/secret",
        "--format",
        "slack",
        "--on",
        "run",
        "--link",
        "https://perf.example.org",
    )
    ingest_nights(perfledger, tmp_path, [1], machine="<!channel>")
    perfledger.run("worker", "--drain")
    text = json.loads(site.posted[0][2])["text"]
    assert "&lt;!channel&gt;" in text and "https://perf.example.org/runs/@1" in text
    assert "secret" not in perfledger.run("alert", "list", "--json").stdout


def test_mail(perfledger, smtp, tmp_path):
    perfledger.run(
        "alert",
        "add",
        "team",
        smtp.url,
        "--from",
        "perf@example.org",
        "--to",
        "team@example.org",
    )
    perfledger.run("alert", "test", "team")
    ingest_nights(perfledger, tmp_path, STEP, machine="naïve\r\nBcc: other@example.org")
    perfledger.run("worker", "--drain")
    trial, message = smtp.messages
    assert trial["To"] == "team@example.org" and message["Bcc"] is None
    assert all(text in message.get_body().get_content() for text in ("naïve", "+20"))
