#include "db/profiles/stored_evidence.h"

#include "db/pg/db.h"
#include "db/profiles/code_reader.h"
#include "db/profiles/profiles.h"

enum { EARLIER_ORDERS = 10 };

static struct error *add_earlier(struct db *db, int64_t run, struct profiled_test *tests, size_t count)
{
	/* The runs with profiles at the series' latest orders that have any, up to this run's. Oldest first. */
	static const char sql[] = "SELECT unnest(runs), count(*) OVER ()"
				  " FROM run at, LATERAL (SELECT position, array_agg(id ORDER BY id) runs"
				  "  FROM run"
				  "  WHERE machine_id = at.machine_id AND position <= at.position AND profiles > 0"
				  "  GROUP BY position"
				  "  ORDER BY position DESC LIMIT $2) earlier"
				  " WHERE at.id = $1"
				  " ORDER BY earlier.position";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run), db_i64(EARLIER_ORDERS)), &rows));
	if (!rows_count(rows) || rows_i64(rows, 0, 1) < LEAST_EARLIER_PROFILES)
		return NULL;
	AUTO_VECTOR VECTOR(int64_t) runs = { 0 };
	for (size_t row = 0; row < rows_count(rows); row++)
		vector_push(&runs, rows_i64(rows, row, 0));
	AUTO_VECTOR struct strings names = { 0 };
	for (size_t i = 0; i < count; i++)
		vector_push(&names, tests[i].name);
	SCOPED(stored_profiles) found = NULL;
	TRY(profiles_load_of_tests(db, runs.items, runs.count, names, &found));
	vector_for_each(stored, &found->list)
		if (stored->profile)
			vector_push(&tests[stored->request].hints.earlier, TAKE(stored->profile));
	return NULL;
}

static void load_earlier(struct evidence_source *source, struct profiled_test *tests, size_t count)
{
	struct stored_evidence *evidence = CONTAINER_OF(source, struct stored_evidence, source);
	if (!evidence->error)
		evidence->error = add_earlier(evidence->db, evidence->run, tests, count);
}

static struct error *add_code(struct db *db, const struct code_request *requests, size_t count)
{
	SCOPED(transaction) snapshot = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	return code_load(db, requests, count);
}

static void load_code(struct evidence_source *source, const struct code_request *requests, size_t count)
{
	struct stored_evidence *evidence = CONTAINER_OF(source, struct stored_evidence, source);
	if (!evidence->error)
		evidence->error = add_code(evidence->db, requests, count);
}

struct stored_evidence stored_evidence_up_to(struct db *db, int64_t run)
{
	return (struct stored_evidence){ .source = { .load_earlier = load_earlier, .load_code = load_code },
					 .db = db,
					 .run = run };
}
