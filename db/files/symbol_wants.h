/*
 * symbol_wants.h: a want is a build id for which a stored run lacks a binary, names or source lines. It is due if the
 * index has a file for it that the run has not tried, and that offers more than the run's own files do.
 */
#pragma once

#include "db/files/symbol_index.h"

struct symbol_want {
	struct build_id_text build_id;
	bool binary_too; /* Otherwise only names or lines are lacking. */
};

struct symbol_wants VECTOR_OF(struct symbol_want);
struct id_list VECTOR_OF(int64_t);

/* What resolving a run, or some of its tests, has shown. */
struct wants_update {
	struct symbol_wants wants;
	struct hashes tried;	     /* A lost file does not count, so that it is tried once it has been sent again. */
	struct strings resolved_ids; /* Those whose tests were all resolved again. Other wants are unchanged. */
};

/* For a run that has a manifest. */
MUST_USE struct error *symbol_wants_update(struct db *db, int64_t run, const struct wants_update *update);
/* Appends the runs with a due want: any for one of the ids, and `run` (or 0) for whichever id. */
MUST_USE struct error *symbol_wants_due(struct db *db, struct strings build_ids, int64_t run, struct id_list *runs);
/*
 * Adds the build ids whose wants these files may satisfy: the files' own ids, and those wanted by the runs that have
 * the files.
 */
MUST_USE struct error *symbol_wants_waiting_for(struct db *db, struct hashes hashes, struct names *ids);

/* What there is to repair in one run. A zeroed one is empty. */
struct repair_plan {
	struct names due_ids;
	struct hashes files;   /* The untried files for those ids. */
	struct names tests;    /* Those with samples or callers in a binary with a due id. */
	struct names used_ids; /* All of those tests' build ids, as they were recorded. */
};

MUST_USE struct error *repair_plan_load(struct db *db, int64_t run, struct repair_plan *out);
void repair_plan_clear(struct repair_plan *plan);

/*
 * Appends some wants that debuginfod is due to be asked about, and postpones the next request by the run's age, but at
 * least ten minutes. Once the run is a month old, no further request is made.
 */
MUST_USE struct error *symbol_wants_claim(struct db *db, struct symbol_wants *out);
