#include "db/runs/order.h"

#include <stdio.h>

#include "base/text.h"
#include "db/commits/commits.h"
#include "db/pg/db.h"

struct error *order_find_or_add(struct db *db, int64_t suite_id, const char *name, int64_t *id)
{
	/* The lock keeps the order from being deleted along with another machine's run. */
	static const char find[] = "SELECT id FROM run_order WHERE suite_id = $1 AND name = $2 FOR KEY SHARE";
	static const char add[] =
		"INSERT INTO run_order (suite_id, name) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id";
	struct db_args order = DB_ARGS(db_i64(suite_id), db_text(name));
	for (*id = 0; !*id;) {
		TRY(db_query_i64(db, find, order, id));
		if (!*id)
			TRY(db_query_i64(db, add, order, id));
	}
	return NULL;
}

static int compare_runs(const void *a, const void *b)
{
	return COMPARE(((const struct cached_run *)a)->id, ((const struct cached_run *)b)->id);
}

static const struct cached_run *find_cached(const struct order_cache *cache, int64_t run)
{
	if (!cache->runs.count)
		return NULL;
	return bsearch(&(struct cached_run){ .id = run }, cache->runs.items, cache->runs.count,
		       sizeof *cache->runs.items, compare_runs);
}

static struct error *cache_machine_of(struct db *db, struct order_cache *cache, int64_t run)
{
	static const char sql[] = "SELECT run.id, run_order.name"
				  " FROM run"
				  " JOIN run_order ON run_order.id = order_id"
				  " WHERE machine_id = (SELECT machine_id FROM run WHERE id = $1)";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run)), &rows));
	struct hash_lengths lengths = { 0 };
	for (size_t row = 0; row < rows_count(rows); row++)
		hash_lengths_add(&lengths, rows_text(rows, row, 1));
	for (size_t row = 0; row < rows_count(rows); row++)
		vector_push(&cache->runs, { .id = rows_i64(rows, row, 0), .lengths = lengths });
	vector_sort(&cache->runs, compare_runs);
	return NULL;
}

struct error *order_check_hash(struct db *db, struct order_cache *cache, int64_t run, const char *order, bool *is_hash)
{
	if (order_is_ambiguous(order) && !find_cached(cache, run))
		TRY(cache_machine_of(db, cache, run));
	const struct cached_run *cached = find_cached(cache, run);
	*is_hash = order_is_hash(order, cached ? cached->lengths : (struct hash_lengths){ 0 });
	return NULL;
}

struct error *order_respell(struct db *db, int64_t machine_id, struct arena *arena, const char **order)
{
	enum { NAME, RUN };
	static const char sql[] = "SELECT name, min(run.id)"
				  " FROM run"
				  " JOIN run_order ON run_order.id = order_id"
				  " WHERE machine_id = $1 AND " ORDERS_BEGIN_ALIKE(
					  "name", "$2") " GROUP BY name"
							" ORDER BY name = $2 DESC, length(name) DESC, name";
	SCOPED(rows) rows = NULL;
	if (!machine_id || !*order_commit(*order).text)
		return NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id), db_text(*order)), &rows));
	if (!rows_count(rows) || text_equal(rows_text(rows, 0, NAME), *order))
		return NULL;
	AUTO_ORDER_CACHE cache = { 0 };
	TRY(cache_machine_of(db, &cache, rows_i64(rows, 0, RUN)));
	struct hash_lengths lengths = cache.runs.count ? cache.runs.items[0].lengths : (struct hash_lengths){ 0 };
	const char *longest = NULL;
	for (size_t row = 0; row < rows_count(rows); row++) {
		const char *name = rows_text(rows, row, NAME);
		if (!order_is_same_hash(name, *order, lengths))
			continue;
		longest = longest ?: name;
		if (!order_is_same_hash(name, longest, lengths))
			return NULL;
	}
	if (!longest)
		return NULL;
	/* If only the longer of the two is known, the shorter fits several commits. */
	struct commit_place commits[2];
	TRY(commits_find(db, (const char *[]){ *order, longest }, 2, commits));
	if (commits[0].id == commits[1].id)
		*order = arena_text(arena, longest);
	return NULL;
}

struct error *order_shorten(struct db *db, struct order_cache *cache, int64_t run, const char *order,
			    struct short_order *out)
{
	bool is_long_hash = false;
	if (strlen(order_commit(order).text) > SHORT_HASH_LENGTH)
		TRY(order_check_hash(db, cache, run, order, &is_long_hash));
	*out = (struct short_order){ 0 };
	if (is_long_hash)
		snprintf(out->text, sizeof out->text, "%.*s%s", SHORT_HASH_LENGTH, order,
			 order_is_dirty(order) ? DIRTY_SUFFIX : "");
	return NULL;
}

struct error *order_find_runs(struct db *db, const struct order_filter *filter, struct db_array *runs)
{
	enum { RUN, ORDER, IS_EXACT };
	static const char sql[] =
		"SELECT run.id, o.name, o.name = $1 is_exact"
		" FROM run"
		" JOIN run_order o ON o.id = order_id"
		" JOIN machine m ON m.id = machine_id"
		" JOIN suite s ON s.id = m.suite_id"
		" WHERE (o.name = $1 OR " ORDER_HAS_PREFIX(
			"o.name", "$1",
			"$2") ")"
			      "  AND ($3 IS NULL OR m.id = $3) AND ($4 IS NULL OR s.name = $4) AND ($5 IS NULL OR m.name = $5)"
			      " ORDER BY is_exact DESC";
	if (!filter->order)
		return NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_text(filter->order), db_i32(SHORTEST_HASH_PREFIX), db_id(filter->machine_id),
			     db_text(filter->suite), db_text(filter->machine)),
		     &rows));
	AUTO_ORDER_CACHE orders = { 0 };
	bool has_exact = rows_count(rows) && rows_bool(rows, 0, IS_EXACT);
	for (size_t row = 0; row < rows_count(rows); row++) {
		int64_t run = rows_i64(rows, row, RUN);
		bool fits = rows_bool(rows, row, IS_EXACT);
		if (!has_exact)
			TRY(order_check_hash(db, &orders, run, rows_text(rows, row, ORDER), &fits));
		if (fits)
			db_array_add(runs, db_i64(run));
	}
	return NULL;
}

void order_cache_clear(struct order_cache *cache)
{
	vector_clear(&cache->runs);
}
