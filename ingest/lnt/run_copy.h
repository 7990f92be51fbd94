/* run_copy.h: brings the runs of an LNT server's machines here, each once and to its own machine. */
#pragma once

#include "db/lnt/pairing.h"
#include "ingest/lnt/pull.h"
#include "model/suite.h"

struct lnt_copier {
	struct lnt_remote *remote;
	struct db *db;
	struct lnt_pull *pull;
	struct suite *suite;
	/* LNT's id for each name of a test, by the name's number. They are fetched when needed. */
	struct names test_names;
	VECTOR(int64_t) test_ids;
};

/* Moves those of the machine's runs that are here, but on another machine. */
MUST_USE struct error *lnt_move_misfiled_runs(struct lnt_copier *copier, struct lnt_namesakes *namesakes,
					      struct lnt_remote_machine *machine);
/* Copies one run of the machine, unless it is here or has been deleted here. */
MUST_USE struct error *lnt_copy_run(struct lnt_copier *copier, struct lnt_namesakes *namesakes,
				    struct lnt_remote_machine *machine, const struct lnt_run *listed);
