/* new_metrics.h: which metrics a run adds to its suite, and how they are then judged. */
#pragma once

#include "model/suite.h"

/* A run adds no metric to a suite that has so many, except those that perfledger knows by name. */
enum { SUITE_MAX_METRICS = 500, METRIC_MAX_NAME = 100 };

/* What perfledger knows of a metric with this name, such as user_time, or NULL. */
const struct suite_metric *known_metric(const char *name);

/* Adds the names of the run's metrics that have a value which is not a number and spells none. */
void run_find_text_metrics(const struct run *run, struct names *out);

/*
 * Appends the run's metrics that the suite lacks to the suite in memory. `described` is what the run's files say about
 * some of them. A metric that cannot be added is removed from the run, with a sentence in `warnings`. So is every new
 * metric of a patch run, which must not change what others see. ERR_INPUT if that would hide a failure.
 */
MUST_USE struct error *suite_extend(struct suite *suite, struct run *run, struct suite_metrics described,
				    struct names *warnings);

/* Sentences about the suite's metrics from `first` on, which the run has added or, unless `is_stored`, is to add. */
void suite_tell_additions(const struct suite *suite, size_t first, bool is_stored, struct names *warnings);
/* A sentence if a test has only undecided metrics, as after a typing error, so that nothing of it is judged. */
void suite_tell_unjudged_tests(const struct suite *suite, const struct run *run, struct names *warnings);
