/* profile_v2.h: what the reader and the writer of LNT's profile format 2 share. */
#pragma once

#include "base/util.h"

/* The file's first byte. A table of each section's offset and size follows, and then the sections. */
enum { VERSION2_MARK = 2 };

enum section {
	HEADER,
	COUNTER_NAMES,
	TOTALS,
	LINE_COUNTERS,
	LINE_ADDRESSES,
	LINE_TEXTS,
	TEXT_POOL, /* In the table, the name of a pool file that several profiles share follows its size. */
	FUNCTIONS,
	SECTION_COUNT
};

/* A function's entry gives its offset in each of these sections. */
#define FIRST_LINE_SECTION LINE_COUNTERS
#define LAST_LINE_SECTION LINE_TEXTS

static inline bool section_is_bzip2(enum section section)
{
	return section >= LINE_COUNTERS && section <= TEXT_POOL;
}

/* A percentage is stored as a varint of a float's bits. */
union stored_percent {
	float value;
	uint32_t bits;
};
