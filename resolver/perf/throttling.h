/*
 * throttling.h: what a recording missed while the kernel held its sampling back.
 *
 * An event that interrupts too often in one timer tick is stopped, with a THROTTLE record. It starts again, with an
 * UNTHROTTLE record, at the next tick or when its task next runs. So the task ran unseen for at most one tick, and may
 * have slept for the rest of the pause.
 */
#pragma once

#include "resolver/perf/events.h"

struct batch;

/* Zeroed, nothing was throttled. */
struct throttling {
	struct kh_stopped_s *stopped; /* Since when, by stream id. */
	VECTOR(struct event_pauses {
		double time;	     /* In nanoseconds, with at most a tick for each pause. */
		double beyond_ticks; /* The rest. */
	}) pauses;		     /* By event. */
	VECTOR(struct sampled_rate {
		size_t event;
		double rate; /* A sample's period, over the nanoseconds since the sample before it. */
	}) rates;
};

/* A THROTTLE or UNTHROTTLE record. */
MUST_USE struct error *throttling_read(struct throttling *throttling, const struct events *events,
				       struct record *record);
/* Learns from some of the samples how fast the events count. */
void throttling_watch(struct throttling *throttling, const struct batch *batch);
/* The period that the event missed, beside the `recorded` one. NaN if that may be much, and cannot be estimated. */
double throttling_missed(const struct throttling *throttling, size_t event, double recorded);
void throttling_clear(struct throttling *throttling);
