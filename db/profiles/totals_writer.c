#include "db/profiles/totals_writer.h"

#include "db/id_pool.h"
#include "db/pg/db.h"
#include "db/profiles/code_batch.h"
#include "db/profiles/number_list.h"
#include "db/profiles/search_list.h"
#include "db/profiles/symbol_batch.h"

enum { TOTALS_AT_ONCE = 20000 };
/* A night of 2,000 profiles has about 10 MiB of names, and 3 MiB of totals. */
enum { MOST_NAME_BYTES = 256 << 20, MOST_TOTAL_BYTES = 1024 << 20 };

#define NO_CODE UINT32_MAX

struct waiting_total {
	uint32_t symbol, code; /* Indexes into the batches. */
	uint32_t binary;
	struct fingerprint fingerprint;
	uint64_t size;
};

struct waiting_profile {
	size_t test;
	int32_t test_id;
	size_t events, count;
	struct waiting_total *totals; /* In the profile's order. */
	struct cost *costs;	      /* For each total, one for each event. */
};

/* A row of span_symbol, or a profile's symbol with the row that it gets. */
struct span_symbol {
	int64_t symbol_id;
	struct code_key code;
	uint64_t fingerprint, size;
	int64_t block;	 /* 0 while it has no row. */
	uint32_t slot;	 /* From 1. */
	size_t position; /* In the profile. */
};

struct span_symbols VECTOR_OF(struct span_symbol);

struct totals_writer {
	struct db *db;
	struct arena arena;
	size_t total_bytes;
	VECTOR(struct waiting_profile) profiles;
	struct symbol_batch symbols;
	struct code_batch code;
	struct search_builder search_list;
	struct id_pool block_ids;
	struct buffer symbol_rows, total_rows;
};

struct totals_writer *totals_writer_new(struct db *db)
{
	struct totals_writer *writer = NEW(struct totals_writer);
	*writer = (struct totals_writer){ .db = db, .block_ids.sequence = "block_ids" };
	return writer;
}

void totals_writer_free(struct totals_writer *writer)
{
	if (!writer)
		return;
	arena_clear(&writer->arena);
	vector_clear(&writer->profiles);
	symbol_batch_clear(&writer->symbols);
	code_batch_clear(&writer->code);
	search_builder_clear(&writer->search_list);
	id_pool_clear(&writer->block_ids);
	buffer_clear(&writer->symbol_rows);
	buffer_clear(&writer->total_rows);
	free(writer);
}

struct error *totals_writer_add(struct totals_writer *writer, size_t test, const struct profile *profile)
{
	size_t events = profile->events.count, count = profile->symbols.count;
	if (!events || !count)
		return NULL;
	writer->total_bytes +=
		count * (sizeof(struct waiting_total) + sizeof(struct listed_total) + events * sizeof(struct cost));
	if (writer->total_bytes > MOST_TOTAL_BYTES)
		return error_new(ERR_LIMIT, "the run's totals take more than the limit of %d MiB: raise the threshold",
				 MOST_TOTAL_BYTES >> 20);
	struct waiting_profile waiting = { .test = test,
					   .events = events,
					   .count = count,
					   .totals = arena_alloc(&writer->arena, count, sizeof *waiting.totals),
					   .costs =
						   arena_alloc(&writer->arena, count * events, sizeof *waiting.costs) };
	AUTO_VECTOR struct strings names = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct profile_symbol *symbol = &profile->symbols.items[i];
		waiting.totals[i] = (struct waiting_total){ .symbol = symbol_batch_add(&writer->symbols, symbol),
							    .code = NO_CODE,
							    .binary = symbol->binary,
							    .fingerprint = symbol->fingerprint,
							    .size = symbol->size <= INT64_MAX ? symbol->size : 0 };
		vector_push(&names, writer->symbols.list.items[waiting.totals[i].symbol].name);
		memcpy(&waiting.costs[i * events], symbol->costs, events * sizeof *symbol->costs);
		if (symbol->code.size)
			TRY(code_batch_add(writer->db, &writer->code, symbol->code, &waiting.totals[i].code));
	}
	vector_push(&writer->profiles, waiting);
	search_builder_add(&writer->search_list, test, profile, names);
	if (writer->symbols.bytes > MOST_NAME_BYTES)
		return error_new(ERR_LIMIT, "the names of the run's functions take more than the limit of %d MiB",
				 MOST_NAME_BYTES >> 20);
	return NULL;
}

static int compare_content(const void *left, const void *right)
{
	const struct span_symbol *a = left, *b = right;
	int order = COMPARE(a->symbol_id, b->symbol_id) ?: memcmp(&a->code, &b->code, sizeof a->code);
	return order ?: COMPARE(a->fingerprint, b->fingerprint) ?: COMPARE(a->size, b->size);
}

