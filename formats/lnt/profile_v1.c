/* profile_v1.c: LNT's profile format 1: a pickle in a zlib stream. */
#include <zlib.h>

#include "base/buffer.h"
#include "formats/lnt/listing.h"
#include "formats/lnt/pickle.h"

enum { PIECE = 64 * 1024, MOST_KEYS = 16 };

static struct error *expand(struct bytes content, struct buffer *out)
{
	z_stream stream = { .next_in = (uint8_t *)content.data, .avail_in = (unsigned)content.size };
	if (inflateInit(&stream) != Z_OK)
		allocated(NULL);
	int status = Z_OK;
	while (status == Z_OK && out->size <= LNT_MAX_UNPACKED_BYTES) {
		stream.next_out = buffer_reserve(out, PIECE);
		stream.avail_out = PIECE;
		status = inflate(&stream, Z_NO_FLUSH);
		out->size += PIECE - stream.avail_out;
	}
	inflateEnd(&stream);
	if (out->size > LNT_MAX_UNPACKED_BYTES)
		return error_new(ERR_LIMIT, "expands past the limit of %d MiB", LNT_MAX_UNPACKED_BYTES >> 20);
	return status == Z_STREAM_END ? NULL : error_new(ERR_INPUT, "not whole zlib data");
}

static bool is_counters(const struct pickled *dict)
{
	if (!dict || dict->kind != PICKLED_DICT || dict->count > 2 * LNT_MAX_COUNTERS)
		return false;
	for (size_t i = 0; i < dict->count; i += 2)
		if (dict->items[i]->kind != PICKLED_TEXT || dict->items[i + 1]->kind != PICKLED_NUMBER)
			return false;
	return true;
}

static struct error *read_line(struct lnt_listing *listing, const struct pickled *given, struct lnt_line *line)
{
	if (given->kind != PICKLED_LIST || given->count != 3 || !is_counters(given->items[0]) ||
	    given->items[1]->kind != PICKLED_NUMBER || given->items[2]->kind != PICKLED_TEXT)
		return error_new(ERR_INPUT, "an instruction must be its counters, address and text");
	const struct pickled *counters = given->items[0];
	for (size_t i = 0, counter; i < counters->count; i += 2)
		if (names_find(&listing->counters, counters->items[i]->text, &counter))
			TRY(lnt_set_percent(listing, line, counter, counters->items[i + 1]->number));
	line->address = given->items[1]->whole;
	return lnt_set_text(listing, line, given->items[2]->text);
}

static struct error *read_function(struct lnt_listing *listing, const struct pickled *name, const struct pickled *given)
{
	const struct pickled *counters =
		given->count <= 2 * MOST_KEYS ? pickled_get(given, "counters", PICKLED_DICT) : NULL;
	if (name->kind != PICKLED_TEXT || !counters || !is_counters(counters))
		return error_new(ERR_INPUT, "a function must have a name and counters");
	const struct pickled *lines = pickled_get(given, "data", PICKLED_LIST);
	struct lnt_function *function = NULL;
	TRY(lnt_add_function(listing, name->text, lines ? lines->count : 0, &function));
	for (size_t i = 0, counter; i < counters->count; i += 2)
		if (names_find(&listing->counters, counters->items[i]->text, &counter))
			function->percents[counter] = counters->items[i + 1]->number;
	for (size_t i = 0; lines && i < lines->count; i++)
		TRY(read_line(listing, lines->items[i], &function->lines[i]));
	return NULL;
}

struct error *lnt_read_version1(struct bytes content, struct lnt_listing *out)
{
	AUTO_BUFFER expanded = { 0 };
	AUTO_ARENA arena = { 0 };
	const struct pickled *root = NULL;
	TRY(expand(content, &expanded));
	TRY(pickle_read(buffer_bytes(&expanded), &arena, &root));
	const struct pickled *totals = pickled_get(root, "counters", PICKLED_DICT);
	const struct pickled *functions = pickled_get(root, "functions", PICKLED_DICT);
	if (!is_counters(totals) || !functions)
		return error_new(ERR_INPUT, "the pickle must have counters and functions");
	for (size_t i = 0, counter; i < totals->count; i += 2) {
		TRY(lnt_add_counter(out, totals->items[i]->text, &counter));
		out->totals[counter] = totals->items[i + 1]->whole;
	}
	for (size_t i = 0; i < functions->count; i += 2)
		TRY(read_function(out, functions->items[i], functions->items[i + 1]));
	return NULL;
}
