#include "db/profiles.h"

#include "base/hash.h"
#include "base/text.h"
#include "db/blobs.h"
#include "db/pg/db.h"
#include "model/profile_pack.h"

KHASH_INIT(place, int64_t, size_t, 1, hash_u64, kh_int64_hash_equal)

struct loader {
	struct db *db;
	struct stored_profiles *profiles;
	struct db_array ids;
	khash_t(place) *places, *names; /* A profile's index in the list, and a symbol's row in `symbols`. */
	struct rows *symbols;
};

static void loader_clear(struct loader *loader)
{
	stored_profiles_free(loader->profiles);
	db_array_clear(&loader->ids);
	kh_destroy(place, loader->places);
	kh_destroy(place, loader->names);
	rows_free(loader->symbols);
}

/* True if the id is new. */
static bool remember(khash_t(place) *table, int64_t id, size_t place)
{
	int is_new;
	khint_t slot = kh_put(place, table, id, &is_new);
	kh_val(table, slot) = place;
	return is_new;
}

static size_t recall(khash_t(place) *table, int64_t id)
{
	return kh_val(table, kh_get(place, table, id));
}

static struct profile *read_heading(const struct rows *rows, size_t row)
{
	enum profile_origin origin = ORIGIN_PERF;
	while (origin < ORIGIN_XRAY && !text_equal(profile_origin_name(origin), rows_text(rows, row, 4)))
		origin++;
	struct profile *profile = profile_new(rows_text(rows, row, 5), origin);
	profile->threshold = rows_double(rows, row, 6);
	profile->incomplete = rows_bool(rows, row, 7);
	profile->lost = rows_u64(rows, row, 8);
	profile->has_stored_stacks = rows_bool(rows, row, 11);
	for (struct items notes = rows_items(rows, row, 9); notes.left;) {
		struct bytes note = items_bytes(&notes);
		profile_add_note(profile, "%.*s", (int)note.size, note.data);
	}
	return profile;
}

static struct error *load_headings(struct loader *loader, const struct db_array *runs, const char *test)
{
#define HEADINGS \
	"SELECT p.id, run_id, test.name, error, origin, file, threshold, incomplete, lost, notes, test_id, has_stacks"
	static const char of_all[] = HEADINGS " FROM profile p JOIN test ON test.id = test_id"
					      " WHERE run_id = ANY ($1) AND $2 IS NULL ORDER BY test.name";
	static const char of_one[] =
		HEADINGS " FROM test, unnest($1) run(id),"
			 " LATERAL (SELECT * FROM profile WHERE run_id = run.id AND test_id = test.id LIMIT 1) p"
			 " WHERE test.name = $2";
	SCOPED(rows) rows = NULL;
	TRY(db_query(loader->db, test ? of_one : of_all, DB_ARGS(db_array(runs), db_text(test)), &rows));
	struct arena *arena = &loader->profiles->arena;
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct stored_profile stored = { rows_i64(rows, i, 0), rows_i64(rows, i, 1), rows_i64(rows, i, 10),
						 arena_text(arena, rows_text(rows, i, 2)),
						 arena_text(arena, rows_text(rows, i, 3)) };
		stored.profile = stored.error ? NULL : read_heading(rows, i);
		vector_push(&loader->profiles->list, stored);
		remember(loader->places, stored.id, i);
		db_array_add(&loader->ids, db_i64(stored.id));
	}
	return NULL;
}

/* Every query below starts with these. Rows come in any order. */
enum { PROFILE, POSITION, EVENT, SAMPLES, PERIOD, MORE };
/* OFFSET 0 keeps the planner to the index, however stale its statistics. */
#define OF_EACH_PROFILE(columns, table)                                                                       \
	"SELECT part.* FROM unnest($1) wanted, LATERAL (SELECT profile_id, position, " columns " FROM " table \
	" WHERE profile_id = wanted OFFSET 0) part"

#define item_at(vector, rows, row)                                        \
	({                                                                \
		size_t position_ = (size_t)rows_i64(rows, row, POSITION); \
		while ((vector)->count <= position_)                      \
			vector_add(vector);                               \
		&(vector)->items[position_];                              \
	})

static struct cost cost_at(const struct rows *rows, size_t row, int column)
{
	return (struct cost){ rows_u64(rows, row, column), rows_u64(rows, row, column + 1) };
}

/* True for an item's first row. */
static bool set_cost(struct profile *profile, struct cost **costs, const struct rows *rows, size_t row)
{
	bool is_first = !*costs;
	*costs = *costs ?: profile_new_costs(profile);
	(*costs)[rows_i64(rows, row, EVENT)] = cost_at(rows, row, SAMPLES);
	return is_first;
}

