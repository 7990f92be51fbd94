/* profile_v2.c: LNT's profile format 2: eight sections of varints and lines, four of them in bzip2. */
#include <bzlib.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "formats/lnt/listing.h"
#include "formats/lnt/profile_v2.h"

enum { PIECE = 64 * 1024 };

struct reader {
	struct lnt_listing *listing;
	struct cursor sections[SECTION_COUNT];
	struct buffer expanded[SECTION_COUNT], text;
	size_t expanded_bytes;
	VECTOR(size_t) counters; /* The listing's number for each of the file's names. */
};

static struct error *expand(struct reader *r, enum section section)
{
	struct buffer *out = &r->expanded[section];
	bz_stream stream = { .next_in = (char *)r->sections[section].data,
			     .avail_in = (unsigned)r->sections[section].size };
	if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK)
		allocated(NULL);
	int status = BZ_OK;
	while (status == BZ_OK && !stream.avail_out && r->expanded_bytes <= LNT_MAX_UNPACKED_BYTES) {
		stream.next_out = (char *)buffer_reserve(out, PIECE);
		stream.avail_out = PIECE;
		status = BZ2_bzDecompress(&stream);
		out->size += PIECE - stream.avail_out;
		r->expanded_bytes += PIECE - stream.avail_out;
	}
	BZ2_bzDecompressEnd(&stream);
	if (r->expanded_bytes > LNT_MAX_UNPACKED_BYTES)
		return error_new(ERR_LIMIT, "expands past the limit of %d MiB", LNT_MAX_UNPACKED_BYTES >> 20);
	r->sections[section] = cursor_over(buffer_bytes(out));
	return status == BZ_STREAM_END ? NULL : error_new(ERR_INPUT, "section %d is not whole bzip2 data", section);
}

static struct error *seek(struct cursor *in, const char *field, uint64_t offset)
{
	in->pos = 0;
	return cursor_skip(in, field, offset);
}

static struct error *read_sections(struct reader *r, struct bytes content)
{
	struct cursor in = cursor_over(content);
	struct {
		uint64_t offset, size;
	} table[SECTION_COUNT];
	struct bytes bytes = { 0 };
	TRY(cursor_skip(&in, "the version", 1));
	for (enum section i = 0; i < SECTION_COUNT; i++) {
		TRY(cursor_varint(&in, "a section's offset", &table[i].offset));
		TRY(cursor_varint(&in, "a section's size", &table[i].size));
		if (i == TEXT_POOL)
			TRY(cursor_until(&in, "the text pool's name", '\n', &bytes));
	}
	for (enum section i = 0; i < SECTION_COUNT; i++) {
		struct cursor body = in;
		TRY(cursor_skip(&body, "a section", table[i].offset));
		TRY(cursor_bytes(&body, "a section", table[i].size, &bytes));
		r->sections[i] = cursor_over(bytes);
		if (section_is_bzip2(i))
			TRY(expand(r, i));
	}
	return NULL;
}

/* Reads a line into r->text. */
static struct error *read_text(struct reader *r, enum section section, const char *field)
{
	struct bytes text;
	TRY(cursor_until(&r->sections[section], field, '\n', &text));
	r->text.size = 0;
	buffer_add(&r->text, text.data, text.size);
	return NULL;
}

static struct error *read_percent(struct cursor *in, double *out)
{
	uint64_t wide;
	TRY(cursor_varint(in, "a percentage", &wide));
	*out = (union stored_percent){ .bits = (uint32_t)wide }.value;
	return NULL;
}

static struct error *read_counter(struct reader *r, enum section section, size_t *out)
{
	uint64_t index;
	TRY(cursor_varint(&r->sections[section], "a counter", &index));
	if (index >= r->counters.count)
		return error_new(ERR_INPUT, "counter %" PRIu64 " has no name", index);
	*out = r->counters.items[index];
	return NULL;
}

static struct error *read_totals(struct reader *r)
{
	uint64_t count;
	TRY(cursor_varint(&r->sections[COUNTER_NAMES], "the count of counters", &count));
	for (; count; count--) {
		TRY(read_text(r, COUNTER_NAMES, "a counter's name"));
		TRY(lnt_add_counter(r->listing, buffer_text(&r->text), vector_add(&r->counters)));
	}
	TRY(cursor_varint(&r->sections[TOTALS], "the count of totals", &count));
	for (size_t counter = 0; count; count--) {
		TRY(read_counter(r, TOTALS, &counter));
		TRY(cursor_varint(&r->sections[TOTALS], "a total", &r->listing->totals[counter]));
	}
	return NULL;
}

static struct error *read_line(struct reader *r, const size_t *counters, size_t count, struct lnt_line *line)
{
	uint64_t step, text_offset;
	for (size_t i = 0; i < count; i++) {
		double percent;
		TRY(read_percent(&r->sections[LINE_COUNTERS], &percent));
		TRY(lnt_set_percent(r->listing, line, counters[i], percent));
	}
	TRY(cursor_varint(&r->sections[LINE_ADDRESSES], "an instruction's address", &step));
	line->address += step;
	TRY(cursor_varint(&r->sections[LINE_TEXTS], "an instruction's text", &text_offset));
	TRY(seek(&r->sections[TEXT_POOL], "the text pool", text_offset));
	TRY(read_text(r, TEXT_POOL, "an instruction's text"));
	return lnt_set_text(r->listing, line, buffer_text(&r->text));
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

static struct error *read_function(struct reader *r)
{
	struct cursor *in = &r->sections[FUNCTIONS];
	struct lnt_function *function = NULL;
	uint64_t length, offset, count;
	TRY(read_text(r, FUNCTIONS, "a function's name"));
	TRY(cursor_varint(in, "a function's length", &length));
	TRY(cursor_expect(&(struct cursor){ .size = r->sections[LINE_ADDRESSES].size }, "a function", length, 1));
	TRY(lnt_add_function(r->listing, buffer_text(&r->text), length, &function));
	for (enum section i = FIRST_LINE_SECTION; i <= LAST_LINE_SECTION; i++) {
		TRY(cursor_varint(in, "a function's offset", &offset));
		TRY(seek(&r->sections[i], "a function's instructions", offset));
	}
	size_t counters[LNT_MAX_COUNTERS] = { 0 };
	TRY(cursor_varint(in, "a function's count of counters", &count));
	if (count > r->listing->counters.list.count)
		return error_new(ERR_INPUT, "a function has more counters than the profile");
	for (size_t i = 0; i < count; i++) {
		TRY(read_counter(r, FUNCTIONS, &counters[i]));
		TRY(read_percent(in, &function->percents[counters[i]]));
	}
	qsort(counters, count, sizeof *counters, compare_numbers);
	for (size_t i = 0; i < length; i++) {
		function->lines[i].address = i ? function->lines[i - 1].address : 0;
		TRY(read_line(r, counters, count, &function->lines[i]));
	}
	return NULL;
}

static void reader_clear(struct reader *r)
{
	for (size_t i = 0; i < SECTION_COUNT; i++)
		buffer_clear(&r->expanded[i]);
	buffer_clear(&r->text);
	vector_clear(&r->counters);
}

struct error *lnt_read_version2(struct bytes content, struct lnt_listing *out)
{
	__attribute__((cleanup(reader_clear))) struct reader r = { .listing = out };
	uint64_t count;
	TRY(read_sections(&r, content));
	TRY(read_totals(&r));
	TRY(cursor_varint(&r.sections[FUNCTIONS], "the count of functions", &count));
	for (; count; count--)
		TRY(read_function(&r));
	return NULL;
}
