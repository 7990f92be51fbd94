#include "db/analysis/metric_matrix.h"

#include <assert.h>

#include "base/hash.h"
#include "base/process/parallel.h"
#include "base/text.h"
#include "db/analysis/comparable_totals.h"
#include "db/analysis/packed_results.h"
#include "db/pg/query_log.h"
#include "db/renames/joined_tests.h"

KHASH_INIT(matrix, uint64_t, size_t, 1, hash_u64, kh_int64_hash_equal)

static void add_test(struct metric_matrix *matrix, int64_t id)
{
	int added;
	khiter_t at = kh_put(matrix, matrix->index, (uint64_t)id, &added);
	if (added) {
		kh_value(matrix->index, at) = matrix->tests.count;
		vector_push(&matrix->tests, { .id = id });
	}
}

/* The slot of the one fallback that counts for the test, or UINT64_MAX. */
static uint64_t fallback_of(const struct measures *measures, const struct packed_result *entry)
{
	uint64_t first = UINT64_MAX;
	vector_for_each(value, &entry->values) {
		size_t measure = measure_of_slot(measures, value->slot);
		if (measure != SIZE_MAX && measures->is_fallback[value->slot])
			first = MIN(first, value->slot);
		else if (measure == 0 && value->slot >= SLOT_OF_METRIC(0))
			return UINT64_MAX;
	}
	return first;
}

/* SIZE_MAX if the slot's values do not count for a test with that fallback. */
static size_t counted_measure(const struct measures *measures, uint64_t slot, uint64_t fallback)
{
	size_t measure = measure_of_slot(measures, slot);
	return measure == SIZE_MAX || (measures->is_fallback[slot] && slot != fallback) ? SIZE_MAX : measure;
}

struct error *metric_matrix_narrow(struct metric_matrix *matrix, struct measures *measures, const size_t columns[SIDES],
				   const char *also_kept)
{
	assert(measures == matrix->measures);
	AUTO_FREE bool *used = xcalloc(measures->slot_count, sizeof *used);
	AUTO_PACKED_RESULT entry = { 0 };
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (columns[side] == NO_COLUMN)
			continue;
		for (struct cursor entries = matrix->packed.items[columns[side]]; cursor_left(&entries);) {
			TRY(packed_results_next(&entries, &entry));
			add_test(matrix, entry.test_id);
			uint64_t fallback = fallback_of(measures, &entry);
			vector_for_each(value, &entry.values)
				if (counted_measure(measures, value->slot, fallback) != SIZE_MAX)
					used[value->slot] = true;
		}
	}
	for (size_t position = 0; position < measures->suite->metrics.count; position++) {
		const struct suite_metric *metric = &measures->suite->metrics.items[position];
		size_t slot = SLOT_OF_METRIC(position), measure = measures->of_slot[slot];
		if (measure == 0 || text_equal(metric->name, also_kept))
			used[slot] = true;
		else if (measure != SIZE_MAX && measures->list.items[measure].left_out && !metric_is_watched(metric))
			used[slot] = false;
	}
	measures_keep_used(measures, used);
	return NULL;
}

struct samples VECTOR_OF(double);

static void allocate_test(struct metric_matrix *matrix, struct matrix_test *test)
{
	test->points =
		arena_alloc(&matrix->arena, matrix->measures->list.count * matrix->columns, sizeof *test->points);
	test->cells = arena_alloc(&matrix->arena, matrix->columns, sizeof *test->cells);
}

static void add_entry(const struct metric_matrix *matrix, const struct matrix_test *test, size_t column,
		      const struct packed_result *entry, struct samples *samples)
{
	struct matrix_cell *cell = &test->cells[column];
	cell->present = true;
	cell->failed = entry->failed;
	cell->has_profile = entry->has_profile;
	cell->program = entry->program;
	memcpy(cell->coverage, entry->coverage, sizeof cell->coverage);
	vector_reserve(samples, entry->values.count);
	uint64_t fallback = fallback_of(matrix->measures, entry);
	for (size_t at = 0, slots = 0; at < entry->values.count; slots++) {
		uint64_t slot = entry->values.items[at].slot;
		size_t count = 0, measure = counted_measure(matrix->measures, slot, fallback);
		while (at < entry->values.count && entry->values.items[at].slot == slot)
			samples->items[count++] = entry->values.items[at++].number;
		if (measure == SIZE_MAX)
			continue;
		struct metric_traits traits = matrix->measures->list.items[measure].traits;
		struct point point = point_of_samples(samples->items, count, traits);
		point.binary = entry->binary;
		point.failed = entry->failed;
		if (entry->repeats.count)
			point.repeats = MIN(entry->repeats.items[slots], (uint64_t)MOST_REPEATS);
		if (point.samples)
			test->points[measure * matrix->columns + column] = point;
		bool not_finite = point.samples < count && !matrix->measures->list.items[measure].left_out;
		cell->not_finite |= not_finite;
		cell->lacks_main |= not_finite && measure == 0 && !point.samples;
	}
}

