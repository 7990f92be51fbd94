#include "formats/lnt/listing.h"

static struct error *add_within_limit(uint64_t *used, uint64_t more, uint64_t limit, const char *what)
{
	if (more > limit - *used)
		return error_new(ERR_LIMIT, "more than the limit of %" PRIu64 " %s", limit, what);
	*used += more;
	return NULL;
}

static struct error *keep_text(struct lnt_listing *listing, const char *text, const char **out)
{
	size_t length = strlen(text);
	if (length > LNT_MAX_TEXT)
		return error_new(ERR_LIMIT, "a name or an instruction is longer than the limit of %d MiB",
				 LNT_MAX_TEXT >> 20);
	TRY(add_within_limit(&listing->text_bytes, length, 2ULL * LNT_MAX_UNPACKED_BYTES, "bytes of text"));
	*out = arena_text(&listing->arena, text);
	return NULL;
}

struct error *lnt_add_counter(struct lnt_listing *listing, const char *name, size_t *number)
{
	if (strlen(name) > LNT_MAX_COUNTER_NAME)
		return error_new(ERR_LIMIT, "a counter's name is longer than the limit of %d bytes",
				 LNT_MAX_COUNTER_NAME);
	*number = names_add(&listing->counters, name);
	if (*number >= LNT_MAX_COUNTERS)
		return error_new(ERR_LIMIT, "more than the limit of %d counters", LNT_MAX_COUNTERS);
	return NULL;
}

struct error *lnt_add_function(struct lnt_listing *listing, const char *name, uint64_t line_count,
			       struct lnt_function **out)
{
	if (listing->functions.count == LNT_MAX_FUNCTIONS)
		return error_new(ERR_LIMIT, "more than the limit of %d functions", LNT_MAX_FUNCTIONS);
	TRY(add_within_limit(&listing->lines, line_count, LNT_MAX_INSTRUCTIONS, "instructions"));
	TRY(add_within_limit(&listing->values, listing->counters.list.count, LNT_MAX_VALUES, "figures"));
	struct lnt_function function = {
		.percents = arena_alloc(&listing->arena, listing->counters.list.count, sizeof(double)),
		.lines = arena_alloc(&listing->arena, line_count, sizeof(struct lnt_line)),
		.line_count = line_count,
	};
	TRY(keep_text(listing, name, &function.name));
	*out = vector_add(&listing->functions);
	**out = function;
	return NULL;
}

struct error *lnt_set_text(struct lnt_listing *listing, struct lnt_line *line, const char *text)
{
	return keep_text(listing, text, &line->text);
}

struct error *lnt_set_percent(struct lnt_listing *listing, struct lnt_line *line, size_t counter, double percent)
{
	if (!(percent > 0))
		return NULL;
	if (!line->percents) {
		TRY(add_within_limit(&listing->values, listing->counters.list.count, LNT_MAX_VALUES, "figures"));
		line->percents = arena_alloc(&listing->arena, listing->counters.list.count, sizeof(float));
	}
	line->percents[counter] = (float)MIN(percent, 100);
	return NULL;
}

void lnt_listing_clear(struct lnt_listing *listing)
{
	arena_clear(&listing->arena);
	names_clear(&listing->counters);
	vector_clear(&listing->functions);
}
