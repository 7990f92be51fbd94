#include "db/runs/cleanup.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/process/interrupt.h"
#include "db/locks.h"
#include "db/profiles/search_list.h"
#include "db/queue.h"
#include "db/regressions.h"

/* A run that arrives for the span waits for one batch, so their size is adjusted to take about this long. */
#define BATCH_SECONDS 0.015
enum { FIRST_BATCH = 16, LARGEST_BATCH = 256 };

struct error *cleanup_queue(struct db *db, enum cleanup_scope scope)
{
	AUTO_JSON payload = scope == CLEANUP_ROWS_AND_FILES ? json_pack("{sb}", "files", true) : NULL;
	struct job_request request = {
		.kind = CLEANUP_JOB, .payload = payload, .housekeeping = true, .coalesce = true
	};
	return job_add(db, &request, NULL, NULL);
}

enum cleanup_scope cleanup_scope_of(const json_t *payload)
{
	return json_is_true(json_object_get(payload, "files")) ? CLEANUP_ROWS_AND_FILES : CLEANUP_ROWS;
}

/* The two statements that delete a table's rows with given keys, if they are unused. */
struct shared_table {
	const char *lock, *delete;
};

#define SHARED_TABLE(table, key, is_unused)                                                                \
	BRACED(.lock = "SELECT found.ctid::text FROM (SELECT DISTINCT unnest($1)) keys(wanted), LATERAL (" \
		       " SELECT ctid FROM " table " WHERE " key " = wanted AND " is_unused                 \
		       " FOR UPDATE SKIP LOCKED) found",                                                   \
	       .delete = "DELETE FROM " table " WHERE ctid = ANY ($1::tid[]) AND " is_unused, )
#define NONE_IN(rows) "(SELECT true FROM " rows " LIMIT 1) IS NULL"

static const struct shared_table symbols =
	SHARED_TABLE("symbol", "id", NONE_IN("span_symbol WHERE symbol_id = symbol.id"));
static const struct shared_table code = SHARED_TABLE("code", "key", NONE_IN("span_symbol WHERE code_key = code.key"));
/* A step that is kept goes on naming its orders. */
#define STEP_NAMES_ORDER                                                                              \
	"order_id = run_order.id OR previous_order_id = run_order.id OR last_order_id = run_order.id" \
	" OR fixed_order_id = run_order.id"
#define ORDER_IS_UNUSED                              \
	NONE_IN("run WHERE order_id = run_order.id") \
	" AND " NONE_IN("step WHERE " STEP_IS_KEPT " AND (" STEP_NAMES_ORDER ")")
static const struct shared_table orders = SHARED_TABLE("run_order", "id", ORDER_IS_UNUSED);
/* A test's steps go with it, unless one must be kept. */
#define TEST_IS_UNUSED                               \
	NONE_IN("span_test WHERE test_id = test.id") \
	" AND " NONE_IN("step WHERE test_id = test.id AND " STEP_IS_KEPT)
static const struct shared_table tests = SHARED_TABLE("test", "id", TEST_IS_UNUSED);

static struct error *delete_unused(struct db *db, const struct shared_table *table, const struct db_array *keys)
{
	SCOPED(rows) locked = NULL;
	AUTO_DB_ARRAY rows = { .type = DB_TEXT };
	if (keys->count)
		TRY(db_query(db, table->lock, DB_ARGS(db_array(keys)), &locked));
	for (size_t i = 0; locked && i < rows_count(locked); i++)
		db_array_add(&rows, db_text(rows_text(locked, i, 0)));
	/* A new statement, which sees the uses that were committed before the rows were locked. */
	return rows.count ? db_exec(db, table->delete, DB_ARGS(db_array(&rows)), NULL) : NULL;
}

struct error *cleanup_orders(struct db *db, const struct db_array *ids)
{
	return delete_unused(db, &orders, ids);
}

/*
 * For a span that is new to its statistics, the planner does not look a list up in the index, and each batch would read
 * the whole span. It does look up a range.
 */
#define IS_IN_BATCH "span_id = $1 AND test_id = ANY ($2) AND test_id BETWEEN $3 AND $4"

static struct error *clean_symbols(struct db *db, struct db_args span_and_tests)
{
	/*
	 * Usually some other run still has all of a block's symbols. Only the other blocks need all their totals read.
	 */
	static const char sql[] =
		"WITH block AS ("
		"  SELECT block_id, array_agg(ctid) AS rows, array_agg(slot) AS slots, bit_or(1::bigint << slot - 1) AS filled"
		"  FROM span_symbol"
		"  WHERE " IS_IN_BATCH "  GROUP BY block_id),"
		" doubtful AS MATERIALIZED ("
		"  SELECT *, (SELECT coalesce(bit_or(slots), 0) FROM symbol_total WHERE block_id = block.block_id) AS used"
		"  FROM block"
		"  WHERE NOT EXISTS (SELECT FROM symbol_total WHERE block_id = block.block_id AND slots = filled OFFSET 0))"
		" DELETE FROM span_symbol"
		" WHERE ctid = ANY (ARRAY("
		"  SELECT row FROM doubtful, unnest(rows, slots) item(row, slot) WHERE (used >> slot - 1) & 1 = 0))"
		" RETURNING symbol_id, code_key";
	SCOPED(rows) gone = NULL;
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	AUTO_DB_ARRAY keys = { .type = DB_UUID };
	TRY(db_query(db, sql, span_and_tests, &gone));
	for (size_t i = 0; i < rows_count(gone); i++) {
		db_array_add(&ids, db_i64(rows_i64(gone, i, 0)));
		if (!rows_is_null(gone, i, 1))
			db_array_add(&keys, db_uuid(rows_bytes(gone, i, 1)));
	}
	TRY(delete_unused(db, &symbols, &ids));
	return delete_unused(db, &code, &keys);
}

