/* alerts.h: the receivers of messages about runs and regressions, and what each is to be told. */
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
/* A new ERR_NOT_FOUND. */
MUST_USE struct error *alert_not_found(const char *name);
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
 * Queues ALERT_JOBs for those of the machine's runs and confirmed regressions that are news (db/arrivals.h) to an
 * alert. Call it in the transaction that stores the machine's analysis.
 */
MUST_USE struct error *alerts_queue(struct db *db, int64_t machine_id);
