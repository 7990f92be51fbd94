#include "web-hooks/alerts/mail.h"

#include <ctype.h>
#include <curl/curl.h>
#include <openssl/evp.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/net/protocols.h"
#include "base/process/interrupt.h"
#include "base/text.h"
#include "server/listener.h"

enum { MAIL_SECONDS = 60, REPLY_BYTES = 300, CODE_DIGITS = 3 };
/* The most bytes of a subject that fit a header's line: in one encoded word, and as plain text. */
enum { WORD_BYTES = 39, PLAIN_SUBJECT_BYTES = 900 };

bool is_mail_server(const char *url)
{
	return strncasecmp(url, "smtp://", strlen("smtp://")) == 0 ||
	       strncasecmp(url, "smtps://", strlen("smtps://")) == 0;
}

static struct error *check_address(const char *address)
{
	const char *at = strchr(address, '@');
	bool plain = at && at != address && at[1] && !strchr(at + 1, '@');
	for (const char *c = address; plain && *c; c++)
		plain = isgraph((unsigned char)*c) && !strchr("<>()[],;:\"\\", *c);
	return plain ? NULL : error_new(ERR_INPUT, "'%s' is not a mail address such as team@example.org", address);
}

static struct error *tls_policy(const char *server, long *out)
{
	CURLU *url = allocated(curl_url());
	char *host = NULL, *user = NULL;
	bool valid = is_mail_server(server) && curl_url_set(url, CURLUPART_URL, server, 0) == CURLUE_OK &&
		     curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK;
	curl_url_get(url, CURLUPART_USER, &user, 0);
	/* A relay on loopback seldom has a valid certificate, and needs no TLS. */
	if (valid)
		*out = authority_is_loopback(host) ? CURLUSESSL_NONE : user ? CURLUSESSL_ALL : CURLUSESSL_TRY;
	curl_free(host);
	curl_free(user);
	curl_url_cleanup(url);
	return valid ? NULL : error_new(ERR_INPUT, "a mail server is written as smtp://[USER:PASSWORD@]HOST[:PORT]");
}

struct error *mail_check(const struct mail *mail)
{
	long tls;
	TRY(tls_policy(mail->server, &tls));
	vector_for_each(address, &mail->to)
		TRY(check_address(*address));
	return check_address(mail->from);
}

/* As RFC 2047's encoded words, unless it is short ASCII that no reader could take for one. */
static void write_subject(const char *subject, struct buffer *out)
{
	bool plain = strlen(subject) <= PLAIN_SUBJECT_BYTES && !strstr(subject, "=?");
	for (const char *c = subject; plain && *c; c++)
		plain = isprint((unsigned char)*c);
	buffer_printf(out, "Subject: %s", plain ? subject : "");
	while (!plain && *subject) {
		size_t size = strnlen(subject, WORD_BYTES);
		while ((subject[size] & 0xc0) == 0x80)
			size--;
		uint8_t word[WORD_BYTES / 3 * 4 + 1];
		EVP_EncodeBlock(word, (const uint8_t *)subject, (int)size);
		subject += size;
		buffer_printf(out, "=?UTF-8?B?%s?=%s", word, *subject ? "\r\n " : "");
	}
}

static struct curl_slist *list_add(struct curl_slist *list, struct buffer *line)
{
	list = allocated(curl_slist_append(list, buffer_text(line)));
	line->size = 0;
	return list;
}

static struct curl_slist *headers_of(const struct mail *mail)
{
	struct curl_slist *headers = allocated(curl_slist_append(NULL, "Auto-Submitted: auto-generated"));
	AUTO_BUFFER line = { 0 };
	buffer_printf(&line, "From: perfledger <%s>", mail->from);
	headers = list_add(headers, &line);
	vector_for_each(address, &mail->to)
		buffer_printf(&line, "%s%s", line.size ? ",\r\n " : "To: ", *address);
	headers = list_add(headers, &line);

	char date[64];
	struct tm now;
	strftime(date, sizeof date, "%a, %d %b %Y %T +0000", gmtime_r(&(time_t){ time(NULL) }, &now));
	buffer_printf(&line, "Date: %s", date);
	headers = list_add(headers, &line);
	buffer_printf(&line, "Message-ID: <%s%s>", mail->id, strchr(mail->from, '@'));
	headers = list_add(headers, &line);
	write_subject(mail->subject, &line);
	return list_add(headers, &line);
}

static curl_mime *body_of(CURL *curl, const char *text)
{
	AUTO_BUFFER lines = { 0 };
	for (; *text; text++)
		*text == '\n' ? buffer_add_text(&lines, "\r\n") : buffer_add_byte(&lines, (uint8_t)*text);
	curl_mime *body = allocated(curl_mime_init(curl));
	curl_mimepart *part = allocated(curl_mime_addpart(body));
	curl_mime_data(part, buffer_text(&lines), CURL_ZERO_TERMINATED);
	curl_mime_type(part, "text/plain; charset=utf-8");
	curl_mime_encoder(part, "quoted-printable");
	return body;
}

static int on_progress(void *context UNUSED, curl_off_t down_total UNUSED, curl_off_t down UNUSED,
		       curl_off_t up_total UNUSED, curl_off_t up UNUSED)
{
	SCOPED(error) stopping = interrupt_check();
	return stopping != NULL;
}

/* A reply on one line, such as "550 5.1.1 No such user". Empty until one has come. */
struct reply {
	char text[REPLY_BYTES];
};

struct recipient {
	const char *address;
	struct reply reply;
};

/* What the server said to each recipient, and to the latest other command. */
struct smtp_session {
	VECTOR(struct recipient) recipients;
	size_t sent_count; /* How many recipients have been named to the server. */
	struct reply other;
	struct reply *next_reply; /* NULL after QUIT. */
};

