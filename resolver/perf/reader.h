/* reader.h: a recording's samples, a batch at a time. Events, maps and features are collected on the way. */
#pragma once

#include "resolver/perf/container.h"
#include "resolver/perf/maps.h"
#include "resolver/perf/throttling.h"

enum sample_mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_GUEST,
	MODE_HYPERVISOR,
	MODE_ELSEWHERE,
	/* No sample, but the user part of deferred chains, with its cookie as `ip`. It comes only with DETAIL_ALL. */
	MODE_USER_PART,
};

struct sample {
	struct runtime_address ip;
	uint64_t period;
	uint64_t time; /* In a recording without times, a count of the changes that came before. */
	uint32_t pid;
	uint32_t thread; /* Only if it has detail. */
	uint32_t detail; /* Where its detail starts in the batch's words; 0 if it has none. */
	uint16_t event;
	uint8_t mode;
};

enum reader_detail { DETAIL_NONE, DETAIL_CHAINS, DETAIL_ALL };

/* A zeroed batch is empty. */
struct batch {
	VECTOR(struct sample) samples;
	VECTOR(uint64_t) words;
};

struct words {
	const uint64_t *items;
	size_t count;
};

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* It ends in a cookie instead of the user's frames: see deferred_chains.h. */
static inline bool chain_is_deferred(struct words chain)
{
	return chain.count >= 2 && chain.items[chain.count - 2] == CONTEXT_USER_DEFERRED;
}

enum { BRANCH_WORDS = 3 };

/* In our byte order, but for the stack. */
struct sample_detail {
	struct words chain;
	struct words calls; /* Laid out like branches: see event_records_calls(). */
	/* The rest comes with DETAIL_ALL. */
	struct words branches; /* From, to and whether mispredicted, for each; the latest first. */
	struct words registers;
	uint64_t register_mask;
	struct bytes stack;
};

struct sample_detail batch_detail(const struct batch *batch, const struct sample *sample);
void batch_clear(struct batch *batch);

struct reader {
	/* These are complete after the first pass. */
	struct events events;
	struct header_features features;
	struct maps maps;
	bool incomplete;
	bool has_deferred_chains; /* Known only if chains were read. */
	bool has_user_parts;
	uint64_t lost;	     /* Samples that the recorder says it lost. */
	uint64_t unassigned; /* Samples of no event that the file describes. */
	struct throttling throttling;

	struct container container;
	struct records records;
	size_t next_range;
	enum reader_detail detail;
	bool is_second_pass;
	uint64_t now, lost_records, lost_summary;
	struct kh_counter_s *counters;
};

MUST_USE struct error *reader_open(const char *path, enum reader_detail detail, struct reader **out);
/* Replaces the batch's content. It is empty after the last sample. */
MUST_USE struct error *reader_next(struct reader *reader, struct batch *batch);
/* Gives the samples once more. */
void reader_rewind(struct reader *reader, enum reader_detail detail);
/* The size of the records as stored. */
uint64_t reader_size(const struct reader *reader);
void reader_free(struct reader *reader);
DEFINE_DROP(reader, reader_free)
