#include "db/profiles/totals_reader.h"

#include "base/hash.h"
#include "base/packing.h"
#include "db/pg/columns.h"
#include "db/profiles/number_list.h"

enum {
	TOTAL_BLOCK = 1,
	TOTAL_EVENT,
	TOTAL_SLOTS,
	TOTAL_SAMPLES,
	TOTAL_PERIODS,
	TOTAL_PERIOD_PER_SAMPLE,
	TOTAL_POSITIONS,
	TOTAL_BINARIES
};
enum { BLOCK_ID, BLOCK_SLOT_NUMBERS, BLOCK_SYMBOLS, BLOCK_FINGERPRINTS, BLOCK_SIZES };
enum { SYMBOL_NAME = 1, SYMBOL_RAW_NAME, SYMBOL_SOURCE_FILE, SYMBOL_ALIASES };

KHASH_INIT(row_index, int64_t, size_t, 1, hash_u64, kh_int64_hash_equal)

/* A query's rows, by the id in their first column. */
struct rows_by_id {
	struct db_array wanted;
	khash_t(row_index) *index;
	struct rows *rows;
};

static void rows_by_id_clear(struct rows_by_id *table)
{
	db_array_clear(&table->wanted);
	kh_destroy(row_index, table->index);
	rows_free(table->rows);
}

#define AUTO_ROWS_BY_ID(name)                                                                        \
	__attribute__((cleanup(rows_by_id_clear))) struct rows_by_id name = { .wanted.type = DB_I64, \
									      .index = kh_init(row_index) }

static void want_row(struct rows_by_id *table, int64_t id)
{
	int is_new;
	kh_put(row_index, table->index, id, &is_new);
	if (is_new)
		db_array_add(&table->wanted, db_i64(id));
}

static struct error *inconsistent(void)
{
	return error_new(ERR_SYSTEM, "the database lacks symbols that stored totals use");
}

static struct error *fetch_rows(struct db *db, const char *sql, struct rows_by_id *table)
{
	TRY(db_query(db, sql, DB_ARGS(db_array(&table->wanted)), &table->rows));
	if (rows_count(table->rows) != table->wanted.count)
		return inconsistent();
	for (size_t row = 0; row < rows_count(table->rows); row++)
		kh_val(table->index, kh_get(row_index, table->index, rows_i64(table->rows, row, 0))) = row;
	return NULL;
}

static size_t row_of(const struct rows_by_id *table, int64_t id)
{
	return kh_val(table->index, kh_get(row_index, table->index, id));
}

struct error *profile_parts_query(struct db *db, const char *sql, const struct stored_profiles *profiles,
				  struct rows **out)
{
	AUTO_DB_COLUMNS keys = DB_COLUMNS(DB_I64, DB_I32);
	vector_for_each(stored, &profiles->list)
		db_columns_add_row(&keys, DB_ARGS(db_i64(stored->run), db_i32((int32_t)stored->test_id)));
	return db_query(db, sql, DB_ARGS(db_column(&keys, 0), db_column(&keys, 1)), out);
}

struct profile *profile_of_part(const struct stored_profiles *profiles, const struct rows *rows, size_t row)
{
	struct profile *profile = profiles->list.items[rows_i64(rows, row, 0)].profile;
	assert(profile);
	return profile;
}

struct slot {
	bool is_filled;
	int64_t symbol_id;
	uint64_t fingerprint, size;
};

/* The block that a row of totals is for. */
static void read_block(const struct rows_by_id *blocks, const struct rows *totals, size_t row,
		       struct slot slots[BLOCK_SLOTS])
{
	size_t at = row_of(blocks, rows_i64(totals, row, TOTAL_BLOCK));
	struct items symbols = rows_items(blocks->rows, at, BLOCK_SYMBOLS);
	struct items fingerprints = rows_items(blocks->rows, at, BLOCK_FINGERPRINTS);
	struct items sizes = rows_items(blocks->rows, at, BLOCK_SIZES);
	memset(slots, 0, BLOCK_SLOTS * sizeof *slots);
	for (struct items numbers = rows_items(blocks->rows, at, BLOCK_SLOT_NUMBERS); numbers.left;)
		slots[(uint64_t)(items_i64(&numbers) - 1) % BLOCK_SLOTS] =
			(struct slot){ .is_filled = true,
				       .symbol_id = items_i64(&symbols),
				       .fingerprint = (uint64_t)items_i64(&fingerprints),
				       .size = (uint64_t)items_i64(&sizes) };
}

static bool has_slot(const struct rows *totals, size_t row, size_t slot)
{
	return (uint64_t)rows_i64(totals, row, TOTAL_SLOTS) >> slot & 1;
}

/* Each name is fetched once, since runs of one test and tests of one run share most of them. */
static struct error *want_names(const struct rows *totals, const struct rows_by_id *blocks, struct rows_by_id *names)
{
	struct slot slots[BLOCK_SLOTS];
	for (size_t row = 0; row < rows_count(totals); row++) {
		if (rows_i64(totals, row, TOTAL_EVENT) != 0)
			continue;
		read_block(blocks, totals, row, slots);
		for (size_t slot = 0; slot < BLOCK_SLOTS; slot++) {
			if (!has_slot(totals, row, slot))
				continue;
			if (!slots[slot].is_filled)
				return inconsistent();
			want_row(names, slots[slot].symbol_id);
		}
	}
	return NULL;
}

