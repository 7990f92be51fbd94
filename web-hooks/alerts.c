#include "web-hooks/alerts.h"

#include <openssl/hmac.h>

#include "base/http_client.h"
#include "base/sha256.h"
#include "base/text.h"
#include "base/url.h"
#include "db/queue.h"
#include "web-hooks/alert_message.h"
#include "web-hooks/mail.h"

enum { MOST_NAME_BYTES = 100, MOST_ANSWER_BYTES = 1 << 20 };

static struct mail mail_for(const struct alert *alert)
{
	return (struct mail){ .server = alert->url, .from = alert->mail_from, .to = alert->mail_to };
}

struct error *alert_check(const struct alert *alert)
{
	if (!*alert->name || strlen(alert->name) > MOST_NAME_BYTES || !text_is_utf8(alert->name))
		return error_new(ERR_INPUT, "an alert's name is 1 to %d bytes of UTF-8 text", MOST_NAME_BYTES);
	if (alert->link)
		TRY(error_wrap(url_check(alert->link), "the link"));
	if (!text_equal(alert->format, "mail"))
		return url_check(alert->url);
	struct mail mail = mail_for(alert);
	return mail_check(&mail);
}

static struct error *without_url(struct error *cause, const char *url)
{
	SCOPED(error) err = cause;
	if (!err)
		return NULL;
	AUTO_FREE char *shown = url_for_message(url);
	const char *rest = text_after(error_text(err), shown);
	return error_new(error_kind(err), "%s", rest ? rest + strspn(rest, ": ") : error_text(err));
}

static struct error *post_json(const char *url, const char *const *headers, struct bytes body)
{
	SCOPED(http_client) client = http_client_new();
	const struct http_call call = { "POST", url, headers, body, .limit = MOST_ANSWER_BYTES };
	AUTO_ANSWER answer = { 0 };
	return without_url(http_send(client, &call, &answer), url);
}

static struct error *send_signed(const struct alert *alert, const json_t *message)
{
	AUTO_BUFFER body = { 0 };
	json_write(message, &body);
	uint8_t digest[SHA256_DIGITS / 2];
	allocated(HMAC(EVP_sha256(), alert->secret, (int)strlen(alert->secret), body.data, body.size, digest, NULL));
	struct sha256 signature;
	text_hex((struct bytes){ digest, sizeof digest }, signature.text);

	AUTO_ARENA arena = { 0 };
	const char *const headers[] = {
		"Content-Type: application/json",
		arena_printf(&arena, "X-Perfledger-Event: %s", json_get_text(message, "event")),
		arena_printf(&arena, "X-Perfledger-Signature: sha256=%s", signature.text),
		NULL,
	};
	return post_json(alert->url, headers, buffer_bytes(&body));
}

/* Unescaped, a test named <!channel> would ring everybody, and a C++ template would become a link. */
static struct error *send_to_chat(const struct alert *alert, const json_t *message)
{
	AUTO_BUFFER text = { 0 };
	for (const char *c = json_get_text(message, "text"); *c; c++) {
		const char *entity = *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : *c == '&' ? "&amp;" : NULL;
		entity ? buffer_add_text(&text, entity) : buffer_add_byte(&text, (uint8_t)*c);
	}
	AUTO_JSON chat = json_pack("{ss sb}", "text", buffer_text(&text), "mrkdwn", false);
	AUTO_BUFFER body = { 0 };
	json_write(chat, &body);
	return post_json(alert->url, (const char *const[]){ "Content-Type: application/json", NULL },
			 buffer_bytes(&body));
}

static struct error *send_as_mail(const struct alert *alert, const json_t *message)
{
	AUTO_FREE char *subject = xasprintf("[perfledger] %s", json_get_text(message, "subject"));
	struct mail mail = mail_for(alert);
	mail.subject = subject;
	mail.text = json_get_text(message, "text");
	return mail_send(&mail);
}

static struct error *deliver(const struct alert *alert, const json_t *message)
{
	struct error *err = text_equal(alert->format, "mail")	 ? send_as_mail(alert, message)
			    : text_equal(alert->format, "slack") ? send_to_chat(alert, message)
								 : send_signed(alert, message);
	return error_wrap(err, "sending the alert %s", alert->name);
}

struct error *alert_send(struct db *db, const struct notice *notice)
{
	AUTO_JSON message = NULL;
	TRY(alert_message(db, notice, &message));
	return deliver(&notice->alert, message);
}

struct error *alert_run_job(const struct ingester *ingester UNUSED, struct db *db, struct job *job)
{
	SCOPED(notice) notice = NULL;
	AUTO_JSON message = NULL;
	SCOPED(error) err = notice_load(db, job->payload, &notice) ?: alert_message(db, notice, &message);
	if (error_is(err, ERR_NOT_FOUND))
		return NULL;
	return err ? TAKE(err) : deliver(&notice->alert, message);
}
