#include "db/analysis/packed_results.h"

#include <endian.h>
#include <math.h>

#include "compare/history/series.h"
#include "db/profiles/number_list.h"
#include "db/suites.h"
#include "model/status.h"

enum { PACKED_RESULTS_VERSION = 1 };
enum { FLAG_FAILED = 1, FLAG_PROFILE = 2, FLAG_COVERAGE = 4, FLAG_PROGRAM = 8, FLAG_REPEATS = 16 };

/* FNV-1a, and never 0, which means no hash. */
static uint32_t fingerprint_of_hash(struct bytes hash)
{
	uint32_t value = 2166136261U;
	for (size_t i = 0; i < hash.size; i++)
		value = (value ^ hash.data[i]) * 16777619U;
	return hash.size ? value ?: 1 : 0;
}

/* Just what profile_times_of() reads. */
static struct profile_times times_of_row(const struct rows *rows, size_t row)
{
	if (!rows_bool(rows, row, 4))
		return (struct profile_times){ 0 };
	SCOPED(profile) profile = profile_new(NULL, ORIGIN_PERF);
	struct items periods = rows_items(rows, row, 6), missed = rows_items(rows, row, 7);
	for (struct items names = rows_items(rows, row, 5); names.left;)
		vector_push(&profile->events, { .name = items_text(&names, &profile->arena),
						.total.period = (uint64_t)fmin(items_double(&periods), 0x1p64 - 0x1p11),
						.missed = items_double(&missed) });
	const char *binary_periods = rows_text(rows, row, 9), *checksums = rows_text(rows, row, 10) ?: "";
	for (struct items paths = rows_items(rows, row, 8); paths.left;) {
		struct cost *costs = profile_new_costs(profile);
		for (size_t event = 0; event < profile->events.count; event++)
			costs[event].period = number_list_next(&binary_periods);
		vector_push(&profile->binaries, { .path = items_text(&paths, &profile->arena),
						  .checksum = (uint32_t)number_list_next(&checksums),
						  .costs = costs });
	}
	return profile_times_of(profile);
}

static void begin_entry(struct packed_result *entry, int64_t test_id)
{
	*entry = (struct packed_result){ .test_id = test_id, .values = entry->values, .repeats = entry->repeats };
	entry->values.count = entry->repeats.count = 0;
}

/* Sets *binary to the test's first hash. */
static void add_measurement(const struct suite *suite, size_t position, double number, struct bytes hash,
			    struct packed_result *entry, struct bytes *binary)
{
	if (position >= suite->metrics.count)
		return;
	const struct suite_metric *metric = &suite->metrics.items[position];
	if (metric->type == METRIC_REAL)
		vector_push(&entry->values, { .slot = SLOT_OF_METRIC(position), .number = number });
	else if (metric->type == METRIC_HASH && !binary->size)
		*binary = hash;
	else
		entry->failed |= status_is_failure(suite, metric, number, NULL);
}

static void end_entry(struct packed_result *entry, struct bytes binary, const struct profile_times *times)
{
	entry->binary = fingerprint_of_hash(binary);
	entry->has_profile = times->has_profile;
	entry->program = times->program;
	memcpy(entry->coverage, times->coverage, sizeof entry->coverage);
	for (enum event_kind kind = 0; kind < TIMED_KINDS; kind++)
		if (times->periods[kind] > 0)
			vector_push(&entry->values, { .slot = kind, .number = times->periods[kind] });
}

struct bytes packed_result_from_row(const struct suite *suite, const struct rows *rows, size_t row,
				    struct packed_result *entry)
{
	begin_entry(entry, rows_i64(rows, row, 0));
	struct bytes binary = { 0 };
	struct items numbers = rows_items(rows, row, 2), hashes = rows_items(rows, row, 3);
	for (struct items metrics = rows_items(rows, row, 1); metrics.left;)
		add_measurement(suite, (size_t)items_i64(&metrics), items_double(&numbers), items_bytes(&hashes), entry,
				&binary);
	struct profile_times times = times_of_row(rows, row);
	end_entry(entry, binary, &times);
	return binary;
}