static void read_names(const struct rows *names, size_t row, struct arena *arena, struct profile_symbol *symbol)
{
	const char *source_file = rows_text(names, row, SYMBOL_SOURCE_FILE);
	symbol->name = arena_text(arena, rows_text(names, row, SYMBOL_NAME));
	symbol->raw_name = arena_text(arena, rows_text(names, row, SYMBOL_RAW_NAME)) ?: symbol->name;
	symbol->is_global = source_file && !*source_file;
	symbol->source_file = symbol->is_global ? NULL : arena_text(arena, source_file);
	struct items aliases = rows_items(names, row, SYMBOL_ALIASES);
	if (aliases.left)
		arena_list_init(&symbol->aliases, arena, aliases.left);
	while (aliases.left)
		*arena_list_add(&symbol->aliases) = items_text(&aliases, arena);
}

/* From a row for event 0. `costs` gets the cost arrays of the new symbols, by slot. */
static struct error *add_symbols(struct profile *profile, const struct rows *totals, size_t row,
				 const struct slot *slots, const struct rows_by_id *names,
				 struct cost *costs[BLOCK_SLOTS])
{
	struct unpacker positions = { .cursor = cursor_over(rows_bytes(totals, row, TOTAL_POSITIONS)) };
	const char *binaries = rows_text(totals, row, TOTAL_BINARIES);
	for (size_t slot = 0; slot < BLOCK_SLOTS; slot++) {
		uint32_t binary = (uint32_t)number_list_next(&binaries);
		costs[slot] = has_slot(totals, row, slot) ? profile_new_costs(profile) : NULL;
		if (!costs[slot])
			continue;
		size_t position = (size_t)unpack_index(&positions, INT32_MAX);
		while (profile->symbols.count <= position)
			vector_add(&profile->symbols);
		profile->symbols.items[position] = (struct profile_symbol){
			.binary = binary,
			.size = slots[slot].size,
			.costs = costs[slot],
			/* Sizes have been stored since the method changed. */
			.has_first_fingerprint = !slots[slot].size,
			.fingerprint = fingerprint_split(slots[slot].fingerprint),
		};
		read_names(names->rows, row_of(names, slots[slot].symbol_id), &profile->arena,
			   &profile->symbols.items[position]);
	}
	return unpack_finish(&positions, "a profile's order of symbols");
}

static void set_costs(const struct rows *totals, size_t row, struct cost *costs[BLOCK_SLOTS])
{
	const char *samples = rows_text(totals, row, TOTAL_SAMPLES), *periods = rows_text(totals, row, TOTAL_PERIODS);
	uint64_t period_per_sample = rows_u64(totals, row, TOTAL_PERIOD_PER_SAMPLE);
	size_t event = (size_t)rows_i64(totals, row, TOTAL_EVENT);
	for (size_t slot = 0; slot < BLOCK_SLOTS && *samples; slot++) {
		struct cost cost = { .samples = number_list_next(&samples) };
		cost.period = periods ? number_list_next(&periods) : cost.samples * period_per_sample;
		if (costs[slot])
			costs[slot][event] = cost;
	}
}

struct error *totals_load(struct db *db, struct stored_profiles *profiles)
{
	static const char totals_sql[] =
		OF_EACH_PROFILE("block_id, event, slots, samples, periods, period_per_sample, positions, binaries",
				"symbol_total", "block_id, event");
	static const char blocks_sql[] =
		"SELECT wanted, block.*"
		" FROM unnest($1) wanted, LATERAL ("
		"  SELECT array_agg(slot), array_agg(symbol_id), array_agg(fingerprint), array_agg(size)"
		"  FROM span_symbol"
		"  WHERE block_id = wanted) block";
	/* In the order of the index, which halves the time once that does not fit in the server's buffers. */
	static const char names_sql[] =
		"SELECT found.*"
		" FROM (SELECT unnest($1) ORDER BY 1) sorted(wanted),"
		" LATERAL (SELECT id, name, raw_name, source_file, aliases FROM symbol WHERE id = wanted LIMIT 1) found";
	SCOPED(rows) totals = NULL;
	AUTO_ROWS_BY_ID(blocks);
	AUTO_ROWS_BY_ID(names);
	TRY(profile_parts_query(db, totals_sql, profiles, &totals));
	for (size_t row = 0; row < rows_count(totals); row++)
		want_row(&blocks, rows_i64(totals, row, TOTAL_BLOCK));
	TRY(fetch_rows(db, blocks_sql, &blocks));
	TRY(want_names(totals, &blocks, &names));
	TRY(fetch_rows(db, names_sql, &names));

	struct slot slots[BLOCK_SLOTS];
	struct cost *costs[BLOCK_SLOTS] = { 0 };
	for (size_t row = 0; row < rows_count(totals); row++) {
		if (rows_i64(totals, row, TOTAL_EVENT) == 0) {
			read_block(&blocks, totals, row, slots);
			TRY(add_symbols(profile_of_part(profiles, totals, row), totals, row, slots, &names, costs));
		}
		set_costs(totals, row, costs);
	}
	return NULL;
}
