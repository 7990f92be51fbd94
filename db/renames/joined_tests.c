#include "db/renames/joined_tests.h"

#include "db/analysis/packed_results.h"

struct error *joined_tests_load(struct db *db, const struct db_array *runs, struct joined_tests *out)
{
	static const char sql[] = "SELECT joined_id, test_id"
				  " FROM test_rename"
				  " WHERE joined_id IS NOT NULL"
				  "  AND renamed_at > (SELECT min(stored_at) FROM run WHERE id = ANY ($1))"
				  " ORDER BY joined_id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(runs)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		vector_push(out, { .old_id = rows_i64(rows, row, 0), .id = rows_i64(rows, row, 1) });
	return NULL;
}

static int compare_old_ids(const void *a, const void *b)
{
	return COMPARE(((const struct joined_test *)a)->old_id, ((const struct joined_test *)b)->old_id);
}

int64_t joined_tests_apply(const struct joined_tests *joined, int64_t id)
{
	const struct joined_test wanted = { .old_id = id };
	const struct joined_test *found =
		joined->count ? bsearch(&wanted, joined->items, joined->count, sizeof wanted, compare_old_ids) : NULL;
	return found ? found->id : id;
}

struct error *joined_tests_apply_to_packed(const struct joined_tests *joined, struct arena *arena,
					   struct cursor *entries)
{
	AUTO_PACKED_RESULT entry = { 0 };
	AUTO_BUFFER translated = { 0 };
	size_t copied = 0;
	for (struct cursor next = *entries; joined->count && cursor_left(&next);) {
		struct cursor start = next;
		TRY(packed_results_next(&next, &entry));
		int64_t id = joined_tests_apply(joined, entry.test_id);
		if (id == entry.test_id)
			continue;
		buffer_add(&translated, entries->data + copied, start.pos - copied);
		buffer_add_varint(&translated, (uint64_t)id);
		TRY(cursor_varint(&start, "a test's id", &(uint64_t){ 0 }));
		copied = start.pos;
	}
	if (!copied)
		return NULL;
	buffer_add(&translated, entries->data + copied, entries->size - copied);
	entries->data = arena_copy(arena, translated.data, translated.size);
	entries->size = translated.size;
	return NULL;
}
