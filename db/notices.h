/* notices.h: the messages that wait to be sent to an alert. db/alerts.h queues them. */
#pragma once

#include "db/alerts.h"

/* One message to send. It owns all that it points to. */
struct notice {
	struct arena arena;
	int64_t id;
	struct alert alert;
	int64_t run;		   /* Set for a run. */
	const char *suite, *order; /* For regressions. The order is NULL if it has been deleted. */
	const char *mail_id;	   /* A UUID that every attempt shares. */
	struct strings mailed_to;  /* The recipients whom earlier attempts reached. */
};

/*
 * From an ALERT_JOB's payload. The first call settles which regressions it tells of, so call it outside any
 * transaction. ERR_NOT_FOUND if the alert or the run has gone since, or no regression is left.
 */
MUST_USE struct error *notice_load(struct db *db, const json_t *payload, struct notice **out);
/* A notice without a run or regressions, for `alert test`. ERR_NOT_FOUND. */
MUST_USE struct error *notice_for_trial(struct db *db, const char *alert_name, struct notice **out);
/* Notes that the mail server has taken the message for these recipients. */
MUST_USE struct error *notice_add_mailed(struct db *db, int64_t notice, struct strings recipients);
void notice_free(struct notice *notice);
DEFINE_DROP(notice, notice_free)