static int compare_slots(const void *left, const void *right)
{
	const struct span_symbol *a = left, *b = right;
	return COMPARE(a->block, b->block) ?: COMPARE(a->slot, b->slot) ?: COMPARE(a->position, b->position);
}

/* The profile's symbols by slot, after those that the span lacks. Two that are alike need two of the span's rows. */
static struct span_symbols find_slots(const struct totals_writer *writer, const struct waiting_profile *profile,
				      struct span_symbols *known)
{
	struct span_symbols symbols = { 0 };
	for (size_t i = 0; i < profile->count; i++) {
		const struct waiting_total *total = &profile->totals[i];
		vector_push(&symbols, { .symbol_id = writer->symbols.list.items[total->symbol].id,
					.fingerprint = fingerprint_join(total->fingerprint),
					.size = total->size,
					.position = i });
		if (total->code != NO_CODE)
			symbols.items[i].code = writer->code.list.items[total->code].key;
	}
	vector_sort(&symbols, compare_content);
	vector_sort(known, compare_content);
	size_t next = 0;
	vector_for_each(symbol, &symbols) {
		while (next < known->count && compare_content(&known->items[next], symbol) < 0)
			next++;
		if (next < known->count && compare_content(&known->items[next], symbol) == 0) {
			symbol->block = known->items[next].block;
			symbol->slot = known->items[next++].slot;
		}
	}
	vector_sort(&symbols, compare_slots);
	return symbols;
}

/* Gives the symbols that the span lacks the slots after the test's last, and leaves all in the order of their slots. */
static struct error *add_span_symbols(struct totals_writer *writer, int64_t span, const struct waiting_profile *profile,
				      struct span_symbols known, struct span_symbols *symbols)
{
	struct span_symbol last = { .slot = BLOCK_SLOTS };
	vector_for_each(symbol, &known)
		if (compare_slots(symbol, &last) > 0)
			last = *symbol;
	vector_for_each(symbol, symbols) {
		if (symbol->block)
			break;
		if (last.slot == BLOCK_SLOTS)
			TRY(id_pool_next(writer->db, &writer->block_ids, &last.block));
		symbol->block = last.block;
		symbol->slot = last.slot = last.slot % BLOCK_SLOTS + 1;
		db_copy_row(&writer->symbol_rows,
			    DB_ARGS(db_i64(symbol->block), db_i64(symbol->symbol_id), db_i32((int32_t)span),
				    db_i32(profile->test_id), db_i16((int16_t)symbol->slot), db_code_key(&symbol->code),
				    symbol->fingerprint ? db_i64((int64_t)symbol->fingerprint) : db_null(DB_I64),
				    symbol->size ? db_i64((int64_t)symbol->size) : db_null(DB_I64)));
		const struct waiting_total *total = &profile->totals[symbol->position];
		writer->symbols.list.items[total->symbol].must_store = true;
		if (total->code != NO_CODE)
			writer->code.list.items[total->code].must_store = true;
	}
	vector_sort(symbols, compare_slots);
	return NULL;
}

/* Whether the cost's samples all have the period *each, which the first cost with samples sets. */
static bool has_common_period(struct cost cost, uint64_t *each)
{
	if (!cost.samples)
		return !cost.period;
	*each = *each ?: cost.period / cost.samples;
	return *each && cost.period % cost.samples == 0 && cost.period / cost.samples == *each;
}

/* `block` is the profile's symbols of one block, by slot. */
static void add_total_row(struct totals_writer *writer, int64_t run, const struct waiting_profile *profile,
			  struct span_symbols block, size_t event)
{
	AUTO_NUMBER_LIST binaries = { 0 };
	AUTO_NUMBER_LIST samples = { 0 };
	AUTO_NUMBER_LIST periods = { 0 };
	AUTO_BUFFER positions = { 0 };
	uint64_t slots = 0, period_per_sample = 0;
	bool is_uniform = true;
	vector_for_each(symbol, &block) {
		struct cost cost = profile->costs[symbol->position * profile->events + event];
		if (event && cost_is_zero(cost))
			continue;
		assert(symbol->slot >= 1 && symbol->slot <= BLOCK_SLOTS);
		slots |= UINT64_C(1) << (symbol->slot - 1);
		if (profile->totals[symbol->position].binary)
			number_list_add(&binaries, symbol->slot - 1, profile->totals[symbol->position].binary);
		number_list_add(&samples, symbol->slot - 1, cost.samples);
		number_list_add(&periods, symbol->slot - 1, cost.period);
		buffer_add_varint(&positions, symbol->position);
		is_uniform &= has_common_period(cost, &period_per_sample);
	}
	if (slots)
		db_copy_row(&writer->total_rows,
			    DB_ARGS(db_i64(run), db_i64(block.items[0].block), db_i64((int64_t)slots),
				    db_i32(profile->test_id), db_i16((int16_t)event),
				    db_text(buffer_text(&binaries.text)), db_text(buffer_text(&samples.text)),
				    db_text(is_uniform ? NULL : buffer_text(&periods.text)),
				    is_uniform ? db_u64(period_per_sample) : db_null(DB_NUMERIC),
				    event ? db_null(DB_BYTES) : db_bytes(buffer_bytes(&positions))));
}

