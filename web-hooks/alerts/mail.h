/* mail.h: one plain-text message through an SMTP server. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct mail {
	const char *server; /* smtp://[USER:PASSWORD@]HOST[:PORT], or smtps:// for TLS from the start. */
	const char *from;
	struct strings to;
	struct strings already_sent_to; /* Those of `to` who have it already, and do not get it again. */
	const char *id;			/* What precedes the @ of the Message-ID. */
	const char *subject, *text;	/* UTF-8. */
};

bool is_mail_server(const char *url);
/* ERR_INPUT for a malformed server or address. It connects to nothing. */
MUST_USE struct error *mail_check(const struct mail *mail);
/*
 * Appends to `accepted` those of `to` for whom the server took the message, even if it fails for others. The error
 * names each recipient who was refused, and is ERR_TRANSIENT unless all refusals were permanent. A password is sent to
 * another host only inside TLS.
 */
MUST_USE struct error *mail_send(const struct mail *mail, struct strings *accepted);
