/* timeline.h: one machine's orders and its stored steps, in memory while an analysis updates them. */
#pragma once

#include "compare/history/steps.h"
#include "db/analysis/metric_matrix.h"
#include "db/pg/db.h"

#define NO_INDEX SIZE_MAX

/* An order at which the machine has runs. The timeline lists them oldest first. */
struct timeline_order {
	int64_t order_id, position;
	size_t first_run, run_count; /* In the timeline's runs. */
	int64_t profiled_run;	     /* The last with profiles, or 0. */
	uint32_t machine_fields;     /* A fingerprint of them. */
	bool changed;		     /* Since the last analysis. */
};

/* The places that an entry has in its machine's history. */
enum step_place { PLACE_PREVIOUS, PLACE_AT, PLACE_LAST, PLACE_FIXED, PLACES };

struct stored_step {
	int64_t id;	  /* 0 until saved. */
	int64_t test_id;  /* 0 for the whole suite. */
	size_t measure;	  /* For a failure, the count of measures. */
	size_t family;	  /* The first of the measures that share their entries with it. */
	struct step step; /* Its indexes are into the timeline's orders. A deleted order's is that of the next. */
	size_t fixed;	  /* The index of the order at which it was undone, or NO_INDEX. */
	int64_t deleted_orders[PLACES]; /* The ids of those at which the machine no longer has a run, or 0. */
	bool is_triaged;
	bool is_withdrawn; /* It is to be deleted. One that is confirmed or triaged never is. */
	bool found_again;  /* This analysis has found it. */
	bool is_lost;	   /* A window has looked for it in vain. */
	bool is_reversed;  /* Its previous order has been moved behind its own. */
	bool is_matched;   /* The current window has. */
	size_t undone;	   /* Where the current window has the series back at its old level, or NO_INDEX. */
	bool dirty;	   /* It differs from its row. */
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

/* `due` has the machine's rows of analysis_due: order_id and next_order_id. *out is NULL if it has been deleted. */
MUST_USE struct error *timeline_load(struct db *db, int64_t machine_id, const struct rows *due, struct timeline **out);
/* The profiles' totals stand for the main metric, if that is a speed. */
size_t timeline_family(const struct timeline *timeline, size_t measure);
/* By test, family and order. */
void timeline_sort_steps(struct timeline *timeline);
/* Among the first `sorted` steps, the index of the first that does not come before this test and family. */
size_t timeline_first_step(const struct timeline *timeline, size_t sorted, int64_t test_id, size_t family);
/* Writes the dirty steps, gives the new ones their ids, and deletes the withdrawn ones. */
MUST_USE struct error *timeline_save(struct db *db, struct timeline *timeline);
/* After timeline_save(): finds and stores the functions that caused the steps. */
MUST_USE struct error *timeline_save_culprits(struct db *db, const struct timeline *timeline);
void timeline_free(struct timeline *timeline);
DEFINE_DROP(timeline, timeline_free)