/* `known` is what the span has for the profile's test. */
static struct error *add_rows(struct totals_writer *writer, const struct profile_target *target,
			      const struct waiting_profile *profile, struct span_symbols *known)
{
	AUTO_VECTOR struct span_symbols symbols = find_slots(writer, profile, known);
	TRY(add_span_symbols(writer, target->span, profile, *known, &symbols));
	for (size_t first = 0, end = 0; first < symbols.count; first = end) {
		while (end < symbols.count && symbols.items[end].block == symbols.items[first].block)
			end++;
		struct span_symbols block = { .items = symbols.items + first, .count = end - first };
		for (size_t event = 0; event < profile->events; event++)
			add_total_row(writer, target->run, profile, block, event);
	}
	return NULL;
}

static struct span_symbol read_span_symbol(const struct rows *rows, size_t row)
{
	struct span_symbol symbol = { .block = rows_i64(rows, row, 1),
				      .slot = (uint32_t)rows_i64(rows, row, 2),
				      .symbol_id = rows_i64(rows, row, 3),
				      .fingerprint = (uint64_t)rows_i64(rows, row, 5),
				      .size = (uint64_t)rows_i64(rows, row, 6) };
	if (!rows_is_null(rows, row, 4))
		memcpy(symbol.code.bytes, rows_bytes(rows, row, 4).data, sizeof symbol.code.bytes);
	return symbol;
}

/* The profiles are in the order of their tests' ids. */
static struct error *write_profiles(struct totals_writer *writer, const struct profile_target *target,
				    const struct waiting_profile *profiles, size_t count)
{
	static const char list[] = "SELECT known.*"
				   " FROM unnest($2) WITH ORDINALITY wanted(id, number), LATERAL ("
				   "  SELECT test_id, block_id, slot, symbol_id, code_key, fingerprint, size"
				   "  FROM span_symbol"
				   "  WHERE span_id = $1 AND test_id = wanted.id"
				   "  OFFSET 0) known"
				   " ORDER BY number";
	static const char copy_symbols[] =
		"COPY span_symbol (block_id, symbol_id, span_id, test_id, slot, code_key, fingerprint, size)"
		" FROM STDIN (FORMAT binary)";
	static const char copy_totals[] =
		"COPY symbol_total (run_id, block_id, slots, test_id, event, binaries, samples, periods, period_per_sample, positions)"
		" FROM STDIN (FORMAT binary)";
	AUTO_DB_ARRAY tests = { .type = DB_I32 };
	for (size_t i = 0; i < count; i++)
		db_array_add(&tests, db_i32(profiles[i].test_id));
	SCOPED(rows) rows = NULL;
	TRY(db_query(writer->db, list, DB_ARGS(db_i32((int32_t)target->span), db_array(&tests)), &rows));
	AUTO_VECTOR struct span_symbols known = { 0 };
	for (size_t i = 0, row = 0; i < count; i++) {
		for (known.count = 0; row < rows_count(rows) && rows_i64(rows, row, 0) == profiles[i].test_id; row++)
			vector_push(&known, read_span_symbol(rows, row));
		TRY(add_rows(writer, target, &profiles[i], &known));
	}
	TRY(db_copy(writer->db, copy_symbols, &writer->symbol_rows));
	return db_copy(writer->db, copy_totals, &writer->total_rows);
}

static int compare_test_ids(const void *a, const void *b)
{
	return COMPARE(((const struct waiting_profile *)a)->test_id, ((const struct waiting_profile *)b)->test_id);
}

struct error *totals_writer_finish(struct totals_writer *writer, const struct profile_target *target)
{
	vector_for_each(profile, &writer->profiles)
		profile->test_id = (int32_t)target->test_ids[profile->test];
	vector_sort(&writer->profiles, compare_test_ids);
	for (size_t first = 0, end = 0; first < writer->profiles.count; first = end) {
		for (size_t totals = 0; end < writer->profiles.count && totals < TOTALS_AT_ONCE; end++)
			totals += writer->profiles.items[end].count;
		TRY(write_profiles(writer, target, writer->profiles.items + first, end - first));
	}
	TRY(symbol_batch_store(writer->db, &writer->symbols));
	TRY(code_batch_store(writer->db, &writer->code));
	return target->new_run_of ? search_list_save(writer->db, &writer->search_list, target->new_run_of, target->run,
						     target->test_ids)
				  : NULL;
}