typedef void row_reader(const struct loader *loader, struct profile *profile, const struct rows *rows, size_t row);

static void read_event(const struct loader *loader UNUSED, struct profile *profile, const struct rows *rows, size_t row)
{
	*item_at(&profile->events, rows, row) =
		(struct profile_event){ arena_text(&profile->arena, rows_text(rows, row, EVENT)),
					cost_at(rows, row, SAMPLES), cost_at(rows, row, MORE) };
}

static void read_binary(const struct loader *loader UNUSED, struct profile *profile, const struct rows *rows,
			size_t row)
{
	struct profile_binary *binary = item_at(&profile->binaries, rows, row);
	if (!set_cost(profile, &binary->costs, rows, row))
		return;
	binary->build_id = arena_text(&profile->arena, rows_text(rows, row, MORE));
	binary->path = arena_text(&profile->arena, rows_text(rows, row, MORE + 1));
}

static void read_symbol(const struct loader *loader, struct profile *profile, const struct rows *rows, size_t row)
{
	struct profile_symbol *symbol = item_at(&profile->symbols, rows, row);
	if (!set_cost(profile, &symbol->costs, rows, row))
		return;
	size_t named = recall(loader->names, rows_i64(rows, row, MORE + 1));
	symbol->binary = (uint32_t)rows_i64(rows, row, MORE);
	symbol->name = arena_text(&profile->arena, rows_text(loader->symbols, named, 1));
	symbol->raw_name = arena_text(&profile->arena, rows_text(loader->symbols, named, 2)) ?: symbol->name;
}

static void read_unresolved(const struct loader *loader UNUSED, struct profile *profile, const struct rows *rows,
			    size_t row)
{
	struct profile_unresolved *unresolved = item_at(&profile->unresolved, rows, row);
	set_cost(profile, &unresolved->costs, rows, row);
	unresolved->binary = rows_is_null(rows, row, MORE) ? NO_BINARY : (uint32_t)rows_i64(rows, row, MORE);
	unresolved_reason_parse(rows_text(rows, row, MORE + 1), &unresolved->reason);
}

/* Each name once, since runs of one test and tests of one run share most of them. */
static struct error *load_names(struct loader *loader, const struct rows *totals)
{
	static const char sql[] =
		"SELECT s.* FROM unnest($1) wanted, LATERAL (SELECT id, name, raw_name FROM symbol WHERE id = wanted LIMIT 1) s";
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	for (size_t i = 0; i < rows_count(totals); i++)
		if (remember(loader->names, rows_i64(totals, i, MORE + 1), 0))
			db_array_add(&ids, db_i64(rows_i64(totals, i, MORE + 1)));
	TRY(db_query(loader->db, sql, DB_ARGS(db_array(&ids)), &loader->symbols));
	if (rows_count(loader->symbols) != ids.count)
		return error_new(ERR_SYSTEM, "the table symbol lacks names that stored totals use");
	for (size_t i = 0; i < ids.count; i++)
		remember(loader->names, rows_i64(loader->symbols, i, 0), i);
	return NULL;
}

static struct error *load_totals(struct loader *loader)
{
	static const struct {
		const char *sql;
		row_reader *read;
	} parts[] = {
		{ OF_EACH_PROFILE("name, samples, period, below_samples, below_period", "profile_event"), read_event },
		{ OF_EACH_PROFILE("event, samples, period, build_id, (SELECT path FROM binary_path WHERE id = path_id)",
				  "profile_binary"),
		  read_binary },
		{ OF_EACH_PROFILE("event, samples, period, binary_position, symbol_id", "symbol_total"), read_symbol },
		{ OF_EACH_PROFILE("event, samples, period, binary_position, reason", "profile_unresolved"),
		  read_unresolved },
	};
	for (size_t part = 0; part < COUNT_OF(parts) && loader->ids.count; part++) {
		SCOPED(rows) rows = NULL;
		TRY(db_query(loader->db, parts[part].sql, DB_ARGS(db_array(&loader->ids)), &rows));
		if (parts[part].read == read_symbol)
			TRY(load_names(loader, rows));
		for (size_t i = 0; i < rows_count(rows); i++)
			parts[part].read(
				loader,
				loader->profiles->list.items[recall(loader->places, rows_i64(rows, i, PROFILE))]
					.profile,
				rows, i);
	}
	return NULL;
}