/* A large matrix does not fit in the cache. Runs mostly list their tests in the same order, so the next are known. */
static void prefetch_after(const struct metric_matrix *matrix, const struct matrix_test *test, size_t column)
{
	enum { DISTANCE = 4 };
	const struct matrix_test *ahead = test + MIN(DISTANCE, matrix->tests.items + matrix->tests.count - 1 - test);
	__builtin_prefetch(&ahead->cells[column], 1);
	for (size_t measure = 0; measure < matrix->measures->list.count; measure++)
		__builtin_prefetch(&ahead->points[measure * matrix->columns + column], 1);
}

/* Only for the tests from `first` up to `end`. */
static struct error *add_column(const struct metric_matrix *matrix, size_t column, const struct matrix_test *first,
				const struct matrix_test *end)
{
	AUTO_VECTOR struct samples samples = { 0 };
	AUTO_PACKED_RESULT entry = { 0 };
	for (struct cursor entries = matrix->packed.items[column]; cursor_left(&entries);) {
		TRY(packed_results_next(&entries, &entry));
		const struct matrix_test *test = metric_matrix_find(matrix, entry.test_id);
		if (!test || test < first || test >= end)
			continue;
		prefetch_after(matrix, test, column);
		add_entry(matrix, test, column, &entry, &samples);
	}
	return NULL;
}

/* Threads divide the tests, since a test's columns share cache lines. Each reads past all entries, so few are of use.
 */
struct filling {
	struct metric_matrix *matrix;
	size_t parts;
};

enum { MOST_PARTS = 4, LEAST_TESTS_IN_A_PART = 100 };

static struct error *fill_part(void *context, size_t part)
{
	const struct filling *filling = context;
	struct metric_matrix *matrix = filling->matrix;
	struct matrix_test *first = matrix->tests.items + matrix->tests.count * part / filling->parts,
			   *end = matrix->tests.items + matrix->tests.count * (part + 1) / filling->parts;
	for (size_t column = 0; column < matrix->columns; column++)
		TRY(add_column(matrix, column, first, end));
	return NULL;
}

struct error *metric_matrix_fill(struct metric_matrix *matrix)
{
	vector_for_each(test, &matrix->tests)
		allocate_test(matrix, test);
	size_t parts = MIN(MIN(parallel_width(), MOST_PARTS), howmany(matrix->tests.count, LEAST_TESTS_IN_A_PART));
	TRY(parallel_try(parts, fill_part, &(struct filling){ .matrix = matrix, .parts = parts }));
	vector_for_each(test, &matrix->tests)
		totals_make_comparable(matrix, test);
	return NULL;
}

/* The test's entries are those from `location` on that have its id. */
static struct error *read_test(const struct metric_matrix *matrix, const struct entry_location *location,
			       const struct entry_location *end, struct matrix_test *test)
{
	AUTO_VECTOR struct samples samples = { 0 };
	AUTO_PACKED_RESULT entry = { 0 };
	test->id = location->test_id;
	memset(test->points, 0, matrix->measures->list.count * matrix->columns * sizeof *test->points);
	memset(test->cells, 0, matrix->columns * sizeof *test->cells);
	for (; location < end && location->test_id == test->id; location++) {
		struct cursor entries = matrix->packed.items[location->run];
		entries.pos = location->offset;
		TRY(packed_results_next(&entries, &entry));
		add_entry(matrix, test, location->run, &entry, &samples);
	}
	totals_make_comparable(matrix, test);
	return NULL;
}

struct error *metric_matrix_visit(struct metric_matrix *matrix, const struct matrix_visitor *visitor)
{
	AUTO_VECTOR struct entry_locations locations = { 0 };
	AUTO_VECTOR VECTOR(const struct entry_location *) starts = { 0 };
	TRY(packed_results_locate(matrix->packed.items, matrix->columns, &locations));
	const struct entry_location *end = locations.items + locations.count;
	vector_for_each(location, &locations)
		if (location == locations.items || location->test_id != location[-1].test_id)
			vector_push(&starts, location);

