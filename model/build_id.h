/* build_id.h: the linker's fingerprint of one build. */
#pragma once

#include "base/text.h"

enum { BUILD_ID_MOST = 20 }; /* Recorders keep no more, so longer ids are cut to this. */

struct build_id {
	uint8_t size;		      /* 0 if there is none. */
	uint8_t bytes[BUILD_ID_MOST]; /* Zero past the size. */
};

/* Zeros alone, which recorders write for a file that has no id, give none. */
static inline struct build_id build_id_of(struct bytes bytes)
{
	static const uint8_t zeros[BUILD_ID_MOST];
	struct build_id id = { .size = (uint8_t)MIN(bytes.size, (size_t)BUILD_ID_MOST) };
	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	if (memcmp(id.bytes, zeros, sizeof zeros) == 0)
		id.size = 0;
	return id;
}

/* Sizes are ignored, since older recorders pad a short id with zeros. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

struct build_id_text {
	char text[2 * BUILD_ID_MOST + 1];
};

/* In hex; empty for none. */
static inline struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text out;
	text_hex((struct bytes){ id->bytes, id->size }, out.text);
	return out;
}