static void write_entry(const struct packed_result *entry, struct buffer *out)
{
	bool covers_kernel = false;
	for (enum event_kind kind = 0; kind < TIMED_KINDS; kind++)
		covers_kernel |= entry->coverage[kind].covers & COVERS_KERNEL;
	buffer_add_varint(out, (uint64_t)entry->test_id);
	buffer_add_varint(out, (entry->failed ? FLAG_FAILED : 0) | (entry->has_profile ? FLAG_PROFILE : 0) |
				       (covers_kernel ? FLAG_COVERAGE : 0) | (entry->program ? FLAG_PROGRAM : 0) |
				       (entry->repeats.count ? FLAG_REPEATS : 0));
	buffer_add_varint(out, entry->binary);
	buffer_add_varint(out, entry->values.count);
	vector_for_each(value, &entry->values) {
		uint64_t bits;
		memcpy(&bits, &value->number, sizeof bits);
		bits = htole64(bits);
		buffer_add_varint(out, value->slot);
		buffer_add(out, &bits, sizeof bits);
	}
	for (enum event_kind kind = 0; covers_kernel && kind < TIMED_KINDS; kind++) {
		buffer_add_varint(out, entry->coverage[kind].covers);
		buffer_add_varint(out, entry->coverage[kind].kernel_parts);
	}
	if (entry->program)
		buffer_add_varint(out, entry->program);
	vector_for_each(repeats, &entry->repeats)
		buffer_add_varint(out, *repeats);
}

void packed_results_add(const struct suite *suite, const struct new_result *result, struct buffer *out)
{
	AUTO_PACKED_RESULT entry = { .test_id = result->test_id };
	struct bytes binary = { 0 };
	vector_for_each(value, &result->test->measurements)
		add_measurement(suite, (size_t)result->positions[value->metric], value->number,
				bytes_of_text(value->text ?: ""), &entry, &binary);
	end_entry(&entry, binary, &result->times);
	if (!out->size)
		buffer_add_byte(out, PACKED_RESULTS_VERSION);
	write_entry(&entry, out);
}

struct error *packed_results_store(struct db *db, int64_t run, struct bytes packed)
{
	static const char sql[] =
		"INSERT INTO packed_results (run_id, stored_at, packed)"
		" SELECT id, stored_at, $2 FROM run WHERE id = $1"
		" ON CONFLICT (run_id) DO UPDATE SET stored_at = excluded.stored_at, packed = excluded.packed";
	return db_exec(db, sql, DB_ARGS(db_i64(run), db_bytes(packed)), NULL);
}

struct error *packed_results_build(struct db *db, const struct suite *suite, int64_t run, struct buffer *out)
{
	static const char sql[] =
		"SELECT " RESULT_COLUMNS " FROM result" RESULT_PROFILE_JOIN " WHERE result.run_id = $1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run)), &rows));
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
	static const char unpacked_runs[] =
		"SELECT run.id, suite.name"
		" FROM run"
		" JOIN machine ON machine.id = machine_id"
		" JOIN suite ON suite.id = suite_id"
		" WHERE run.id IN (SELECT id FROM run WHERE machine_id = $1 AND order_id = $2"
		"   UNION (SELECT id FROM run WHERE machine_id = $1 ORDER BY position DESC, id DESC LIMIT $3))"
		"  AND NOT EXISTS (SELECT FROM packed_results WHERE run_id = run.id AND stored_at = run.stored_at)";
	SCOPED(rows) runs = NULL;
	TRY(db_query(db, unpacked_runs, DB_ARGS(db_i64(machine_id), db_i64(order_id), db_i64(SERIES_LIMIT)), &runs));
	for (size_t row = 0; row < rows_count(runs); row++) {
		SCOPED(suite) suite = NULL;
		AUTO_BUFFER packed = { 0 };
		TRY(suite_load(db, rows_text(runs, row, 1), &suite));
		TRY(packed_results_build(db, suite, rows_i64(runs, row, 0), &packed));
		TRY(packed_results_store(db, rows_i64(runs, row, 0), buffer_bytes(&packed)));
	}
	return NULL;
}

