/* run_list.h: stored runs without their results. */
#pragma once

#include "base/json.h"
#include "db/runs/order.h"
#include "model/run.h"

/* The fields are named as the keys of its JSON. */
struct run_summary {
	int64_t id, machine_id, order_id;
	const char *suite, *machine, *branch, *order;
	struct short_order short_order;
	struct patch patch;
	VECTOR(int64_t) runs; /* If the query is pooled, the ids of all runs at the order. */
	double start_time, end_time;
	int64_t tests, profiles, failed_profiles; /* Counts. */
	json_t *fields, *machine_fields; /* NULL unless the query asks for them. The machine's are as of this run. */
};

/* Owns all that it points to. */
struct run_list {
	VECTOR(struct run_summary) runs; /* Machine by machine, oldest order first. */
	struct rows *rows;
};

/* Zero or NULL means any, but patch runs are listed only by an id or by their branch, PATCH_BRANCH. */
struct run_list_query {
	int64_t id, machine_id;
	const char *suite, *machine, *branch;
	const char *order; /* A name, or the first digits of a hash: see order_find_runs(). */
	int64_t last;	   /* Only so many of each series' latest runs. */
	bool pooled;	   /* With `id`: its times and counts are those of all runs at its order. */
	bool with_fields;
};

/* ERR_NOT_FOUND if the query has an id and nothing matches, so that such a list holds exactly one run. */
MUST_USE struct error *run_list_load(struct db *db, const struct run_list_query *query, struct run_list **out);
void run_list_free(struct run_list *list);
DEFINE_DROP(run_list, run_list_free)

/* Each returns a new reference: openapi.json's Run or, with the fields, its RunSummary; and an array of them. */
json_t *run_summary_json(const struct run_summary *run);
json_t *run_list_json(const struct run_list *list);
