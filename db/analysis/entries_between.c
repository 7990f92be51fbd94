#include "db/analysis/entries_between.h"

#include "base/text.h"
#include "db/pg/db.h"

/* The positions of the runs $1 and $2, if they are of one machine. */
#define SPAN                                                                                               \
	"span AS MATERIALIZED ("                                                                           \
	"  SELECT a.machine_id, least(a.position, b.position) low, greatest(a.position, b.position) high," \
	"   a.position > b.position backwards"                                                             \
	"  FROM run a, run b"                                                                              \
	"  WHERE a.id = $1 AND b.id = $2 AND a.machine_id = b.machine_id)"
#define POSITION_OF(order) \
	"(SELECT position FROM run WHERE order_id = " order " AND machine_id = span.machine_id LIMIT 1)"
#define START_POSITION POSITION_OF("previous_order_id")
#define END_POSITION POSITION_OF("coalesce(last_order_id, step.order_id)")

enum column {
	ID,
	KIND,
	TEST,
	METRIC,
	LEVEL_BEFORE,
	LEVEL_AFTER,
	START,
	END,
	IS_GRADUAL,
	IS_PROVISIONAL,
	LOW,
	HIGH,
	BACKWARDS
};

static struct confirmed_entry read_entry(const struct rows *rows, size_t row, const struct measures *measures)
{
	bool backwards = rows_bool(rows, row, BACKWARDS);
	double low = rows_double(rows, row, LOW), high = rows_double(rows, row, HIGH),
	       end = rows_double(rows, row, END);
	double start = rows_is_null(rows, row, START) ? end - 1 : rows_double(rows, row, START);
	struct confirmed_entry entry = {
		.id = rows_i64(rows, row, ID),
		.kind = step_kind_named(rows_text(rows, row, KIND)),
		.before = rows_double(rows, row, backwards ? LEVEL_AFTER : LEVEL_BEFORE),
		.after = rows_double(rows, row, backwards ? LEVEL_BEFORE : LEVEL_AFTER),
		.share = 1,
		.is_provisional = rows_bool(rows, row, IS_PROVISIONAL),
		.fills_span = low >= start && high <= end,
	};
	if (rows_bool(rows, row, IS_GRADUAL))
		entry.share = end > start ? (MIN(high, end) - MAX(low, start)) / (end - start) : 0;
	while (entry.row < measures->list.count &&
	       !text_equal(measures->list.items[entry.row].name, rows_text(rows, row, METRIC)))
		entry.row++;
	return entry;
}

struct error *entries_between_load(struct db *db, int64_t before, int64_t after, const struct measures *measures,
				   struct entries_between *out)
{
	/* Neither half reads the machine's other steps, whose number grows with its history. */
	static const char sql[] =
		"WITH " SPAN " SELECT id, kind, test_id, metric, before, after, " START_POSITION ", " END_POSITION
		" reached,"
		"  last_order_id IS NOT NULL, status = 'provisional', low, high, backwards"
		" FROM span, LATERAL ("
		"  SELECT * FROM step"
		"  WHERE kind IN ('step', 'suite') AND last_order_id IS NULL AND order_id = ANY(ARRAY("
		"   SELECT order_id FROM run WHERE machine_id = span.machine_id AND position > low AND position <= high))"
		"  UNION ALL"
		"  SELECT * FROM step"
		"  WHERE kind IN ('drift', 'suite') AND high - low > 1 AND last_order_id = ANY(ARRAY("
		"   SELECT order_id FROM run WHERE machine_id = span.machine_id AND position > low))) step"
		" WHERE step.machine_id = span.machine_id AND fixed_order_id IS DISTINCT FROM step.order_id"
		" ORDER BY test_id NULLS FIRST, reached, id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(before), db_i64(after)), &rows));
	struct test_entries *test = NULL;
	for (size_t row = 0; row < rows_count(rows); row++) {
		struct confirmed_entry entry = read_entry(rows, row, measures);
		if (entry.share <= 0.5 || entry.row == measures->list.count)
			continue;
		if (!test || test->test_id != rows_i64(rows, row, TEST)) {
			test = vector_add(&out->tests);
			*test = (struct test_entries){ .test_id = rows_i64(rows, row, TEST), .first = out->list.count };
		}
		vector_push(&out->list, entry);
		test->count++;
	}
	return NULL;
}

static int compare_with_test(const void *id, const void *test)
{
	return COMPARE(*(const int64_t *)id, ((const struct test_entries *)test)->test_id);
}

struct confirmed_entries entries_between_of(const struct entries_between *entries, int64_t test_id)
{
	const struct test_entries *test = NULL;
	if (entries->tests.count)
		test = bsearch(&test_id, entries->tests.items, entries->tests.count, sizeof *test, compare_with_test);
	return test ? (struct confirmed_entries){ .items = entries->list.items + test->first, .count = test->count }
		    : (struct confirmed_entries){ 0 };
}

void entries_between_clear(struct entries_between *entries)
{
	vector_clear(&entries->list);
	vector_clear(&entries->tests);
}

struct error *entries_between_are_due(struct db *db, int64_t before, int64_t after, bool *out)
{
	static const char sql[] =
		"WITH " SPAN " SELECT true FROM span"
		" WHERE EXISTS (SELECT FROM analysis_due WHERE machine_id = span.machine_id)"
		"  AND EXISTS (SELECT FROM run WHERE machine_id = span.machine_id AND position > low AND position <> high)";
	int64_t are_due;
	TRY(db_query_i64(db, sql, DB_ARGS(db_i64(before), db_i64(after)), &are_due));
	*out = are_due;
	return NULL;
}
