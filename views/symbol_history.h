/* symbol_history.h: the cost of a test's functions across orders. See model/functions/function_tracks.h. */
#pragma once

#include "base/arena_list.h"
#include "views/history.h"

/* In periods. The listed symbols, `other` and `unresolved` add up to `total`. */
struct cost_point {
	struct history_run run;
	uint64_t total, other, unresolved;
	double at_most; /* The most that a function can have cost without being stored. */
	bool incomplete;
};

/* What a function is called from one point on. */
struct function_spelling {
	size_t point;
	const char *binary, *qualified_name;
};

struct function_costs {
	const char *binary, *name;  /* As in the latest run that has the function. */
	const char *source_file;    /* Only if that tells it from another function of these profiles. */
	const char *qualified_name; /* In that run. See model/functions/name_query.h. */
	bool is_loose;		    /* It has the query's name only if numbers and hashes are left out. */
	ARENA_LIST(struct function_spelling) spellings; /* Only for a query with a name. */
	uint64_t *costs; /* A period for each point, or 0 where it was at most the point's `at_most`. */
};

struct symbol_history {
	struct history_name name;
	const char *event;
	struct strings events;		       /* Those of the latest profile that has it. */
	VECTOR(struct cost_point) points;      /* Oldest first. */
	VECTOR(struct function_costs) symbols; /* The hottest few, or all that have the query's name. Hottest first. */
};

/* One history for each machine with profiles of the test, so possibly none. Owns all that it points to. */
struct symbol_histories {
	struct arena arena;
	VECTOR(struct symbol_history) list;
};

/* ERR_NOT_FOUND for an unknown test, machine, event or symbol. */
MUST_USE struct error *symbol_histories_load(struct db *db, const struct history_query *query,
					     struct symbol_histories **out);
void symbol_histories_free(struct symbol_histories *histories);
DEFINE_DROP(symbol_histories, symbol_histories_free)

/* A new array of openapi.json's SymbolHistory. */
json_t *symbol_histories_json(const struct symbol_histories *histories);
