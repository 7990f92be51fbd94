/* sample_tail.h: the fields of a sample that vary in size. */
#pragma once

#include "resolver/perf/reader.h"

/* Completes the batch's last sample. One that holds counters becomes a sample for each counter that has risen. */
MUST_USE struct error *sample_read_tail(struct reader *reader, const struct event *event, struct cursor body,
					struct batch *batch);
/* Adds a RECORD_CALLCHAIN_DEFERRED to the batch, as an entry of MODE_USER_PART. */
MUST_USE struct error *user_part_read(const struct events *events, struct record *record, struct batch *batch);
void counters_free(struct kh_counter_s *counters);