struct error *profiles_load_across(struct db *db, const int64_t *runs, size_t count, const char *test,
				   struct stored_profiles **out)
{
	__attribute__((cleanup(loader_clear))) struct loader loader = {
		db, NEW(struct stored_profiles), { .type = DB_I64 }, kh_init(place), kh_init(place)
	};
	AUTO_DB_ARRAY run_ids = db_array_of_ids(runs, count);
	SCOPED(transaction) snapshot = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(load_headings(&loader, &run_ids, test));
	TRY(load_totals(&loader));
	*out = TAKE(loader.profiles);
	return NULL;
}

struct error *profiles_load(struct db *db, int64_t run, const char *test, struct stored_profiles **out)
{
	return profiles_load_across(db, &run, 1, test, out);
}

static struct error *load_detail(struct db *db, int64_t id, enum profile_parts parts, struct profile *profile)
{
	static const char detail[] =
		"SELECT CASE WHEN $2 THEN hits END, CASE WHEN $3 THEN stacks END FROM profile_detail WHERE profile_id = $1";
	static const char code[] =
		"SELECT (SELECT packed FROM code WHERE key = wanted LIMIT 1)"
		" FROM profile_detail, unnest(code_keys) WITH ORDINALITY k(wanted, n) WHERE profile_id = $1 ORDER BY n";
	SCOPED(rows) blobs = NULL;
	SCOPED(rows) codes = NULL;
	AUTO_BUFFER plain = { 0 };
	TRY(db_query(db, detail, DB_ARGS(db_i64(id), db_bool(parts & PROFILE_CODE), db_bool(parts & PROFILE_STACKS)),
		     &blobs));
	for (int column = 0; column < 2 && rows_count(blobs); column++) {
		if (rows_is_null(blobs, 0, column))
			continue;
		TRY(blob_expand(rows_bytes(blobs, 0, column), &plain));
		TRY((column == 0 ? profile_unpack_hits : profile_unpack_stacks)(buffer_bytes(&plain), profile));
	}
	if (parts & PROFILE_CODE)
		TRY(db_query(db, code, DB_ARGS(db_i64(id)), &codes));
	for (size_t i = 0; codes && i < MIN(rows_count(codes), profile->symbols.count); i++) {
		if (rows_is_null(codes, i, 0))
			continue;
		TRY(blob_expand(rows_bytes(codes, i, 0), &plain));
		profile->symbols.items[i].code =
			(struct bytes){ arena_copy(&profile->arena, plain.data, plain.size), plain.size };
	}
	return NULL;
}

static struct error *only_test(struct db *db, int64_t run, char **test)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT min(name), count(*) FROM profile JOIN test ON test.id = test_id WHERE run_id = $1",
		     DB_ARGS(db_i64(run)), &rows));
	if (!rows_i64(rows, 0, 1))
		return error_new(ERR_NOT_FOUND, "the run %" PRId64 " has no profiles", run);
	if (rows_i64(rows, 0, 1) > 1)
		return error_new(ERR_USAGE,
				 "the run %" PRId64 " has %" PRId64 " profiles: name a test, such as --test %s", run,
				 rows_i64(rows, 0, 1), rows_text(rows, 0, 0));
	*test = xstrdup(rows_text(rows, 0, 0));
	return NULL;
}

struct error *profile_load(struct db *db, int64_t run, const char *test, enum profile_parts parts, struct profile **out)
{
	SCOPED(transaction) snapshot = NULL;
	SCOPED(stored_profiles) found = NULL;
	AUTO_FREE char *name = xstrdup(test);
	TRY(db_begin_snapshot(db, &snapshot));
	if (!name)
		TRY(only_test(db, run, &name));
	TRY(profiles_load(db, run, name, &found));
	struct stored_profile *stored = found->list.items;
	if (!stored)
		return error_new(ERR_NOT_FOUND, "the run %" PRId64 " has no profile of %s", run, name);
	if (stored->error)
		return error_new(ERR_NOT_FOUND, "the profile of %s in the run %" PRId64 " failed: %s", name, run,
				 stored->error);
	TRY(load_detail(db, stored->id, parts, stored->profile));
	*out = TAKE(stored->profile);
	return NULL;
}

static int compare_test(const void *test, const void *stored)
{
	return strcmp(test, ((const struct stored_profile *)stored)->test);
}

struct stored_profile *stored_profiles_find(const struct stored_profiles *profiles, const char *test)
{
	return profiles->list.count ? bsearch(test, profiles->list.items, profiles->list.count,
					      sizeof *profiles->list.items, compare_test)
				    : NULL;
}

void stored_profiles_free(struct stored_profiles *profiles)
{
	if (!profiles)
		return;
	vector_for_each(stored, &profiles->list)
		profile_free(stored->profile);
	vector_clear(&profiles->list);
	arena_clear(&profiles->arena);
	free(profiles);
}
