/* timeline.h: one machine's orders and its stored steps, in memory while an analysis updates them. */
#pragma once

#include "compare/steps.h"
#include "db/analysis/metric_matrix.h"
#include "db/pg/db.h"

#define NO_INDEX SIZE_MAX

/* An order at which the machine has runs. The timeline lists them oldest first. */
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
	/*
	 * Its indexes are into the timeline's orders. If its order was deleted, `at` is the one that now follows
	 * `previous`.
	 */
	struct step step;
	size_t fixed; /* The index of the order at which it was undone, or NO_INDEX. */
	bool withdrawn;
	bool order_deleted; /* The machine no longer has a run at its order. */
	bool found_again;   /* This analysis has found it. */
	bool dirty;	    /* It differs from its row. */
	enum { CULPRITS_KEEP, CULPRITS_CLEAR, CULPRITS_FIND } culprits; /* What timeline_save_culprits() is to do. */
};

struct timeline {
	int64_t machine_id;
	struct measures *measures;
	VECTOR(int64_t) runs;
	VECTOR(struct timeline_order) orders;
	struct kh_order_s *index_of_order;
	VECTOR(struct stored_step) steps;
};

/* *out is NULL if the machine has been deleted. */
MUST_USE struct error *timeline_load(struct db *db, int64_t machine_id, struct timeline **out);
/* The order's index, or NO_INDEX if the machine has no run there. */
size_t timeline_find(const struct timeline *timeline, int64_t order_id);
/* By test, measure and order. */
void timeline_sort_steps(struct timeline *timeline);
/* Writes the dirty steps and gives the new ones their ids. */
MUST_USE struct error *timeline_save(struct db *db, struct timeline *timeline);
/* After timeline_save(): finds and stores the functions that caused the steps. */
MUST_USE struct error *timeline_save_culprits(struct db *db, const struct timeline *timeline);
void timeline_free(struct timeline *timeline);
DEFINE_DROP(timeline, timeline_free)
