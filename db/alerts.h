/* alerts.h: the receivers of messages about runs and regressions, and the notices: one for each message to send. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "base/vector.h"

struct db;
struct rows;

#define ALERT_JOB "alert"

struct alert {
	const char *name;
	const char *format; /* json, slack or mail */
	const char *url;    /* Never show it whole: a chat service's path is its password. */
	const char *secret; /* Signs JSON. */
	const char *mail_from;
	struct strings mail_to;
	bool on_run, on_regression;
	const char *suite, *machine; /* NULL for any. */
	const char *link;	     /* The server's address, for links in the messages. May be NULL. */
	int64_t gather;		     /* Seconds for which a revision's message waits for other machines. */
};

/* It gets messages only about what happens from now on. ERR_CONFLICT if the name is taken. */
MUST_USE struct error *alert_add(struct db *db, const struct alert *alert);
/* Messages that wait for it are dropped. ERR_NOT_FOUND. */
MUST_USE struct error *alert_remove(struct db *db, const char *name);
/* The first columns of alerts_list(). */
enum {
	ALERTS_NAME,
	ALERTS_FORMAT,
	ALERTS_HOST,
	ALERTS_TO,
	ALERTS_ON_RUN,
	ALERTS_ON_REGRESSION,
	ALERTS_SUITE,
	ALERTS_MACHINE
};
/* Rows of name, format, host, to, on_run, on_regression, suite, machine, link and gather: no secrets. */
MUST_USE struct error *alerts_list(struct db *db, struct rows **out);

/*
 * Queues an ALERT_JOB for each of the machine's runs, and each order with a confirmed regression, that an alert has
 * not been told of. Call it in the transaction that stores the machine's analysis.
 */
MUST_USE struct error *alerts_queue(struct db *db, int64_t machine_id);

/* One message to send. It owns all that it points to. */
struct notice {
	struct arena arena;
	int64_t id;
	struct alert alert;
	int64_t run;		   /* Set for a run. */
	const char *suite, *order; /* Set for the regressions at an order. A trial has neither. */
	const char *mail_id;	   /* A UUID that every attempt shares. */
	struct strings mailed_to;  /* The recipients whom earlier attempts reached. */
};

/* From an ALERT_JOB's payload. ERR_NOT_FOUND if the alert, the run or the order has gone since. */
MUST_USE struct error *notice_load(struct db *db, const json_t *payload, struct notice **out);
/* A notice without a run or an order, for `alert test`. ERR_NOT_FOUND. */
MUST_USE struct error *notice_for_trial(struct db *db, const char *alert_name, struct notice **out);
/* Notes that the mail server has taken the message for these recipients. */
MUST_USE struct error *notice_add_mailed(struct db *db, int64_t notice, struct strings recipients);
void notice_free(struct notice *notice);
DEFINE_DROP(notice, notice_free)
