/*
 * arrivals.h: tells a machine's live runs from a backfill, by their dates and the sequence in which they arrived.
 * docs/alerts.md gives the rules. Times are in seconds since 1970.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct db;

struct arrival {
	int64_t run, order_id;
	size_t place; /* Of its order among the machine's, from 0. */
	double date;  /* When it ended, by the bot's clock. */
	double accepted, stored;
	bool is_copy;	/* pull-lnt brought it. */
	bool is_newest; /* No later order had arrived before it. */
	bool is_live;	/* It is the newest, and neither a copy nor a part of a backfill. */
};

/* A zeroed one is empty. */
struct arrivals {
	VECTOR(struct arrival) list; /* In the sequence in which they were accepted. */
	VECTOR(size_t) first;	     /* For each place, the index of its first arrival. */
	bool is_analysed;	     /* None of them waits for its analysis. */
};

MUST_USE struct error *arrivals_load(struct db *db, int64_t machine_id, struct arrivals *out);
void arrivals_clear(struct arrivals *arrivals);

#define AUTO_ARRIVALS __attribute__((cleanup(arrivals_clear))) struct arrivals

/* A regression at this order is news if it was confirmed at that time or later. */
struct news_order {
	int64_t order_id;
	double confirmed_since;
};

/* What the live runs that an alert has not yet seen may tell it. The caller clears the vector. */
struct news {
	VECTOR(struct news_order) orders;
	double drifts_since; /* Likewise for a drift that reaches one of the orders. 0 if no drift is news. */
};

/* Runs stored before `live_since` count as history, and those stored after `seen_until` are new to the alert. */
struct news arrivals_news(const struct arrivals *arrivals, double live_since, double seen_until);
