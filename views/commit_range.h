/* commit_range.h: the commits between two orders, with their subjects and the suite's links. */
#pragma once

#include "base/arena_list.h"
#include "base/json.h"

struct db;
struct suite;

enum { LISTED_COMMITS = 20 };

struct linked_commit {
	const char *hash;	   /* Or, where git's history is not known, the order. */
	const char *subject, *url; /* Either may be NULL. */
};

/* The commits after `from`, up to and with `to`. Zeroed, it is empty: neither a link nor a commit is known. */
struct linked_range {
	const char *from; /* NULL if there is no earlier order. */
	const char *to;
	const char *url; /* Or NULL. */
	bool is_counted; /* Whether git's history is known there. If not, the list has at most `to` itself. */
	size_t count;
	ARENA_LIST(struct linked_commit) list; /* The newest first. */
};

static inline bool commit_range_is_empty(const struct linked_range *range)
{
	return !range->to;
}

/* Either order may be NULL. Lists at most LISTED_COMMITS. All that *out points to is in the arena. */
MUST_USE struct error *commit_range_load(struct db *db, const struct suite *suite, const char *from, const char *to,
					 struct arena *arena, struct linked_range *out);

struct range_request {
	const struct suite *suite;
	const char *from, *to;
};

/* The same for each request, with their queries shared. */
MUST_USE struct error *commit_ranges_load(struct db *db, const struct range_request *requests, size_t count,
					  struct arena *arena, struct linked_range *out);

/* The rest needs no database. */

/* A new reference: null without a hash. */
json_t *linked_commit_json(const struct linked_commit *commit);
struct linked_commit linked_commit_read(const json_t *object, struct arena *arena);
/* A new reference: null for an empty range. */
json_t *commit_range_json(const struct linked_range *range);
/* `object` may be null or NULL. */
struct linked_range commit_range_read(const json_t *object, struct arena *arena);

/* In the arena: the first digits of a hash, or any other order whole. */
const char *commit_short_name(struct arena *arena, const char *order);
/* In the arena: FROM..TO in those names, or just TO. */
const char *commit_range_name(struct arena *arena, const struct linked_range *range);
/* In the arena: "3 commits", or "commits" if they are not counted. */
const char *commit_range_size(struct arena *arena, const struct linked_range *range);
