/* samples.h: a stored run's values (db/runs/runs.h) as LNT's samples, appended to a JSON stream. */
#pragma once

#include "model/suite.h"

/* One test's values by the run's metric and by sample. A test has at least one sample. The caller frees `cells`. */
struct sample_table {
	const struct measurement **cells; /* NULL where a sample lacks a metric. */
	size_t samples;
};

struct sample_table sample_table_of(const struct run *run, const struct test_result *test);

/* null for NULL. NaN and the infinities go as strings, which LNT takes for numbers and every JSON reader accepts. */
void sample_write_value(struct buffer *out, const char *key, const struct measurement *value);

/* Samples have no stored id. One is the run's id times this, plus the sample's number in the run, from 1. */
enum { SAMPLE_IDS_PER_RUN = 100000000 };

/* Each appends an object for every sample, with "id", "run_id" and "name". This one has null for unset metrics. */
void samples_write_for_run(const struct run *run, struct buffer *out);
/* This one leaves them out, and has the first order field. */
void samples_write_for_list(const struct suite *suite, const struct run *run, struct buffer *out);

struct sample {
	int64_t id;
	const struct test_result *test; /* NULL if the run has no sample with that id. */
	size_t index;			/* Among the test's. */
};

struct sample sample_find(const struct run *run, int64_t id);
/* Appends an object with "id", "test_id" and the metrics that are set. */
void sample_write(const struct run *run, struct sample sample, int64_t test_id, struct buffer *out);
