/* metric_matrix.h: tests by metrics by runs, as the points that compare/ works on. */
#pragma once

#include "base/cursor.h"
#include "compare/runs.h"
#include "db/analysis/measures.h"
#include "model/profile_totals.h"

struct db;

struct matrix_cell {
	bool present, failed, has_profile;
	bool not_finite;  /* It has NaN or an infinity for a metric that is judged. */
	bool lacks_main;  /* That is so for all samples of the main metric. */
	uint32_t program; /* As in struct profile_times. */
	struct total_coverage coverage[TIMED_KINDS];
};

struct matrix_test {
	int64_t id;
	struct point *points;	   /* By column, for each measure in turn. */
	struct matrix_cell *cells; /* By column. */
};

struct metric_matrix {
	struct arena arena;
	const struct measures *measures;
	size_t columns;
	VECTOR(struct matrix_test) tests;
	struct kh_matrix_s *index;
	/* What has been fetched. */
	struct rows *stored;
	VECTOR(struct cursor) packed; /* By column, with its runs pooled. */
};

/* SQL for a fingerprint of the machine's fields in a row of `run`. */
#define MACHINE_FIELDS_FINGERPRINT "hashtext(machine_fields::jsonb::text)"

/* In a list of them, the columns count up from 0. Runs that share one are pooled, and the oldest is first. */
struct matrix_run {
	int64_t id;
	size_t column;
};

/* Fetches the runs' packed results. The matrix refers to `measures`, and has no tests yet. */
MUST_USE struct error *metric_matrix_fetch(struct db *db, const struct measures *measures,
					   const struct matrix_run *runs, size_t count, struct metric_matrix **out);
/*
 * Prepares for comparing two columns, of which one may be NO_COLUMN: lists exactly the tests that either has.
 * `measures` must be the matrix's own. The metrics that neither column has, and those that are left out and not
 * watched, are dropped from it, except for the main one and `also_kept`, which may be NULL.
 */
MUST_USE struct error *metric_matrix_narrow(struct metric_matrix *matrix, struct measures *measures,
					    const size_t columns[SIDES], const char *also_kept);
/* Fills in the points, after metric_matrix_narrow(). It needs no connection, so it may run beside further queries. */
MUST_USE struct error *metric_matrix_fill(struct metric_matrix *matrix);
struct matrix_visitor {
	void (*begin)(void *context, const struct test_sample *sample); /* Or NULL. */
	void (*visit)(void *context, const struct matrix_test *test);
	void *context;
};

/*
 * In place of narrowing and filling: passes on a sample of the tests, and then each in turn. Only those are in memory.
 */
MUST_USE struct error *metric_matrix_visit(struct metric_matrix *matrix, const struct matrix_visitor *visitor);
/* NULL if the matrix lacks the test. */
const struct matrix_test *metric_matrix_find(const struct metric_matrix *matrix, int64_t test_id);
void metric_matrix_free(struct metric_matrix *matrix);
DEFINE_DROP(metric_matrix, metric_matrix_free)
