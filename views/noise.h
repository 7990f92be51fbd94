/* noise.h: a machine's tests, ranked by the smallest change that a comparison could see on an ordinary night. */
#pragma once

#include "base/json.h"
#include "db/analysis/metric_matrix.h"

struct noise_query {
	const char *branch;  /* NULL for the main line. */
	const char *machine; /* A name or an id. */
	const char *suite;   /* May be NULL if only one has the machine. */
	const char *metric;  /* NULL for the suite's first that has values, or else the profiles' totals. */
	int64_t limit;	     /* 0 for all tests. */
};

/* The numbers are relative, and NaN while there are too few runs to tell. */
struct noisy_test {
	int64_t id;
	const char *name;
	double noise;	   /* The smallest change that could be seen. */
	double spike_rate; /* The share of its runs that were far from its level. */
	bool muted;
};

/* Owns all that it points to. */
struct noise_report {
	struct arena arena;
	struct measures *measures;
	const char *machine;
	const struct compared_metric *metric;
	struct strings metrics; /* All that the recent runs have. */
	size_t runs;		/* From which the noise is measured. */
	/* Of all tests, whatever the limit. */
	struct noise_summary {
		size_t tests, muted;
		size_t inconclusive; /* Their noise is unknown or over `conclusive_noise`. */
		double conclusive_noise;
		double median_noise, spike_rate;
	} summary;
	VECTOR(struct noisy_test) tests; /* The noisiest first, and those whose noise is unknown last. */
};

/* ERR_NOT_FOUND for an unknown machine or metric, and ERR_CONFLICT if several machines have the name. */
MUST_USE struct error *noise_report_load(struct db *db, const struct noise_query *query, struct noise_report **out);
void noise_report_free(struct noise_report *report);
DEFINE_DROP(noise_report, noise_report_free)

/* A new object: openapi.json's Noise. */
json_t *noise_report_json(const struct noise_report *report);
