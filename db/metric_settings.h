/* metric_settings.h: how a suite's metric is judged, as `suite set` chooses. */
#pragma once

#include "model/suite.h"

struct db;

/* What is not given stays as it is. */
struct metric_settings {
	const char *suite, *metric;
	const double *threshold; /* A relative change, or 0 for the default. */
	const bool *use_median, *gates;
	const bool *bigger_is_better; /* It also has an undecided metric watched. */
	const enum metric_watch *watch;
};

/*
 * Any change but that of the gate queues the analysis of each machine's recent orders. ERR_NOT_FOUND for an unknown
 * suite, and for a metric that is not one of its Real ones.
 */
MUST_USE struct error *metric_settings_save(struct db *db, const struct metric_settings *settings);