bool packed_results_open(struct bytes packed, struct cursor *out)
{
	if (!packed.size || packed.data[0] != PACKED_RESULTS_VERSION)
		return false;
	*out = (struct cursor){ .data = packed.data, .size = packed.size, .pos = 1, .swap = htole16(1) != 1 };
	return true;
}

/* Nearly all of them are one byte long, and a comparison reads half a million. */
static inline struct error *read_varint(struct cursor *cursor, uint64_t *out)
{
	if (!cursor_left(cursor) || cursor->data[cursor->pos] >= 0x80)
		return cursor_varint(cursor, "a run's packed results", out);
	*out = cursor->data[cursor->pos++];
	return NULL;
}

static bool starts_slot(const struct packed_result *entry, size_t at)
{
	return at == 0 || entry->values.items[at].slot != entry->values.items[at - 1].slot;
}

struct error *packed_results_next(struct cursor *cursor, struct packed_result *entry)
{
	uint64_t test_id, flags, binary, count, bits;
	TRY(read_varint(cursor, &test_id));
	TRY(read_varint(cursor, &flags));
	TRY(read_varint(cursor, &binary));
	TRY(read_varint(cursor, &count));
	TRY(cursor_expect(cursor, "a run's packed results", count, 1 + sizeof bits));
	entry->test_id = (int64_t)test_id;
	entry->failed = flags & FLAG_FAILED;
	entry->has_profile = flags & FLAG_PROFILE;
	entry->binary = (uint32_t)binary;
	vector_reserve(&entry->values, count);
	entry->values.count = count;
	vector_for_each(value, &entry->values) {
		TRY(read_varint(cursor, &value->slot));
		TRY(cursor_u64(cursor, "a run's packed results", &bits));
		memcpy(&value->number, &bits, sizeof bits);
	}
	for (enum event_kind kind = 0; kind < TIMED_KINDS; kind++) {
		uint64_t covers = COVERS_USER, kernel_parts = 0;
		if (flags & FLAG_COVERAGE) {
			TRY(read_varint(cursor, &covers));
			TRY(read_varint(cursor, &kernel_parts));
		}
		entry->coverage[kind] = (struct total_coverage){ .covers = covers & COVERS_ALL,
								 .kernel_parts = (uint32_t)kernel_parts };
	}
	uint64_t program = 0;
	if (flags & FLAG_PROGRAM)
		TRY(read_varint(cursor, &program));
	entry->program = (uint32_t)program;
	entry->repeats.count = 0;
	for (size_t at = 0; flags & FLAG_REPEATS && at < count; at++)
		if (starts_slot(entry, at))
			TRY(read_varint(cursor, vector_add(&entry->repeats)));
	return NULL;
}

static double profile_cost(const struct packed_result *entry)
{
	double periods[TIMED_KINDS] = { 0 };
	vector_for_each(value, &entry->values)
		if (value->slot < TIMED_KINDS)
			periods[value->slot] = value->number;
	return entry->has_profile ? total_to_choose_by(periods) : INFINITY;
}

/* Keeps the samples of each slot in their sequence. */
static void sort_by_slot(struct packed_result *entry)
{
	AUTO_VECTOR __typeof__(entry->values) unsorted = entry->values;
	entry->values = (__typeof__(entry->values)){ 0 };
	for (uint64_t slot = 0, next; slot != UINT64_MAX; slot = next) {
		next = UINT64_MAX;
		vector_for_each(value, &unsorted) {
			if (value->slot == slot)
				vector_push(&entry->values, *value);
			else if (value->slot > slot)
				next = MIN(next, value->slot);
		}
	}
}

