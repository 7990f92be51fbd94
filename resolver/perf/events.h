/* events.h: the events of a recording: their names, their ids, and where their records keep each field. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "resolver/perf/records.h"

enum { NO_FIELD = -1, NO_EVENT = -1, MOST_EVENTS = 8192 };

/* Bit numbers of perf_event_attr's flags. */
enum event_flag {
	FLAG_INHERIT = 1,
	FLAG_EXCLUDE_USER = 4,
	FLAG_EXCLUDE_KERNEL = 5,
	FLAG_EXCLUDE_HV = 6,
	FLAG_PRECISE_LOW = 15,
	FLAG_PRECISE_HIGH = 16,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_EXCLUDE_USER_CHAIN = 22,
};

/* Bits of branch_sample_type. */
enum { BRANCH_CALL_STACK = 1 << 11, BRANCH_HAS_INDEX = 1 << 17, BRANCH_HAS_COUNTERS = 1 << 19 };

struct event {
	const char *name; /* Set and distinct after events_finish_names(). */
	uint32_t type;
	uint64_t config, period, flags, sample_type, read_format, branch_sample_type, user_registers;
	uint16_t deepest_chain; /* 0 leaves it to the kernel. */
	/* Offsets in a sample's body, or NO_FIELD. The fields of varying size start at fixed_size. */
	int ip_at, pid_at, time_at, id_at, period_at, fixed_size;
	/* Distances from the end of any other record of the kernel's, or NO_FIELD. */
	int thread_before_end, time_before_end, id_before_end;
};

/* A name may come before its event does, so they are matched at the end. */
struct event_label {
	enum { LABEL_BY_ID, LABEL_BY_INDEX, LABEL_BY_CONFIG } by;
	uint64_t key;
	uint32_t type; /* With LABEL_BY_CONFIG. */
	const char *name;
};

/* A zeroed table is empty. */
struct events {
	VECTOR(struct event) list;
	VECTOR(struct event_label) labels;
	struct kh_event_id_s *ids;
	bool any_timed; /* Records other than samples have a time. */
};

static inline bool event_has(const struct event *event, enum event_flag flag)
{
	return event->flags >> flag & 1;
}

/* Its branch stacks hold the calls that have not returned, as with `--call-graph lbr`, and not the latest jumps. */
static inline bool event_records_calls(const struct event *event)
{
	return event->sample_type & PERF_SAMPLE_BRANCH_STACK && event->branch_sample_type & BRANCH_CALL_STACK;
}

/* From a perf_event_attr of any age, and the u64 ids that belong to it. */
MUST_USE struct error *events_add(struct events *events, struct cursor attr, struct cursor ids);
void events_add_id(struct events *events, uint64_t id, size_t index);
/* Says that so many events, from the leader's index on, form a group. */
void events_add_group(struct events *events, size_t leader, size_t count);
/* An index, or NO_EVENT. */
int events_find(const struct events *events, uint64_t id);
/* The time at the end of a record of the kernel's other than a sample; 0 if it has none. */
uint64_t events_time_of(const struct events *events, const struct record *record);
/* Likewise its thread. */
uint32_t events_thread_of(const struct events *events, const struct record *record);
void events_clear(struct events *events);

void events_finish_names(struct events *events, struct arena *arena);
/* Whether it exists only to carry mapping records. */
bool event_is_dummy(const struct event *event);
