/* records.h: the records of one range of a perf.data file, in file order, decompressed and joined where need be. */
#pragma once

#include <linux/perf_event.h>
#include <zstd.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "resolver/perf/read_ahead.h"

/* The kernel's, but newer than some systems' headers. */
enum { RECORD_KSYMBOL = 17, RECORD_CALLCHAIN_DEFERRED = 22 };

/* The types that recorders add to the kernel's. */
enum {
	RECORD_END = 0,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	SIMPLEPERF_KERNEL_SYMBOL = 32769,
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END = 32773,
	SIMPLEPERF_EVENT_ID = 32774,
	SIMPLEPERF_LAST = 32831,
};

enum { RECORD_HEADER_SIZE = 8 };

/* The body lasts until the next record is asked for. */
struct record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;
};

struct record_range {
	int fd;
	uint64_t start, end;
	bool swap;
	bool is_pipe;	 /* In the pipe form, tracing data follows its record. */
	bool unfinished; /* The recorder never wrote the size, so anything may follow the last record. */
};

struct window {
	struct buffer buffer;
	size_t pos;
	uint64_t skip; /* Bytes after the last record that belong to it. */
};

struct records {
	struct record_range range; /* Its start moves on as it is read. */
	bool is_truncated;	   /* It ended inside a record. */
	struct window *window, plain, inflated;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer compressed;
	bool inflating;
	uint64_t inflation_budget; /* How many more bytes may be inflated. */
	struct buffer joined;
	struct read_ahead *ahead; /* NULL until a block is claimed. */
};

/* `records` is zeroed, or has been used for another range. */
void records_start(struct records *records, struct record_range range);
void records_clear(struct records *records);
/* Gives RECORD_END after the last whole record. */
MUST_USE struct error *records_next(struct records *records, struct record *out);
/* Whether records_next() will have to go to the file. */
bool records_need_reading(const struct records *records);
/* See read_ahead_claim(). */
struct file_block *records_claim_block(struct records *records);

/* The bytes that are at hand, for record_take_plain(). Give the position back with records_skip_to(). */
static inline struct cursor records_at_hand(const struct records *records)
{
	const struct window *window = records->window;
	return (struct cursor){ .data = window->buffer.data,
				.size = window->buffer.size,
				.pos = window->pos,
				.swap = records->range.swap };
}

static inline void records_skip_to(struct records *records, struct cursor at_hand)
{
	records->window->pos = at_hand.pos;
}

/* The fast path: takes the next record only if it is whole and one of the kernel's. */
static inline bool record_take_plain(struct cursor *bytes, struct record *out)
{
	size_t left = cursor_left(bytes);
	if (left < RECORD_HEADER_SIZE)
		return false;
	const uint8_t *at = bytes->data + bytes->pos;
	uint32_t type = load_u32(at, bytes->swap);
	size_t size = load_u16(at + 6, bytes->swap);
	if (type - 1 >= RECORD_ATTR - 1 || size < RECORD_HEADER_SIZE || size > left)
		return false;
	bytes->pos += size;
	*out = (struct record){
		.type = type,
		.misc = load_u16(at + 4, bytes->swap),
		.body = { .data = at + RECORD_HEADER_SIZE, .size = size - RECORD_HEADER_SIZE, .swap = bytes->swap }
	};
	return true;
}

/* Takes one record off bytes that hold whole ones. */
MUST_USE struct error *record_parse(struct cursor *bytes, struct record *out);
