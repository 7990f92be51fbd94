"""Receivers that refuse an alert or ask for time, and hosts that ask a pull to wait."""

import email.utils
import json
import re
import time

import pytest

from support.db_fixtures import wait_until
from support.runs import ingest_nights, report

KEY = "s3cr3tKey9fQ2xLm"


def add_mail(perfledger, smtp, *names):
    recipients = [word for name in names for word in ("--to", f"{name}@example.org")]
    perfledger.run("alert", "add", "team", smtp.url, "--on", "run", "--from", "perf@example.org", *recipients)


def tell_of_a_run(perfledger, tmp_path):
    """The alert's job, once it has ended."""
    ingest_nights(perfledger, tmp_path, [1])
    perfledger.run("worker", "--drain")
    return next(job for job in perfledger.json("jobs") if job["kind"] == "alert")


@pytest.mark.parametrize("names", [("gone", "a", "b"), ("a", "gone", "b"), ("a", "b", "gone")])
def test_a_refused_recipient_is_named_and_the_others_get_one_mail(perfledger, smtp, tmp_path, names):
    smtp.replies["gone"] = ["550-Sorry.\r\n550 5.1.1 No such user"]
    add_mail(perfledger, smtp, *names)
    job = tell_of_a_run(perfledger, tmp_path)
    assert (job["state"], job["attempts"]) == ("failed", 1)
    assert (
        "2 of 3 recipients got it: the server refused gone@example.org (550 Sorry. 5.1.1 No such user)" in job["error"]
    )

    smtp.replies.clear()
    perfledger.run("retry", job["id"])
    perfledger.run("worker", "--drain")
    assert smtp.envelopes == [["a", "b"], ["gone"]]


def test_a_deferred_recipient_gets_the_same_message_later(perfledger, smtp, tmp_path):
    smtp.replies = {"full": ["452 Mailbox full", "250 ok"], "gone": ["550 No such user"]}
    add_mail(perfledger, smtp, "a", "full", "gone")
    job = tell_of_a_run(perfledger, tmp_path)
    assert smtp.envelopes == [["a"], ["full"]]
    assert "gone@" in job["error"] and "full@" not in job["error"]
    first, second = (message["Message-ID"] for message in smtp.messages)
    assert first == second and re.fullmatch(r"<[-0-9a-f]{36}@example\.org>", first)


@pytest.mark.parametrize(
    "replies",
    [{"a": ["450 Greylisted", "250 ok"], "b": ["450 Greylisted", "250 ok"]}, {".": ["451 Try later", "250 ok"]}],
)
def test_a_mail_that_nobody_got_is_sent_again_to_all(perfledger, smtp, tmp_path, replies):
    smtp.replies = replies
    add_mail(perfledger, smtp, "a", "b")
    assert tell_of_a_run(perfledger, tmp_path)["state"] == "done"
    assert smtp.envelopes == [["a", "b"]]


def test_a_hang_up_after_a_refusal_is_not_for_good(perfledger, smtp, tmp_path):
    smtp.replies = {"gone": ["550 No such user"], "a": [None, "250 ok"]}
    add_mail(perfledger, smtp, "gone", "a")
    tell_of_a_run(perfledger, tmp_path)
    assert smtp.envelopes == [["a"]]


def test_a_trial_names_refusals_and_has_an_id_of_its_own(perfledger, smtp):
    smtp.replies = {"gone": ["550 No such user"], ".": ["250 ok", "250 ok", "554 Looks like spam"]}
    add_mail(perfledger, smtp, "gone", "a")
    for _ in range(2):
        assert "gone@example.org (550 No such user)" in perfledger.fails("alert", "test", "team")
    said = perfledger.fails("alert", "test", "team")
    assert "554 Looks like spam" in said and "got it" not in said
    assert len({message["Message-ID"] for message in smtp.messages}) == 2


