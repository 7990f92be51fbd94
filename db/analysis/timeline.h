/* timeline.h: one machine's history and its stored steps, in memory while an analysis revises them. */
#pragma once

#include "compare/steps.h"
#include "db/analysis/metric_matrix.h"
#include "db/pg/db.h"

#define NO_INDEX SIZE_MAX

/* One order of the machine. Places count from 0, oldest first. */
struct timeline_order {
	int64_t order_id;
	size_t first_run, run_count; /* In the timeline's runs. */
	int64_t profiled_run;	     /* The last with profiles, or 0. */
	bool changed;		     /* Since the last analysis. */
};

struct stored_step {
	int64_t id; /* 0 until saved. */
	int64_t test_id;
	size_t measure;
	/* With places for indexes. If its order has gone, `at` is the place that now follows the previous one. */
	struct step step;
	size_t fixed; /* The place at which it was undone, or NOWHERE. */
	bool withdrawn;
	bool order_deleted; /* Its order has gone. */
	bool found_again;   /* This analysis has found it. */
	bool dirty;
	enum { CULPRITS_KEEP, CULPRITS_CLEAR, CULPRITS_FIND } culprits;
};

struct timeline {
	int64_t machine_id;
	struct measures *measures;
	VECTOR(int64_t) runs;
	VECTOR(struct timeline_order) orders;
	struct kh_order_s *index_of_order;
	VECTOR(struct stored_step) steps;
};

/* *out is NULL if the machine has gone. */
MUST_USE struct error *timeline_load(struct db *db, int64_t machine_id, struct timeline **out);
/* NOWHERE if the machine has no run at that order. */
size_t timeline_find(const struct timeline *timeline, int64_t order_id);
/* By test, measure and place. */
void timeline_sort_steps(struct timeline *timeline);
/* Writes the dirty steps and gives the new ones their ids. */
MUST_USE struct error *timeline_save(struct db *db, struct timeline *timeline);
/* Names the functions behind the saved steps that need it. */
MUST_USE struct error *timeline_save_culprits(struct db *db, const struct timeline *timeline);
void timeline_free(struct timeline *timeline);
DEFINE_DROP(timeline, timeline_free)
