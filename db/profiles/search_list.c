/*
 * The packed form is the tests (their count, then each one's id, total and unit), the sorted names as one run of bytes,
 * and for each name its totals (their size in bytes, then each one's test, binary and cost in units). Numbers are
 * varints.
 */
#include "db/profiles/search_list.h"

#include <math.h>

#include "base/process/interrupt.h"
#include "base/text.h"
#include "db/frames.h"
#include "db/pg/db.h"
#include "db/profiles/profiles.h"

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

static const char *listed_name(struct search_builder *builder, const char *source_file, const char *name)
{
	if (!source_file && text_is_utf8(name))
		return name;
	AUTO_FREE char *with_file = source_file ? xasprintf("%s%c%s", source_file, SEARCH_FILE_END, name) : NULL;
	/* As the database spells it. */
	AUTO_FREE char *spelled = text_as_utf8(with_file ?: name);
	size_t number = names_add(&builder->spelled, spelled);
	return builder->spelled.list.items[number];
}

void search_builder_add(struct search_builder *builder, size_t test, const struct profile *profile,
			struct strings names)
{
	assert(names.count == profile->symbols.count);
	if (!profile->events.count)
		return;
	struct cost whole = profile->events.items[0].total;
	uint64_t unit = 0;
	for (size_t i = 0; i < names.count; i++) {
		const struct profile_symbol *symbol = &profile->symbols.items[i];
		uint64_t amount = whole.period ? symbol->costs[0].period : symbol->costs[0].samples;
		unit = common_divisor(amount, unit);
		vector_push(&builder->totals, { .name = listed_name(builder, symbol->source_file, names.items[i]),
						.test = (uint32_t)builder->tests.count,
						.binary = symbol->binary,
						.amount = amount });
	}
	vector_push(&builder->tests, { .test = test, .whole = whole.period ?: whole.samples, .unit = unit ?: 1 });
}

void search_builder_clear(struct search_builder *builder)
{
	names_clear(&builder->spelled);
	vector_clear(&builder->tests);
	vector_clear(&builder->totals);
}

static int compare_totals(const void *left, const void *right)
{
	const struct listed_total *a = left, *b = right;
	return strcmp(a->name, b->name) ?: COMPARE(a->test, b->test);
}

/* With NULL for `test_ids`, the builder's tests are ids already. */
static void pack_list(struct search_builder *builder, const int64_t *test_ids, struct buffer *frame)
{
	AUTO_BUFFER plain = { 0 };
	AUTO_BUFFER names = { 0 };
	AUTO_BUFFER totals = { 0 };
	AUTO_BUFFER of_name = { 0 };
	AUTO_COMPRESSOR compressor = { 0 };
	buffer_add_varint(&plain, builder->tests.count);
	vector_for_each(test, &builder->tests) {
		buffer_add_varint(&plain, test_ids ? (uint64_t)test_ids[test->test] : test->test);
		buffer_add_varint(&plain, test->whole);
		buffer_add_varint(&plain, test->unit);
	}
	struct listed_total *all = builder->totals.items;
	vector_sort(&builder->totals, compare_totals);
	for (size_t first = 0, end = 0; first < builder->totals.count; first = end) {
		while (end < builder->totals.count && strcmp(all[end].name, all[first].name) == 0)
			end++;
		const char *name = all[first].name;
		buffer_add(&names, name, strlen(name) + 1);
		of_name.size = 0;
		for (const struct listed_total *total = all + first; total < all + end; total++) {
			assert(total->test < builder->tests.count);
			buffer_add_varint(&of_name, total->test);
			buffer_add_varint(&of_name, total->binary);
			buffer_add_varint(&of_name, total->amount / builder->tests.items[total->test].unit);
		}
		pack_bytes(&totals, buffer_bytes(&of_name));
	}
	pack_bytes(&plain, buffer_bytes(&names));
	buffer_clear(&names);
	buffer_add(&plain, totals.data, totals.size);
	frame_compress(&compressor, buffer_bytes(&plain));
	buffer_clear(frame);
	*frame = compressor.frame;
	compressor.frame = (struct buffer){ 0 };
}

static struct error *replace_list(struct db *db, int64_t machine, int64_t run, struct bytes frame)
{
	static const char sql[] =
		"WITH others AS ("
		"  DELETE FROM search_list"
		"  WHERE run_id NOT IN " SEARCHED_RUNS("$1") " AND (SELECT machine_id FROM run WHERE id = run_id) = $1)"
							     " INSERT INTO search_list (run_id, packed) VALUES ($2, $3)"
							     " ON CONFLICT DO NOTHING";
	return db_exec(db, sql, DB_ARGS(db_i64(machine), db_i64(run), db_bytes(frame)), NULL);
}

struct error *search_list_save(struct db *db, struct search_builder *builder, int64_t machine, int64_t run,
			       const int64_t *test_ids)
{
	int64_t is_searched;
	TRY(db_query_i64(db, "SELECT $2 IN " SEARCHED_RUNS("$1"), DB_ARGS(db_i64(machine), db_i64(run)), &is_searched));
	if (!is_searched)
		return NULL;
	AUTO_BUFFER frame = { 0 };
	pack_list(builder, test_ids, &frame);
	return replace_list(db, machine, run, buffer_bytes(&frame));
}

