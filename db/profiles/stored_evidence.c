#include "db/profiles/stored_evidence.h"

#include "db/pg/db.h"
#include "db/profiles/profiles.h"

enum { EARLIER_RUNS = 10 };

/* The machine's latest runs with profiles, at the orders before this run's. Oldest first. */
static struct error *find_earlier_runs(struct db *db, int64_t run, int64_t runs[EARLIER_RUNS], size_t *count)
{
	static const char sql[] = "SELECT earlier.id"
				  " FROM run at, LATERAL (SELECT id, position"
				  "  FROM run"
				  "  WHERE machine_id = at.machine_id AND position < at.position"
				  "   AND EXISTS (SELECT FROM profile WHERE run_id = run.id OFFSET 0)"
				  "  ORDER BY position DESC, id DESC LIMIT $2) earlier"
				  " WHERE at.id = $1"
				  " ORDER BY earlier.position, earlier.id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run), db_i64(EARLIER_RUNS)), &rows));
	for (*count = 0; *count < rows_count(rows); ++*count)
		runs[*count] = rows_i64(rows, *count, 0);
	return NULL;
}

static struct error *load_earlier(struct db *db, int64_t run, struct profiled_test *tests, size_t count)
{
	int64_t runs[EARLIER_RUNS];
	size_t run_count;
	TRY(find_earlier_runs(db, run, runs, &run_count));
	if (run_count < LEAST_EARLIER_PROFILES)
		return NULL;
	AUTO_VECTOR struct strings names = { 0 };
	for (size_t i = 0; i < count; i++)
		vector_push(&names, tests[i].name);
	SCOPED(stored_profiles) found = NULL;
	TRY(profiles_load_of_tests(db, runs, run_count, names, &found));
	vector_for_each(stored, &found->list)
		if (stored->profile)
			vector_push(&tests[stored->request].hints.earlier, TAKE(stored->profile));
	return NULL;
}

static void load(struct evidence_source *source, struct profiled_test *tests, size_t count)
{
	struct stored_evidence *evidence = (struct stored_evidence *)source;
	if (!evidence->error)
		evidence->error = load_earlier(evidence->db, evidence->run, tests, count);
}

struct stored_evidence stored_evidence_before(struct db *db, int64_t run)
{
	return (struct stored_evidence){ .source.load = load, .db = db, .run = run };
}
