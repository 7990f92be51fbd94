/* records.h: the records of one range of a perf.data file, in file order, decompressed and joined where need be. */
#pragma once

#include <linux/perf_event.h>
#include <zstd.h>

#include "base/buffer.h"
#include "base/cursor.h"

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
};

/* `records` is zeroed, or has been used for another range. */
void records_start(struct records *records, struct record_range range);
void records_clear(struct records *records);
MUST_USE struct error *records_next_slowly(struct records *records, struct record *out);

/* Gives RECORD_END after the last whole record. */
MUST_USE static inline struct error *records_next(struct records *records, struct record *out)
{
	struct window *window = records->window;
	size_t left = window->buffer.size - window->pos;
	if (left < RECORD_HEADER_SIZE)
		return records_next_slowly(records, out);
	const uint8_t *at = window->buffer.data + window->pos;
	bool swap = records->range.swap;
	uint32_t type = load_u32(at, swap);
	size_t size = load_u16(at + 6, swap);
	if (type - 1 >= RECORD_ATTR - 1 || size < RECORD_HEADER_SIZE || size > left)
		return records_next_slowly(records, out);
	window->pos += size;
	*out = (struct record){
		.type = type,
		.misc = load_u16(at + 4, swap),
		.body = { .data = at + RECORD_HEADER_SIZE, .size = size - RECORD_HEADER_SIZE, .pos = 0, .swap = swap }
	};
	return NULL;
}

/* Takes one record off bytes that hold whole ones. */
MUST_USE struct error *record_parse(struct cursor *bytes, struct record *out);
