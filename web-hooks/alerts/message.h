/* message.h: what a notice says, for programs and for people. */
#pragma once

#include "db/alerts.h"

/*
 * {"event", "id", "sent_at", "subject", "text", "url"}, and more by event: docs/alerts.md lists it. The caller owns
 * *out. ERR_NOT_FOUND if there is no longer anything to say. Except for a trial, it needs child_prepare().
 */
MUST_USE struct error *alert_message(struct db *db, const struct notice *notice, json_t **out);
