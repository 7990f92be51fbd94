#include "db/runs/order.h"

#include "base/text.h"
#include "db/pg/db.h"

/* The position that the order has or would get. *is_taken says whether a later order has it now. */
static struct error *find_position(struct db *db, int64_t machine_id, const char *order, double time, int64_t *position,
				   bool *is_taken)
{
	static const char sql[] = "SELECT (SELECT name FROM run_order WHERE id = order_id), position, min(order_time)"
				  " FROM run"
				  " WHERE machine_id = $1 AND position >= 0"
				  " GROUP BY order_id, position"
				  " ORDER BY position";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id)), &rows));
	AUTO_FREE char *name = text_as_utf8(order);
	struct hash_lengths lengths = { 0 };
	size_t count = rows_count(rows), at = count;
	*is_taken = false;
	for (size_t i = 0; i < count; i++) {
		const char *other = rows_text(rows, i, 0);
		if (text_equal(other, name)) {
			*position = rows_i64(rows, i, 1);
			return NULL;
		}
		hash_lengths_add(&lengths, other);
	}
	/* It goes before the first order that is known to be later: by number where both have one, else by time. */
	bool by_time = order_is_hash(name, lengths);
	for (size_t i = count; i-- > 0;) {
		const char *other = rows_text(rows, i, 0);
		bool numbered = !by_time && !order_is_hash(other, lengths);
		int later = (numbered ? order_compare(other, name) : 0) ?: COMPARE(rows_double(rows, i, 2), time);
		if (later > 0)
			at = i;
		else if (numbered || by_time)
			break;
	}
	*position = at < count ? rows_i64(rows, at, 1) : count ? rows_i64(rows, count - 1, 1) + 1 : 0;
	*is_taken = at < count;
	return NULL;
}

struct error *order_assign_position(struct db *db, int64_t machine_id, const char *order, double time,
				    int64_t *position)
{
	static const char shift[] = "UPDATE run"
				    " SET position = position + 1"
				    " WHERE machine_id = $1 AND position >= $2";
	bool is_taken;
	TRY(find_position(db, machine_id, order, time, position, &is_taken));
	return is_taken ? db_exec(db, shift, DB_ARGS(db_i64(machine_id), db_i64(*position)), NULL) : NULL;
}

struct error *order_find_fork(struct db *db, int64_t machine_id, const char *order, double time, int64_t *run)
{
	static const char sql[] = "SELECT id FROM run WHERE machine_id = $1 AND position <= $2"
				  " ORDER BY position DESC, id DESC LIMIT 1";
	int64_t position;
	bool is_taken;
	*run = 0;
	if (!time)
		return NULL;
	TRY(find_position(db, machine_id, order, time, &position, &is_taken));
	return db_query_i64(db, sql, DB_ARGS(db_i64(machine_id), db_i64(position - is_taken)), run);
}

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

struct error *order_shorten(struct db *db, struct order_cache *cache, int64_t run, const char *order,
			    struct short_order *out)
{
	bool is_long_hash = false;
	if (order && strlen(order) > SHORT_HASH_LENGTH)
		TRY(order_check_hash(db, cache, run, order, &is_long_hash));
	*out = (struct short_order){ 0 };
	if (is_long_hash)
		memcpy(out->text, order, SHORT_HASH_LENGTH);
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