void packed_result_pool(struct packed_result *entry, const struct packed_result *later)
{
	if (entry->failed)
		begin_entry(entry, later->test_id);
	bool takes_profile = profile_cost(later) <= profile_cost(entry);
	size_t kept = 0;
	vector_for_each(value, &entry->values)
		if (value->slot >= TIMED_KINDS || !takes_profile)
			entry->values.items[kept++] = *value;
	entry->values.count = kept;
	vector_for_each(value, &later->values)
		if (value->slot >= TIMED_KINDS || takes_profile)
			vector_push(&entry->values, *value);
	if (kept)
		sort_by_slot(entry);
	entry->test_id = later->test_id;
	entry->failed = later->failed;
	entry->binary = later->binary ?: entry->binary;
	if (takes_profile) {
		entry->has_profile = later->has_profile;
		entry->program = later->program;
		memcpy(entry->coverage, later->coverage, sizeof entry->coverage);
	}
}

static int compare_locations(const void *a, const void *b)
{
	const struct entry_location *x = a, *y = b;
	return COMPARE(x->test_id, y->test_id) ?: COMPARE(x->run, y->run);
}

struct error *packed_results_locate(const struct cursor *runs, size_t count, struct entry_locations *out)
{
	AUTO_PACKED_RESULT entry = { 0 };
	for (uint32_t run = 0; run < count; run++) {
		for (struct cursor entries = runs[run]; cursor_left(&entries);) {
			uint32_t offset = (uint32_t)entries.pos;
			TRY(packed_results_next(&entries, &entry));
			vector_push(out, { .test_id = entry.test_id, .run = run, .offset = offset });
		}
	}
	vector_sort(out, compare_locations);
	return NULL;
}

struct slot_counts VECTOR_OF(uint64_t);

/* Counts the run for each slot whose first value is finite. */
static void count_slots(const struct packed_result *entry, struct slot_counts *runs)
{
	for (size_t at = 0; at < entry->values.count; at++) {
		struct packed_value value = entry->values.items[at];
		while (runs->count <= value.slot)
			vector_push(runs, 0);
		runs->items[value.slot] += starts_slot(entry, at) && isfinite(value.number);
	}
}

static void set_repeats(struct packed_result *pooled, const struct slot_counts *runs)
{
	for (size_t at = 0; at < pooled->values.count; at++)
		if (starts_slot(pooled, at))
			vector_push(&pooled->repeats, MAX(runs->items[pooled->values.items[at].slot], 1U) - 1);
}

struct error *packed_results_pool(const struct cursor *runs, size_t count, struct buffer *out)
{
	AUTO_VECTOR struct entry_locations locations = { 0 };
	AUTO_PACKED_RESULT pooled = { 0 };
	AUTO_PACKED_RESULT later = { 0 };
	AUTO_VECTOR struct slot_counts runs_by_slot = { 0 };
	TRY(packed_results_locate(runs, count, &locations));
	buffer_add_byte(out, PACKED_RESULTS_VERSION);
	vector_for_each(location, &locations) {
		struct cursor entries = runs[location->run];
		entries.pos = location->offset;
		bool is_first = location == locations.items || location[-1].test_id != location->test_id;
		TRY(packed_results_next(&entries, is_first ? &pooled : &later));
		if (is_first || pooled.failed)
			runs_by_slot.count = 0;
		count_slots(is_first ? &pooled : &later, &runs_by_slot);
		if (!is_first)
			packed_result_pool(&pooled, &later);
		if (location + 1 < locations.items + locations.count && location[1].test_id == location->test_id)
			continue;
		if (!is_first)
			set_repeats(&pooled, &runs_by_slot);
		write_entry(&pooled, out);
	}
	return NULL;
}
