#include "web-hooks/alerts/alerts.h"

#include <ctype.h>
#include <openssl/hmac.h>

#include "base/net/http_client.h"
#include "base/net/url.h"
#include "base/sha256.h"
#include "base/text.h"
#include "db/queue.h"
#include "web-hooks/alerts/mail.h"
#include "web-hooks/alerts/message.h"

enum { MOST_NAME_BYTES = 100, MOST_ANSWER_BYTES = 1 << 20, MOST_READ_BYTES = 4096, MOST_REASON_BYTES = 300 };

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

/* Takes over `cause`, and removes the URL from its text, since a webhook's URL is its password. */
static struct error *without_url(struct error *cause, const char *url)
{
	SCOPED(error) err = cause;
	if (!err)
		return NULL;
	AUTO_FREE char *shown = url_for_message(url);
	const char *rest = text_after(error_text(err), shown);
	return error_with_retry_after(
		error_new(error_kind(err), "%s", rest ? rest + strspn(rest, ": ") : error_text(err)),
		error_retry_after(err));
}

/* Slack answers with bare text, and most others with one of these keys. An HTML page is not quoted. */
static char *reason_in(const json_t *json, const char *body)
{
	const char *error = json_get_text(json, "error") ?: json_get_text(json_object_get(json, "error"), "message");
	const char *message = json_get_text(json, "message");
	if (error || message)
		return xasprintf("%s%s%s", error ?: "", error && message ? ": " : "", message ?: "");
	return xstrdup(body[strspn(body, " \t\r\n")] == '<' ? "" : body);
}

/* With each stretch of white space as one space, and cut after a whole character. The caller frees it. */
static char *one_short_line(const char *text)
{
	AUTO_BUFFER line = { 0 };
	for (; *text && (line.size < MOST_REASON_BYTES || (*text & 0xc0) == 0x80); text++)
		if (!isspace((unsigned char)*text))
			buffer_add_byte(&line, (uint8_t)*text);
		else if (line.size && text[1] && !isspace((unsigned char)text[1]))
			buffer_add_byte(&line, ' ');
	buffer_add_text(&line, *text ? "…" : "");
	return text_for_terminal(buffer_text(&line));
}

static struct error *read_refusal(const struct http_call *call, const struct http_answer *answer)
{
	AUTO_JSON json = NULL;
	error_free(json_parse(buffer_bytes(&answer->body), &json));
	AUTO_FREE char *body = xstrndup((const char *)answer->body.data ?: "", answer->body.size);
	AUTO_FREE char *stated = reason_in(json, body);
	stated[strnlen(stated, MOST_READ_BYTES)] = '\0';
	AUTO_FREE char *without_secrets = url_hide_secrets(call->url, stated);
	AUTO_FREE char *reason = one_short_line(without_secrets);
	return http_refusal(answer, reason);
}

static struct error *post_json(const char *url, const char *const *headers, struct bytes body)
{
	SCOPED(http_client) client = http_client_new();
	const struct http_call call = {
		.method = "POST",
		.url = url,
		.headers = headers,
		.body = body,
		.limit = MOST_ANSWER_BYTES,
		.read_refusal = read_refusal,
	};
	AUTO_ANSWER answer = { 0 };
	return without_url(http_send(client, &call, &answer), url);
}

static struct error *send_signed(const struct alert *alert, const struct message *message)
{
	struct bytes body = buffer_bytes(&message->json);
	uint8_t digest[SHA256_DIGITS / 2];
	allocated(HMAC(EVP_sha256(), alert->secret, (int)strlen(alert->secret), body.data, body.size, digest, NULL));
	struct sha256 signature;
	text_hex((struct bytes){ .data = digest, .size = sizeof digest }, signature.text);

	AUTO_ARENA arena = { 0 };
	const char *const headers[] = {
		"Content-Type: application/json",
		arena_printf(&arena, "X-Perfledger-Event: %s", message->event),
		arena_printf(&arena, "X-Perfledger-Signature: sha256=%s", signature.text),
		NULL,
	};
	return post_json(alert->url, headers, body);
}

/* Unescaped, a test named <!channel> would notify everybody, and a C++ template would become a link. */
static struct error *send_to_chat(const struct alert *alert, const struct message *message)
{
	AUTO_BUFFER text = { 0 };
	for (const char *c = message->text; *c; c++) {
		const char *entity = *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : *c == '&' ? "&amp;" : NULL;
		entity ? buffer_add_text(&text, entity) : buffer_add_byte(&text, (uint8_t)*c);
		/* Mattermost takes a subject's @name for a mention, unless a zero-width space parts it. */
		if (*c == '@' && (c == message->text || !(isalnum((unsigned char)c[-1]) || c[-1] == '/')))
			buffer_add_text(&text, "\u200b");
	}
	AUTO_JSON chat = json_pack("{ss sb}", "text", buffer_text(&text), "mrkdwn", false);
	AUTO_BUFFER body = { 0 };
	json_write(chat, &body);
	return post_json(alert->url, (const char *const[]){ "Content-Type: application/json", NULL },
			 buffer_bytes(&body));
}

static struct error *send_as_mail(struct db *db, const struct notice *notice, const struct message *message)
{
	AUTO_FREE char *subject = xasprintf("[perfledger] %s", message->subject);
	struct mail mail = mail_for(&notice->alert);
	mail.already_sent_to = notice->mailed_to;
	mail.id = notice->mail_id;
	mail.subject = subject;
	mail.text = message->text;
	AUTO_VECTOR struct strings accepted = { 0 };
	SCOPED(error) err = mail_send(&mail, &accepted);
	if (accepted.count && notice->id)
		TRY(notice_add_mailed(db, notice->id, accepted));
	size_t reached = mail.already_sent_to.count + accepted.count;
	return reached ? error_wrap(TAKE(err), "%zu of %zu recipients got it", reached, mail.to.count) : TAKE(err);
}

static struct error *deliver(struct db *db, const struct notice *notice, const struct message *message)
{
	const struct alert *alert = &notice->alert;
	struct error *err = text_equal(alert->format, "mail")	 ? send_as_mail(db, notice, message)
			    : text_equal(alert->format, "slack") ? send_to_chat(alert, message)
								 : send_signed(alert, message);
	return error_wrap(err, "sending the alert %s", alert->name);
}

struct error *alert_send(struct db *db, const struct notice *notice)
{
	AUTO_MESSAGE message = { 0 };
	TRY(message_compose(db, notice, &message));
	return deliver(db, notice, &message);
}

struct error *alert_run_job(const struct ingest_config *config UNUSED, struct db *db, struct job *job)
{
	SCOPED(notice) notice = NULL;
	AUTO_MESSAGE message = { 0 };
	SCOPED(error) err = notice_load(db, job->payload, &notice) ?: message_compose(db, notice, &message);
	if (error_is(err, ERR_NOT_FOUND))
		return NULL;
	return err ? TAKE(err) : deliver(db, notice, &message);
}
