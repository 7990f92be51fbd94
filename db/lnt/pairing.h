/* pairing.h: which machine here each machine of an LNT server is. Names cannot tell, as several may share one. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "db/lnt/copies.h"
#include "db/runs/runs.h"

struct lnt_run {
	struct lnt_copy copy;
	int64_t order;	       /* LNT's id. */
	bool shares_order;     /* With another run of its machine. */
	bool follows_namesake; /* A namesake's run at its order is older, or is on an older machine. */
};

struct lnt_remote_machine {
	int64_t id;	/* LNT's. */
	json_t *fields; /* Without the null ones. */
	VECTOR(struct lnt_run) runs;
	/* Its machine here: 0 and NULL while it has none. */
	int64_t local_id;
	const char *local_name;
};

/* All of LNT's machines of one name. It owns them. */
struct lnt_namesakes {
	const char *source, *name;
	int64_t suite_id;
	VECTOR(struct lnt_remote_machine) machines;
	struct arena arena;
};

void lnt_namesakes_clear(struct lnt_namesakes *namesakes);
#define AUTO_LNT_NAMESAKES __attribute__((cleanup(lnt_namesakes_clear))) struct lnt_namesakes

/* Whether the fields are not this machine's, but those of a namesake that is another machine here too. */
bool lnt_fields_match_namesake(const struct lnt_namesakes *namesakes, const struct lnt_remote_machine *machine,
			       const json_t *fields);

/* Drops the pairings of machines that LNT no longer lists, so that their machines here can be paired again. */
MUST_USE struct error *lnt_pairing_keep_only(struct db *db, const char *source, const int64_t *listed, size_t count);
/*
 * Sets the local machine of each that has been paired, and pairs others with a machine here that holds their runs or
 * has their name. No two get the same one, unless they were merged here.
 */
MUST_USE struct error *lnt_pairing_find(struct db *db, struct lnt_namesakes *namesakes);
/* Gives one of them a new machine here, unless it has one. */
MUST_USE struct error *lnt_pairing_create(struct db *db, struct lnt_namesakes *namesakes,
					  struct lnt_remote_machine *machine);

/* Appends the runs that were submitted here to a namesake's machine, and whose fields show them to be this one's. */
MUST_USE struct error *lnt_pairing_misfiled_runs(struct db *db, const struct lnt_namesakes *namesakes,
						 const struct lnt_remote_machine *machine, struct run_ids *out);
