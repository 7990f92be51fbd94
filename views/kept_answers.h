/*
 * kept_answers.h: answers that take long to make, kept in the data folder with the queries that they were made from
 * (db/pg/query_log.h). One is given again only to the same build of the program, and only once those queries have given
 * the same rows again. So no writer knows of them, and none is ever stale. The least recently used make room.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct db;

struct answer_recipe {
	const char *kind;
	struct bytes question; /* With the database's rows, it must be all that the answer depends on. */
	/* Fills an empty buffer. It is called in a snapshot. */
	struct error *(*make)(struct db *db, const struct answer_recipe *recipe, struct buffer *out);
	const void *context;
};

/* Fills an empty buffer. It fails only as make() does: an answer that cannot be kept is made each time. */
MUST_USE struct error *answer_recall_or_make(struct db *db, const struct answer_recipe *recipe, struct buffer *out);
