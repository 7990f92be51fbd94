/* sample_tail.h: the fields of a sample that vary in size, for reader.c alone. */
#pragma once

#include "resolver/perf/reader.h"

/* Completes the batch's last sample. One that holds counters becomes a sample for each counter that has risen. */
MUST_USE struct error *sample_read_tail(struct reader *reader, const struct event *event, struct cursor body,
					struct batch *batch);
void counters_free(struct kh_counter_s *counters);
