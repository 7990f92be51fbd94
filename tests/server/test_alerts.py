"""Webhooks, chat and mail."""

import email
import email.policy
import hashlib
import hmac
import json
import socketserver
import threading

import pytest

from support.runs import ingest_nights

STEP = [1] * 8 + [1.2] * 3


class MailHandler(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(email.message_from_bytes(content, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if line.startswith(b"QUIT") else b"250 ok\r\n")


@pytest.fixture
def smtp():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), MailHandler) as server:
        server.messages = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_revision_makes_one_signed_message_despite_a_fault(perfledger, site, tmp_path):
    site.pages["/hook"] = [503, 200]
    key = perfledger.run("alert", "add", "ci", f"{site.url}/hook").stdout.strip()
    for machine in ("one", "two"):
        ingest_nights(perfledger, tmp_path, STEP, machine=machine)
    perfledger.run("worker", "--drain")
    ingest_nights(perfledger, tmp_path, [1.2], first=12, machine="one")
    perfledger.run("worker", "--drain")
    assert len(site.posted) == 2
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
    assert "&lt;!channel&gt;" in text and "https://perf.example.org/runs/1" in text
    assert "secret" not in perfledger.run("alert", "list", "--json").stdout


def test_mail(perfledger, smtp, tmp_path):
    perfledger.run(
        "alert",
        "add",
        "team",
        f"smtp://127.0.0.1:{smtp.server_address[1]}",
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