	struct test_sample sample = test_sample_of(visitor->begin ? starts.count : 0, matrix->columns);
	const struct point *sampled[SAMPLE_TESTS];
	struct matrix_test test;
	for (size_t i = 0; i < sample.count; i++) {
		allocate_test(matrix, &test);
		TRY(read_test(matrix, starts.items[test_sample_pick(&sample, i)], end, &test));
		sampled[i] = test.points;
	}
	sample.tests = sampled;
	if (visitor->begin)
		visitor->begin(visitor->context, &sample);

	allocate_test(matrix, &test);
	vector_for_each(start, &starts) {
		TRY(read_test(matrix, *start, end, &test));
		visitor->visit(visitor->context, &test);
	}
	return NULL;
}

static struct cursor keep_packed(struct metric_matrix *matrix, const struct buffer *packed)
{
	struct cursor entries = { 0 };
	packed_results_open(
		(struct bytes){ .data = arena_copy(&matrix->arena, packed->data, packed->size), .size = packed->size },
		&entries);
	return entries;
}

/* The runs are the rows [from, to) of what has been fetched. */
static struct error *add_packed_column(struct db *db, struct metric_matrix *matrix, const struct matrix_run *runs,
				       size_t from, size_t to, const struct joined_tests *joined)
{
	AUTO_VECTOR VECTOR(struct cursor) parts = { 0 };
	AUTO_BUFFER packed = { 0 };
	for (size_t i = from; i < to; i++) {
		struct cursor *entries = vector_add(&parts);
		if (packed_results_open(rows_bytes(matrix->stored, i, 0), entries)) {
			TRY(joined_tests_apply_to_packed(joined, &matrix->arena, entries));
			continue;
		}
		/* The stored ones are missing or of another version. */
		TRY(packed_results_build(db, matrix->measures->suite, runs[i].id, &packed));
		*entries = keep_packed(matrix, &packed);
		packed.size = 0;
	}
	if (parts.count > 1)
		TRY(packed_results_pool(parts.items, parts.count, &packed));
	vector_push(&matrix->packed, parts.count == 1 ? parts.items[0] : keep_packed(matrix, &packed));
	matrix->columns++;
	return NULL;
}

#define OF_EACH_RUN(column)                                                     \
	"SELECT (SELECT " column "  FROM packed_results"                        \
	"  JOIN run ON run.id = run_id"                                         \
	"  WHERE run_id = wanted AND run.stored_at = packed_results.stored_at)" \
	" FROM unnest($1) WITH ORDINALITY list(wanted, number)"                 \
	" ORDER BY number"

static struct error *fetch_packed(struct db *db, const struct db_array *runs, struct rows **out)
{
	/* Whoever writes a row gives it another xmin. */
	TRY(query_log_watch(db, OF_EACH_RUN("packed_results.xmin"), DB_ARGS(db_array(runs))));
	UNLOGGED_QUERIES;
	return db_query(db, OF_EACH_RUN("packed"), DB_ARGS(db_array(runs)), out);
}

struct error *metric_matrix_fetch(struct db *db, const struct measures *measures, const struct matrix_run *runs,
				  size_t count, struct metric_matrix **out)
{
	SCOPED(metric_matrix) matrix = NEW(struct metric_matrix);
	matrix->measures = measures;
	matrix->index = kh_init(matrix);
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	for (size_t i = 0; i < count; i++) {
		db_array_add(&ids, db_i64(runs[i].id));
	}
	TRY(fetch_packed(db, &ids, &matrix->stored));
	AUTO_VECTOR struct joined_tests joined = { 0 };
	TRY(joined_tests_load(db, &ids, &joined));
	for (size_t from = 0, to = 0; from < count; from = to) {
		assert(runs[from].column == matrix->columns);
		while (to < count && runs[to].column == runs[from].column)
			to++;
		TRY(add_packed_column(db, matrix, runs, from, to, &joined));
	}
	*out = TAKE(matrix);
	return NULL;
}

const struct matrix_test *metric_matrix_find(const struct metric_matrix *matrix, int64_t test_id)
{
	khiter_t at = kh_get(matrix, matrix->index, (uint64_t)test_id);
	return at == kh_end(matrix->index) ? NULL : &matrix->tests.items[kh_value(matrix->index, at)];
}

void metric_matrix_free(struct metric_matrix *matrix)
{
	if (!matrix)
		return;
	kh_destroy(matrix, matrix->index);
	vector_clear(&matrix->tests);
	vector_clear(&matrix->packed);
	rows_free(matrix->stored);
	arena_clear(&matrix->arena);
	free(matrix);
}
