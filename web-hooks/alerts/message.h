/* message.h: what a notice says, for people and for programs. */
#pragma once

#include "db/notices.h"

/* Owns its strings, which are UTF-8. */
struct message {
	struct arena arena;
	const char *event; /* "run", "regression" or "test". */
	const char *subject, *text;
	struct buffer json; /* All of this and more, as docs/alerts.md lists it. */
};

/*
 * Fills a zeroed message. ERR_NOT_FOUND if there is no longer anything to say. Except for `alert test`, it needs
 * child_prepare().
 */
MUST_USE struct error *message_compose(struct db *db, const struct notice *notice, struct message *message);
void message_clear(struct message *message);

#define AUTO_MESSAGE __attribute__((cleanup(message_clear))) struct message
