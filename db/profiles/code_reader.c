#include "db/profiles/code_reader.h"

#include "base/packing.h"
#include "db/frames.h"
#include "db/pg/columns.h"
#include "db/pg/query_log.h"
#include "db/profiles/number_list.h"
#include "model/profile_pack.h"

struct wanted_symbol {
	struct profile *profile;
	size_t position;
};

struct wanted_code {
	VECTOR(struct wanted_symbol) symbols;
	struct db_columns slots; /* For each of those, its block and slot. */
};

static void wanted_code_clear(struct wanted_code *wanted)
{
	vector_clear(&wanted->symbols);
	db_columns_clear(&wanted->slots);
}

static struct error *load_hits(struct db *db, const struct code_request *requests, const struct db_columns *keys)
{
	static const char sql[] = "SELECT number - 1, hits"
				  " FROM unnest($1) WITH ORDINALITY wanted(id, number),"
				  " LATERAL (SELECT hits FROM profile_detail WHERE profile_id = id LIMIT 1) detail"
				  " WHERE hits IS NOT NULL";
	SCOPED(rows) rows = NULL;
	AUTO_BUFFER plain = { 0 };
	TRY(db_query(db, sql, DB_ARGS(db_column(keys, 2)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		TRY(frame_expand(rows_bytes(rows, i, 1), &plain));
		TRY(profile_unpack_hits(buffer_bytes(&plain), requests[rows_i64(rows, i, 0)].profile));
	}
	return NULL;
}

static struct error *find_slots(struct db *db, const struct code_request *requests, const struct db_columns *keys,
				struct wanted_code *wanted)
{
	static const char sql[] =
		"SELECT number - 1, block_id, slots, positions"
		" FROM unnest($1, $2, $3) WITH ORDINALITY wanted(run, test, profile, number),"
		" LATERAL (SELECT FROM profile WHERE run_id = run AND test_id = test AND id = wanted.profile LIMIT 1) p,"
		" LATERAL (SELECT * FROM symbol_total WHERE run_id = run AND test_id = test AND event = 0 OFFSET 0) total";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_column(keys, 0), db_column(keys, 1), db_column(keys, 2)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		const struct code_request *request = &requests[rows_i64(rows, i, 0)];
		struct unpacker positions = { .cursor = cursor_over(rows_bytes(rows, i, 3)) };
		for (int slot = 1; slot <= BLOCK_SLOTS; slot++) {
			if (!((uint64_t)rows_i64(rows, i, 2) >> (slot - 1) & 1))
				continue;
			size_t position = (size_t)unpack_index(&positions, request->profile->symbols.count);
			if (request->wanted && !request->wanted[position])
				continue;
			vector_push(&wanted->symbols, { .profile = request->profile, .position = position });
			db_columns_add_row(&wanted->slots, DB_ARGS(db_i64(rows_i64(rows, i, 1)), db_i32(slot)));
		}
		TRY(unpack_finish(&positions, "a profile's order of symbols"));
	}
	return NULL;
}

/* Tests of one program share its functions, so each piece of code is fetched once. */
static struct error *load_wanted(struct db *db, const struct wanted_code *wanted)
{
	static const char sql[] =
		"SELECT array_agg(number - 1), (SELECT packed FROM code WHERE key = code_key LIMIT 1)"
		" FROM unnest($1, $2) WITH ORDINALITY wanted(block, slot, number),"
		" LATERAL (SELECT code_key FROM span_symbol WHERE block_id = block AND slot = wanted.slot LIMIT 1) item"
		" GROUP BY code_key";
	SCOPED(rows) rows = NULL;
	AUTO_BUFFER plain = { 0 };
	TRY(db_query(db, sql, DB_ARGS(db_column(&wanted->slots, 0), db_column(&wanted->slots, 1)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		if (rows_is_null(rows, i, 1))
			continue;
		TRY(frame_expand(rows_bytes(rows, i, 1), &plain));
		for (struct items numbers = rows_items(rows, i, 0); numbers.left;) {
			const struct wanted_symbol *symbol = &wanted->symbols.items[items_i64(&numbers)];
			symbol->profile->symbols.items[symbol->position].code =
				(struct bytes){ arena_copy(&symbol->profile->arena, plain.data, plain.size),
						plain.size };
		}
	}
	return NULL;
}

struct error *code_load(struct db *db, const struct code_request *requests, size_t count)
{
	AUTO_DB_COLUMNS keys = DB_COLUMNS(DB_I64, DB_I32, DB_I64);
	for (size_t i = 0; i < count; i++) {
		struct profile_key key = requests[i].profile->stored;
		db_columns_add_row(&keys, DB_ARGS(db_i64(key.run), db_i32((int32_t)key.test), db_i64(key.id)));
	}
	__attribute__((cleanup(wanted_code_clear))) struct wanted_code wanted = { .slots = DB_COLUMNS(DB_I64, DB_I32) };
	/* A profile's parts never change under its id, which was read with the profile. */
	UNLOGGED_QUERIES;
	TRY(load_hits(db, requests, &keys));
	TRY(find_slots(db, requests, &keys, &wanted));
	return wanted.symbols.count ? load_wanted(db, &wanted) : NULL;
}