struct error *search_list_forget(struct db *db, int64_t run)
{
	return db_exec(db, "DELETE FROM search_list WHERE run_id = $1", DB_ARGS(db_i64(run)), NULL);
}

/* *newest is the greatest id of the profiles, which changes with any of them. */
static struct error *pack_stored_totals(struct db *db, int64_t run, struct buffer *frame, int64_t *newest)
{
	SCOPED(stored_profiles) profiles = NULL;
	AUTO_SEARCH_BUILDER builder = { 0 };
	TRY(profiles_load(db, one_run(run), NULL, &profiles));
	*newest = 0;
	vector_for_each(stored, &profiles->list) {
		*newest = MAX(*newest, stored->id);
		if (!stored->profile)
			continue;
		AUTO_VECTOR struct strings names = { 0 };
		vector_for_each(symbol, &stored->profile->symbols)
			vector_push(&names, symbol->name);
		search_builder_add(&builder, (size_t)stored->test_id, stored->profile, names);
	}
	pack_list(&builder, NULL, frame);
	return NULL;
}

/* The slow part needs no lock. Whoever changes the run meanwhile sees to its list. */
static struct error *refresh_list(struct db *db, int64_t machine, int64_t run)
{
	static const char is_current[] =
		"SELECT max(id) = $3 AND $2 IN " SEARCHED_RUNS("$1") " FROM profile WHERE run_id = $2";
	SCOPED(transaction) transaction = NULL;
	AUTO_BUFFER frame = { 0 };
	int64_t newest, current;
	TRY(pack_stored_totals(db, run, &frame, &newest));
	TRY(db_begin(db, &transaction));
	TRY(db_exec(db, "SELECT FROM run WHERE id = $1 FOR SHARE", DB_ARGS(db_i64(run)), NULL));
	TRY(db_query_i64(db, is_current, DB_ARGS(db_i64(machine), db_i64(run), db_i64(newest)), &current));
	if (current)
		TRY(replace_list(db, machine, run, buffer_bytes(&frame)));
	return db_commit(TAKE(transaction));
}

struct error *search_lists_refresh(struct db *db)
{
	static const char sql[] = "SELECT machine.id, searched.id"
				  " FROM " MACHINES_AND_SEARCHED_RUNS
				  " WHERE NOT EXISTS (SELECT FROM search_list WHERE run_id = searched.id)";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		TRY(interrupt_check() ?: refresh_list(db, rows_i64(rows, i, 0), rows_i64(rows, i, 1)));
	return NULL;
}

struct error *search_list_load(struct db *db, int64_t run, struct buffer *frame)
{
	SCOPED(rows) rows = NULL;
	int64_t newest;
	TRY(db_query(db, "SELECT packed FROM search_list WHERE run_id = $1", DB_ARGS(db_i64(run)), &rows));
	if (!rows_count(rows))
		return pack_stored_totals(db, run, frame, &newest);
	struct bytes stored = rows_bytes(rows, 0, 0);
	frame->size = 0;
	buffer_add(frame, stored.data, stored.size);
	return NULL;
}

struct error *search_reader_open(struct search_reader *reader, struct bytes frame)
{
	struct unpacker *in = &reader->in;
	TRY(frame_expand(frame, &reader->plain));
	error_free(in->error);
	*in = (struct unpacker){ .cursor = cursor_over(buffer_bytes(&reader->plain)) };
	reader->tests.count = 0;
	for (size_t left = unpack_count(in, 3); left; left--) {
		struct listed_test *test = vector_add(&reader->tests);
		test->test = (size_t)unpack_number(in);
		test->whole = unpack_number(in);
		test->unit = unpack_number(in);
	}
	reader->names = unpack_bytes(in);
	reader->name = NULL;
	return TAKE(in->error);
}

bool search_reader_next(struct search_reader *reader)
{
	struct unpacker *in = &reader->in;
	if (in->error || !cursor_left(&in->cursor))
		return false;
	reader->name = reader->name ? reader->name + strlen(reader->name) + 1 : (const char *)reader->names.data;
	assert(reader->name && (const uint8_t *)reader->name < reader->names.data + reader->names.size);
	reader->packed_totals = unpack_bytes(in);
	return !in->error;
}

struct error *search_reader_read_totals(struct search_reader *reader)
{
	struct unpacker in = { .cursor = cursor_over(reader->packed_totals) };
	for (reader->totals.count = 0; cursor_left(&in.cursor);) {
		size_t index = (size_t)unpack_index(&in, reader->tests.count);
		uint32_t binary = (uint32_t)unpack_number(&in);
		uint64_t units = unpack_number(&in);
		TRY(in.error);
		const struct listed_test *test = &reader->tests.items[index];
		vector_push(&reader->totals,
			    { .test_id = (int64_t)test->test,
			      .binary = binary,
			      .share = test->whole ? (double)(units * test->unit) / (double)test->whole : NAN });
	}
	return NULL;
}

void search_reader_clear(struct search_reader *reader)
{
	buffer_clear(&reader->plain);
	vector_clear(&reader->totals);
	vector_clear(&reader->tests);
	error_free(TAKE(reader->in.error));
}
