#include "resolver/perf/records.h"

#include "base/alloc.h"
#include "base/file.h"

enum {
	INFLATION_STEP = 128 * 1024,
	LARGEST_RECORD = 256 << 20,
	/* Real recordings compress to a fifth, or to a few percent if they hold copies of stacks. */
	FREE_INFLATION = 256 << 20,
	MOST_INFLATION_RATIO = 2048,
};

void records_start(struct records *records, struct record_range range)
{
	struct buffer reused = { .data = records->plain.buffer.data,
				 .size = 0,
				 .capacity = records->plain.buffer.capacity };
	records->plain.buffer = (struct buffer){ 0 };
	records_clear(records);
	*records = (struct records){ .range = range, .plain.buffer = reused, .inflation_budget = FREE_INFLATION };
	records->window = &records->plain;
}

void records_clear(struct records *records)
{
	buffer_clear(&records->plain.buffer);
	buffer_clear(&records->inflated.buffer);
	buffer_clear(&records->joined);
	ZSTD_freeDCtx(TAKE(records->zstd));
	read_ahead_free(TAKE(records->ahead));
}

/* In simpleperf's own records, misc is the upper half of the size. */
static size_t size_of_record(const uint8_t *header, bool swap)
{
	uint32_t type = load_u32(header, swap);
	bool is_long = type >= SIMPLEPERF_KERNEL_SYMBOL && type <= SIMPLEPERF_LAST;
	return (is_long ? (size_t)load_u16(header + 4, swap) << 16 : 0) | load_u16(header + 6, swap);
}

struct error *record_parse(struct cursor *bytes, struct record *out)
{
	TRY(cursor_expect(bytes, "a record's header", 1, RECORD_HEADER_SIZE));
	const uint8_t *header = bytes->data + bytes->pos;
	size_t size = size_of_record(header, bytes->swap);
	if (size < RECORD_HEADER_SIZE)
		return error_new(ERR_INPUT, "a record is damaged: its size is %zu", size);
	TRY(cursor_skip(bytes, "a record", size));
	out->type = load_u32(header, bytes->swap);
	out->misc = load_u16(header + 4, bytes->swap);
	out->body = (struct cursor){ .data = header + RECORD_HEADER_SIZE,
				     .size = size - RECORD_HEADER_SIZE,
				     .swap = bytes->swap };
	return NULL;
}

static size_t window_left(const struct window *window)
{
	return window->buffer.size - window->pos;
}

/* The size that the next record claims; that of a header while not even that is there. */
static size_t window_wants(struct window *window, bool swap)
{
	size_t skipped = (size_t)MIN(window->skip, (uint64_t)window_left(window));
	window->pos += skipped;
	window->skip -= skipped;
	if (window_left(window) < RECORD_HEADER_SIZE)
		return RECORD_HEADER_SIZE;
	return size_of_record(window->buffer.data + window->pos, swap);
}

static void window_compact(struct window *window)
{
	window->buffer.size = window_left(window);
	if (window->buffer.size && window->pos)
		memmove(window->buffer.data, window->buffer.data + window->pos, window->buffer.size);
	window->pos = 0;
}

static struct error *inflate_more(struct records *records)
{
	window_compact(&records->inflated);
	struct buffer *buffer = &records->inflated.buffer;
	ZSTD_outBuffer output = { .dst = buffer_reserve(buffer, INFLATION_STEP), .size = INFLATION_STEP, .pos = 0 };
	size_t result = ZSTD_decompressStream(records->zstd, &output, &records->compressed);
	if (ZSTD_isError(result))
		return error_new(ERR_INPUT, "the compressed records are damaged: %s", ZSTD_getErrorName(result));
	if (output.pos > records->inflation_budget)
		return error_new(ERR_LIMIT, "the compressed records grow past the limit of %d times their size",
				 MOST_INFLATION_RATIO);
	records->inflation_budget -= output.pos;
	buffer->size += output.pos;
	records->inflating = records->compressed.pos < records->compressed.size || output.pos == output.size;
	return NULL;
}

/* All compressed records form one stream, which perf flushes but never ends. */
static struct error *start_inflating(struct records *records, struct record *record)
{
	uint64_t size = cursor_left(&record->body);
	struct bytes bytes;
	if (records->window == &records->inflated)
		return error_new(ERR_INPUT, "a compressed record holds another");
	if (record->type == RECORD_COMPRESSED2)
		TRY(cursor_u64(&record->body, "a compressed record's length", &size));
	TRY(cursor_bytes(&record->body, "a compressed record", size, &bytes));
	if (!records->zstd)
		records->zstd = allocated(ZSTD_createDCtx());
	records->compressed = (ZSTD_inBuffer){ .src = bytes.data, .size = bytes.size, .pos = 0 };
	records->inflation_budget += size * MOST_INFLATION_RATIO;
	records->inflating = true;
	return NULL;
}