@pytest.mark.parametrize(
    "body, shown",
    [
        (b"channel_not_found", "channel_not_found (status 404)"),
        (b'{"ok": false, "error": "invalid_token"}', "invalid_token (status 404)"),
        (b'{"message": "Unknown Webhook", "code": 10015}', "Unknown Webhook (status 404)"),
        (b'{"error": {"code": 404, "message": "No such space"}}', "No such space (status 404)"),
        (b'{"error": "Not Found", "message": "archived"}', "Not Found: archived (status 404)"),
        (b"\n<html><body>Not here</body></html>", "the server answered with status 404"),
        (b"", "the server answered with status 404"),
        (b" two\r\n lines\x1b[2J\xff\n", r"two lines\x1b[2J\xff (status 404)"),
        ("é".encode() * 100000, "é" * 150 + "… (status 404)"),
        (f"Cannot POST /hooks/{KEY}?sig=a1b".encode(), "Cannot POST /***/***?***=*** (status 404)"),
        (f"no %2Fhooks%2F{KEY}, key_{KEY.upper()} or {KEY[:9]}".encode(), "no %2F***%2F***, *** or *** (status 404)"),
        (b'{"error": "pa55word is wrong"}', "*** is wrong (status 404)"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_webhooks_reason_is_shown_without_its_secret(perfledger, site, body, shown):
    path = f"/hooks/{KEY}?sig=a1b"
    site.pages[path] = lambda handler: handler.reply(404, body)
    perfledger.run("alert", "add", "chat", site.url.replace("//", "//bot:pa55word@") + path, "--format", "slack")
    assert perfledger.fails("alert", "test", "chat").endswith(f"sending the alert chat: {shown}\n")


def asking_to_wait(status, as_date):
    def page(handler):
        handler.reply(status, Retry_After=email.utils.formatdate(time.time() + 7200, usegmt=True) if as_date else 7200)

    return page


def hours_put_off(database, kind):
    sql = (
        "SELECT round(extract(epoch FROM due_at - started_at) / 3600, 1) AS hours FROM job"
        f" WHERE kind = '{kind}' AND state = 'queued' AND faults = 1"
    )
    return wait_until(lambda: database.query(sql), "the first attempt")[0]["hours"]


@pytest.mark.parametrize("status, as_date", [(429, False), (503, True), (403, False)])
def test_jobs_wait_as_long_as_they_are_asked(perfledger, serve, database, site, tmp_path, status, as_date):
    site.pages["/hook"] = site.pages["/run.tar"] = asking_to_wait(status, as_date)
    perfledger.run("alert", "add", "ci", f"{site.url}/hook", "--on", "run")
    ingest_nights(perfledger, tmp_path, [1])
    server = serve("--allow-source", site.url)
    server.post("/hooks/run", {"machine": "bot", "order": "2", "url": f"{site.url}/run.tar"}, status=202)
    assert (hours_put_off(database, "alert"), hours_put_off(database, "pull")) == (2, 2)
    assert sorted(site.requests) == ["/hook", "/run.tar"]


def test_a_command_waits_a_little_and_never_asks_too_soon(perfledger, site):
    site.pages["/soon.json"] = [lambda handler: handler.reply(429, Retry_After=1), json.dumps(report()).encode()]
    site.pages["/late.json"] = asking_to_wait(429, False)
    assert "trying again in 1 s" in perfledger.run("ingest", f"{site.url}/soon.json").stderr
    assert "asked to wait 7200 s" in perfledger.fails("ingest", f"{site.url}/late.json")
    assert site.requests == ["/soon.json", "/soon.json", "/late.json"]


def test_the_body_of_a_refused_download_is_not_shown(perfledger, site):
    site.pages[f"/run.tar?sig={KEY}"] = lambda handler: handler.reply(403, b'{"error": "%s"}' % KEY.encode())
    said = perfledger.fails("ingest", f"{site.url}/run.tar?sig={KEY}")
    assert "status 403" in said and KEY not in said
