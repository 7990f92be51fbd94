/* listing.h: what either version of LNT's profiles holds, before it becomes symbol totals. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "formats/lnt/profile.h"

struct lnt_line {
	uint64_t address;
	const char *text;
	float *percents; /* Of the function, by counter. NULL if all are zero. */
};

struct lnt_function {
	const char *name;
	double *percents; /* Of the total, by counter. */
	struct lnt_line *lines;
	size_t line_count;
};

/* A zeroed listing is empty. */
struct lnt_listing {
	struct arena arena;
	struct names counters; /* Add them all before any function. */
	uint64_t totals[LNT_MAX_COUNTERS];
	VECTOR(struct lnt_function) functions;
	uint64_t lines, values, text_bytes;
};

void lnt_listing_clear(struct lnt_listing *listing);
#define AUTO_LNT_LISTING __attribute__((cleanup(lnt_listing_clear))) struct lnt_listing

/* As lnt_profile_read() gives it. Drops the listing's aliases. */
struct profile *lnt_listing_profile(struct lnt_listing *listing, const char *name);

/* These keep the listing within its limits. */
MUST_USE struct error *lnt_add_counter(struct lnt_listing *listing, const char *name, size_t *number);
MUST_USE struct error *lnt_add_function(struct lnt_listing *listing, const char *name, uint64_t line_count,
					struct lnt_function **out);
MUST_USE struct error *lnt_set_text(struct lnt_listing *listing, struct lnt_line *line, const char *text);
MUST_USE struct error *lnt_set_percent(struct lnt_listing *listing, struct lnt_line *line, size_t counter,
				       double percent);

MUST_USE struct error *lnt_read_version1(struct bytes content, struct lnt_listing *out);
MUST_USE struct error *lnt_read_version2(struct bytes content, struct lnt_listing *out);