static struct error *read_more(struct records *records, bool *got_any)
{
	struct window *window = &records->plain;
	struct record_range *range = &records->range;
	uint64_t jump = MIN(window->skip, range->end - range->start);
	range->start += jump;
	window->skip -= jump;
	size_t before = window_left(window);
	if (!read_ahead_take(records->ahead, range->start, &window->buffer, &window->pos)) {
		window_compact(window);
		TRY(file_read_range(range->fd, range->start,
				    (size_t)MIN(range->end - range->start, (uint64_t)FILE_BLOCK_SIZE),
				    &window->buffer));
	}
	range->start += window_left(window) - before;
	*got_any = window_left(window) > before;
	return NULL;
}

bool records_need_reading(const struct records *records)
{
	const struct window *window = &records->plain;
	return records->window == window &&
	       (window_left(window) < RECORD_HEADER_SIZE ||
		window_left(window) < size_of_record(window->buffer.data + window->pos, records->range.swap));
}

struct file_block *records_claim_block(struct records *records)
{
	records->ahead = records->ahead ?: read_ahead_new(records->range.fd);
	return read_ahead_claim(records->ahead, records->range.start, records->range.end);
}

/* A stream that was captured together with perf's standard error ends in perf's status message. */
static bool ends_in_status_text(const struct records *records)
{
	static const char words[] = "[ perf record:";
	const struct window *window = &records->plain;
	return records->range.is_pipe && window_left(window) >= sizeof words &&
	       memcmp(window->buffer.data + window->pos, words, sizeof words - 1) == 0;
}

static void stop(struct records *records)
{
	records->is_truncated |= window_left(&records->inflated) || records->plain.skip ||
				 (window_left(&records->plain) && !ends_in_status_text(records));
	records->plain = (struct window){
		.buffer = { .data = records->plain.buffer.data, .size = 0, .capacity = records->plain.buffer.capacity }
	};
	records->range.start = records->range.end;
	records->window = NULL;
}

/* Points records->window at a whole record, or at nothing after the last. */
static struct error *find_whole_record(struct records *records)
{
	bool swap = records->range.swap;
	for (;;) {
		size_t wanted = window_wants(&records->inflated, swap);
		bool inner = wanted <= window_left(&records->inflated) || records->inflating;
		records->window = inner ? &records->inflated : &records->plain;
		if (!inner)
			wanted = window_wants(&records->plain, swap);
		bool go_on = true;
		if (wanted > LARGEST_RECORD)
			return error_new(ERR_LIMIT, "a record is larger than the limit of %d bytes", LARGEST_RECORD);
		/* After a crash, the end of a file may read as zeros. */
		if (wanted < RECORD_HEADER_SIZE && records->range.unfinished && !inner)
			go_on = false;
		else if (wanted <= window_left(records->window))
			return NULL;
		else
			TRY(inner ? inflate_more(records) : read_more(records, &go_on));
		if (!go_on) {
			stop(records);
			return NULL;
		}
	}
}

/* *is_wrapping is set for a record that only carries others, or bytes to skip. */
static struct error *unwrap(struct records *records, struct record *record, bool *is_wrapping)
{
	*is_wrapping = true;
	switch (record->type) {
	case RECORD_END:
		return NULL;
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return start_inflating(records, record);
	case RECORD_AUXTRACE:
		return cursor_u64(&record->body, "the length of a hardware trace", &records->window->skip);
	case RECORD_TRACING_DATA: {
		uint32_t size = 0;
		if (records->range.is_pipe)
			TRY(cursor_u32(&record->body, "the length of the tracing data", &size));
		records->window->skip = size;
		return NULL;
	}
	case SIMPLEPERF_SPLIT:
		if (records->joined.size > LARGEST_RECORD)
			return error_new(ERR_LIMIT, "a record is larger than the limit of %d bytes", LARGEST_RECORD);
		buffer_add(&records->joined, record->body.data, record->body.size);
		return NULL;
	case SIMPLEPERF_SPLIT_END: {
		struct cursor joined = { .data = records->joined.data,
					 .size = records->joined.size,
					 .swap = records->range.swap };
		records->joined.size = 0;
		TRY(record_parse(&joined, record));
		*is_wrapping = record->type == RECORD_END;
		return NULL;
	}
	default:
		*is_wrapping = false;
		return NULL;
	}
}

struct error *records_next(struct records *records, struct record *out)
{
	struct cursor at_hand = records_at_hand(records);
	if (record_take_plain(&at_hand, out)) {
		records_skip_to(records, at_hand);
		return NULL;
	}
	for (bool is_wrapping = true; is_wrapping;) {
		TRY(find_whole_record(records));
		if (!records->window) {
			records->window = &records->plain;
			*out = (struct record){ .type = RECORD_END };
			return NULL;
		}
		struct cursor bytes = records_at_hand(records);
		TRY(error_wrap(record_parse(&bytes, out), "near byte %" PRIu64,
			       records->range.start - window_left(&records->plain)));
		records_skip_to(records, bytes);
		TRY(unwrap(records, out, &is_wrapping));
	}
	return NULL;
}
