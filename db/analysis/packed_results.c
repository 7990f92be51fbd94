#include "db/analysis/packed_results.h"

#include <endian.h>

#include "base/text.h"
#include "db/suites.h"
#include "model/status.h"

enum { PACKED_RESULTS_VERSION = 1, FLAG_FAILED = 1, FLAG_PROFILE = 2 };

/* FNV-1a, and never 0, which means no hash. */
static uint32_t fingerprint_of_hash(struct bytes hash)
{
	uint32_t digest = 2166136261U;
	for (size_t i = 0; i < hash.size; i++)
		digest = (digest ^ hash.data[i]) * 16777619U;
	return hash.size ? digest ?: 1 : 0;
}

static void read_totals(const struct rows *rows, size_t row, struct packed_result *entry)
{
	bool seen[TIMED_KINDS] = { false };
	for (struct items names = rows_items(rows, row, 5), periods = rows_items(rows, row, 6); names.left;) {
		struct bytes bytes = items_bytes(&names);
		AUTO_FREE char *name = xstrndup((const char *)bytes.data, bytes.size);
		enum event_kind kind = event_kind(name);
		double period = items_double(&periods);
		if (kind < TIMED_KINDS && period > 0 && !seen[kind]) {
			seen[kind] = true;
			vector_push(&entry->values, { kind, period });
		}
	}
}

struct bytes packed_result_from_row(const struct suite *suite, const struct rows *rows, size_t row,
				    struct packed_result *entry)
{
	entry->test_id = rows_i64(rows, row, 0);
	entry->has_profile = rows_bool(rows, row, 4);
	entry->failed = false;
	entry->values.count = 0;
	struct bytes binary = { 0 };
	struct items numbers = rows_items(rows, row, 2), hashes = rows_items(rows, row, 3);
	for (struct items metrics = rows_items(rows, row, 1); metrics.left;) {
		size_t position = (size_t)items_i64(&metrics);
		double number = items_double(&numbers);
		struct bytes hash = items_bytes(&hashes);
		if (position >= suite->metrics.count)
			continue;
		const struct suite_metric *metric = &suite->metrics.items[position];
		if (metric->type == METRIC_REAL)
			vector_push(&entry->values, { SLOT_OF_METRIC(position), number });
		else if (metric->type == METRIC_HASH && !binary.size)
			binary = hash;
		else
			entry->failed |= status_is_failure(suite, metric, number, NULL);
	}
	entry->binary = fingerprint_of_hash(binary);
	read_totals(rows, row, entry);
	return binary;
}

static void write_entry(const struct packed_result *entry, struct buffer *out)
{
	buffer_add_varint(out, (uint64_t)entry->test_id);
	buffer_add_varint(out, (entry->failed ? FLAG_FAILED : 0) | (entry->has_profile ? FLAG_PROFILE : 0));
	buffer_add_varint(out, entry->binary);
	buffer_add_varint(out, entry->values.count);
	vector_for_each(value, &entry->values) {
		uint64_t bits;
		memcpy(&bits, &value->number, sizeof bits);
		bits = htole64(bits);
		buffer_add_varint(out, value->slot);
		buffer_add(out, &bits, sizeof bits);
	}
}

struct error *packed_results_build(struct db *db, const struct suite *suite, int64_t run, int64_t test_id,
				   struct buffer *out)
{
	static const char sql[] = "SELECT " RESULT_COLUMNS " FROM result" RESULT_PROFILE_JOIN
				  " WHERE result.run_id = $1 AND ($2 IS NULL OR result.test_id = $2)";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run), db_id(test_id)), &rows));
	AUTO_PACKED_RESULT entry = { 0 };
	buffer_add_byte(out, PACKED_RESULTS_VERSION);
	for (size_t row = 0; row < rows_count(rows); row++) {
		packed_result_from_row(suite, rows, row, &entry);
		write_entry(&entry, out);
	}
	return NULL;
}

struct error *packed_results_refresh(struct db *db, int64_t machine_id, int64_t order_id)
{
	static const char lacking[] = "SELECT run.id, suite.name FROM run"
				      " JOIN machine ON machine.id = machine_id JOIN suite ON suite.id = suite_id"
				      " WHERE machine_id = $1 AND order_id = $2 AND NOT EXISTS"
				      " (SELECT FROM run_digest WHERE run_id = run.id AND stored_at = run.stored_at)";
	static const char store[] =
		"INSERT INTO run_digest SELECT id, stored_at, $2 FROM run WHERE id = $1"
		" ON CONFLICT (run_id) DO UPDATE SET stored_at = excluded.stored_at, packed = excluded.packed";
	SCOPED(rows) runs = NULL;
	TRY(db_query(db, lacking, DB_ARGS(db_i64(machine_id), db_i64(order_id)), &runs));
	for (size_t row = 0; row < rows_count(runs); row++) {
		SCOPED(suite) suite = NULL;
		AUTO_BUFFER packed = { 0 };
		TRY(suite_load(db, rows_text(runs, row, 1), &suite));
		TRY(packed_results_build(db, suite, rows_i64(runs, row, 0), 0, &packed));
		TRY(db_exec(db, store, DB_ARGS(db_i64(rows_i64(runs, row, 0)), db_bytes(buffer_bytes(&packed))), NULL));
	}
	return NULL;
}

bool packed_results_open(struct bytes packed, struct cursor *out)
{
	if (!packed.size || packed.data[0] != PACKED_RESULTS_VERSION)
		return false;
	*out = (struct cursor){ packed.data, packed.size, .pos = 1, .swap = htole16(1) != 1 };
	return true;
}

/* Nearly all of them are one byte long, and a comparison reads half a million. */
static inline struct error *read_varint(struct cursor *cursor, uint64_t *out)
{
	if (!cursor_left(cursor) || cursor->data[cursor->pos] >= 0x80)
		return cursor_varint(cursor, "a run's digest", out);
	*out = cursor->data[cursor->pos++];
	return NULL;
}

struct error *packed_results_next(struct cursor *cursor, struct packed_result *entry)
{
	uint64_t test_id, flags, binary, count, bits;
	TRY(read_varint(cursor, &test_id));
	TRY(read_varint(cursor, &flags));
	TRY(read_varint(cursor, &binary));
	TRY(read_varint(cursor, &count));
	TRY(cursor_expect(cursor, "a run's digest", count, 1 + sizeof bits));
	entry->test_id = (int64_t)test_id;
	entry->failed = flags & FLAG_FAILED;
	entry->has_profile = flags & FLAG_PROFILE;
	entry->binary = (uint32_t)binary;
	vector_reserve(&entry->values, count);
	entry->values.count = count;
	vector_for_each(value, &entry->values) {
		TRY(read_varint(cursor, &value->slot));
		TRY(cursor_u64(cursor, "a run's digest", &bits));
		memcpy(&value->number, &bits, sizeof bits);
	}
	return NULL;
}