/* Where the last batch ended. Starting there spares the index's entries of the notes that were just deleted. */
struct note_key {
	int32_t span, test;
};

static const struct note_key before_all_notes = { .span = -1 };

static struct error *find_next_note(struct db *db, struct note_key *last, struct rows **out)
{
	static const char sql[] = "SELECT span_id, test_id"
				  " FROM released_test"
				  " WHERE (span_id, test_id) > ($1, $2)"
				  " ORDER BY 1, 2 LIMIT 1";
	SCOPED(rows) next = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i32(last->span), db_i32(last->test)), &next));
	if (rows_count(next) || last->span == before_all_notes.span) {
		*out = TAKE(next);
		return NULL;
	}
	/* Others may have left earlier notes since. */
	*last = before_all_notes;
	return db_query(db, sql, DB_ARGS(db_i32(last->span), db_i32(last->test)), out);
}

/* Adds the batch's tests to *count, or nothing if there are none left. */
static struct error *clean_batch(struct db *db, int32_t size, struct note_key *last, size_t *count)
{
	static const char take[] =
		"WITH taken AS ("
		"  DELETE FROM released_test"
		"  WHERE span_id = $1 AND test_id BETWEEN $3 AND (SELECT max(test_id) FROM ("
		"   SELECT DISTINCT test_id FROM released_test WHERE span_id = $1 AND test_id >= $3 ORDER BY 1 LIMIT $2) batch)"
		"  RETURNING test_id)"
		" SELECT DISTINCT test_id FROM taken ORDER BY 1";
	static const char clean_tests[] =
		"DELETE FROM span_test"
		" WHERE " IS_IN_BATCH " AND NOT EXISTS ("
		"  SELECT FROM run, LATERAL (SELECT FROM result WHERE run_id = run.id AND test_id = span_test.test_id OFFSET 0) found"
		"  WHERE run.span_id = $1"
		"  OFFSET 0)";
	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) first = NULL;
	SCOPED(rows) taken = NULL;
	AUTO_DB_ARRAY ids = { .type = DB_I32 };
	TRY(db_begin(db, &transaction));
	TRY(lock_cleanup(db));
	/*
	 * The planner may choose a sequential scan for a row that it expects to find early, which reads the whole table
	 * if there is none. The commit need not wait for the disk: after a crash, the batch is simply done again.
	 */
	TRY(db_script(db, "SET LOCAL enable_seqscan = off; SET LOCAL synchronous_commit = off"));
	TRY(find_next_note(db, last, &first));
	if (!rows_count(first))
		return NULL;
	int64_t span = rows_i64(first, 0, 0);
	TRY(lock_span(db, span));
	int32_t first_test = (int32_t)rows_i64(first, 0, 1);
	TRY(db_query(db, take, DB_ARGS(db_i32((int32_t)span), db_i32(size), db_i32(first_test)), &taken));
	for (size_t i = 0; i < rows_count(taken); i++) {
		*last = (struct note_key){ .span = (int32_t)span, .test = (int32_t)rows_i64(taken, i, 0) };
		db_array_add(&ids, db_i32(last->test));
	}
	struct db_args span_and_tests =
		DB_ARGS(db_i32((int32_t)span), db_array(&ids), db_i32(first_test), db_i32(last->test));
	TRY(clean_symbols(db, span_and_tests));
	TRY(db_exec(db, clean_tests, span_and_tests, NULL));
	TRY(delete_unused(db, &tests, &ids));
	*count += ids.count;
	return db_commit(TAKE(transaction));
}

struct error *cleanup_rows(struct db *db)
{
	int32_t size = FIRST_BATCH;
	struct note_key last = before_all_notes;
	for (size_t count = 0, before = SIZE_MAX; count != before;) {
		before = count;
		TRY(interrupt_check());
		double start = clock_steady();
		TRY(clean_batch(db, size, &last, &count));
		size = clock_steady() - start < BATCH_SECONDS ? MIN(2 * size, LARGEST_BATCH)
							      : MAX(size / 2, FIRST_BATCH / 4);
		log_progress("removing unused names and code: %zu tests so far", count);
	}
	return search_lists_refresh(db);
}