static bool is_command(struct bytes line, const char *command)
{
	return line.size >= strlen(command) && memcmp(line.data, command, strlen(command)) == 0;
}

/*
 * libcurl does not report which recipients were refused, so that is read from its debug trace. It sends RCPT TO in the
 * order of the list.
 */
static int on_trace(CURL *curl UNUSED, curl_infotype type, char *data, size_t size, void *context)
{
	struct smtp_session *session = context;
	struct bytes line = { .data = (uint8_t *)data, .size = size };
	if (type == CURLINFO_HEADER_OUT && is_command(line, "QUIT")) {
		session->next_reply = NULL;
	} else if (type == CURLINFO_HEADER_OUT) {
		bool names_recipient = is_command(line, "RCPT TO:") && session->sent_count < session->recipients.count;
		session->other = (struct reply){ 0 };
		session->next_reply =
			names_recipient ? &session->recipients.items[session->sent_count++].reply : &session->other;
	} else if (type == CURLINFO_HEADER_IN && session->next_reply) {
		char *text = session->next_reply->text;
		/* A hyphen after the code says that the reply goes on. Further lines repeat the code. */
		size_t kept =
			strlen(text) > CODE_DIGITS && text[CODE_DIGITS] == '-' && size > CODE_DIGITS ? strlen(text) : 0;
		if (kept) {
			text[CODE_DIGITS] = data[CODE_DIGITS] == '-' ? '-' : ' ';
			snprintf(text + kept, REPLY_BYTES - kept, " %.*s", (int)size - CODE_DIGITS - 1,
				 data + CODE_DIGITS + 1);
		} else {
			snprintf(text, REPLY_BYTES, "%.*s", (int)size, data);
		}
		text[strcspn(text, "\r\n")] = '\0';
	}
	return 0;
}

static bool is_refusal(const struct reply *reply)
{
	return reply->text[0] == '4' || reply->text[0] == '5';
}

/* Returns the error of the message as a whole, and not those of single recipients. */
static struct error *perform(CURL *curl, const struct smtp_session *session)
{
	char detail[CURL_ERROR_SIZE] = "";
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
	CURLcode code = curl_easy_perform(curl);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
	if (code == CURLE_OK)
		return NULL;
	const struct reply *reply = &session->other;
	bool permanent =
		reply->text[0] == '5' || code == CURLE_USE_SSL_FAILED || code == CURLE_PEER_FAILED_VERIFICATION;
	SCOPED(error)
	err = error_new(permanent ? ERR_DENIED : ERR_TRANSIENT, "%s", *detail ? detail : curl_easy_strerror(code));
	return is_refusal(reply) ? error_wrap(TAKE(err), "the server said \"%s\"", reply->text) : TAKE(err);
}

/* Takes over `send_error`, which comes from perform(). That also fails if every recipient was refused. */
static struct error *collect_outcome(const struct smtp_session *session, struct error *send_error,
				     struct strings *accepted)
{
	SCOPED(error) err = send_error;
	AUTO_BUFFER refusals = { 0 };
	size_t refused = 0;
	bool permanent = true;
	vector_for_each(recipient, &session->recipients) {
		if (recipient->reply.text[0] == '2' && !err)
			vector_push(accepted, recipient->address);
		if (recipient->reply.text[0] == '2' || !recipient->reply.text[0])
			continue;
		buffer_printf(&refusals, "%s%s (%s)", refused++ ? ", " : "", recipient->address, recipient->reply.text);
		permanent &= recipient->reply.text[0] == '5';
	}
	if (!refused)
		return TAKE(err);
	if (err && refused < session->recipients.count)
		return error_wrap(TAKE(err), "the server refused %s; for the others", buffer_text(&refusals));
	return error_new(permanent ? ERR_DENIED : ERR_TRANSIENT, "the server refused %s", buffer_text(&refusals));
}

static struct error *send_to(const struct mail *mail, struct smtp_session *session)
{
	long tls = CURLUSESSL_ALL;
	TRY(tls_policy(mail->server, &tls));
	CURL *curl = allocated(curl_easy_init());
	struct curl_slist *headers = headers_of(mail), *recipients = NULL;
	vector_for_each(recipient, &session->recipients)
		recipients = allocated(curl_slist_append(recipients, recipient->address));
	curl_mime *body = body_of(curl, mail->text);

	curl_easy_setopt(curl, CURLOPT_URL, mail->server);
	protocols_limit(curl, PROTOCOLS_SMTP);
	curl_easy_setopt(curl, CURLOPT_USE_SSL, tls);
	curl_easy_setopt(curl, CURLOPT_MAIL_FROM, mail->from);
	curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
	curl_easy_setopt(curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L); /* libcurl 7's spelling, which 8 has kept. */
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_MIMEPOST, body);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)MAIL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_DEBUGFUNCTION, on_trace);
	curl_easy_setopt(curl, CURLOPT_DEBUGDATA, session);
	curl_easy_setopt(curl, CURLOPT_VERBOSE, 1L);
	struct error *err = perform(curl, session);

	curl_easy_cleanup(curl);
	curl_mime_free(body);
	curl_slist_free_all(headers);
	curl_slist_free_all(recipients);
	return err;
}

struct error *mail_send(const struct mail *mail, struct strings *accepted)
{
	struct smtp_session session = { .next_reply = &session.other };
	size_t index;
	vector_for_each(address, &mail->to)
		if (!text_find(*address, mail->already_sent_to.items, mail->already_sent_to.count, &index))
			vector_push(&session.recipients, { .address = *address });
	if (!session.recipients.count)
		return NULL;
	struct error *err = collect_outcome(&session, send_to(mail, &session), accepted);
	vector_clear(&session.recipients);
	return err;
}
