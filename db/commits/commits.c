#include "db/commits/commits.h"

#include "db/pg/db.h"
#include "model/order.h"

/* SQL for the one commit whose hash starts with `prefix`. The limit keeps the planner on the index. */
#define COMMIT_AT(prefix)                                                       \
	"(SELECT * FROM (SELECT *, count(*) OVER () fits"                       \
	" FROM (SELECT * FROM git_commit"                                       \
	"  WHERE hash >= " prefix " COLLATE \"C\" AND hash < " prefix " || 'g'" \
	"  ORDER BY hash LIMIT 2) first_two) counted"                           \
	" WHERE fits = 1)"

struct error *commits_find(struct db *db, const char *const *orders, size_t count, struct commit_place *out)
{
	enum { INDEX, ID, GRAPH, LINE, DEPTH, TIME };
	static const char sql[] = "SELECT index, id, (SELECT graph FROM commit_line WHERE id = line), line, depth, time"
				  " FROM unnest($1, $2) wanted(index, prefix), LATERAL " COMMIT_AT(
					  "prefix") " found"
						    " WHERE EXISTS (SELECT FROM commit_line)";
	AUTO_DB_ARRAY indexes = { .type = DB_I64 };
	AUTO_DB_ARRAY prefixes = { .type = DB_TEXT };
	for (size_t i = 0; i < count; i++) {
		struct hash_text prefix = order_commit(orders[i]);
		out[i] = (struct commit_place){ 0 };
		if (*prefix.text) {
			db_array_add(&indexes, db_i64((int64_t)i));
			db_array_add(&prefixes, db_text(prefix.text));
		}
	}
	if (!indexes.count)
		return NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&indexes), db_array(&prefixes)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		out[rows_i64(rows, row, INDEX)] = (struct commit_place){ .id = rows_i64(rows, row, ID),
									 .graph = rows_i64(rows, row, GRAPH),
									 .line = rows_i64(rows, row, LINE),
									 .depth = rows_i64(rows, row, DEPTH),
									 .time = rows_double(rows, row, TIME) };
	return NULL;
}

struct error *commit_subject(struct db *db, const char *order, struct arena *arena, const char **out)
{
	struct hash_text prefix = order_commit(order);
	*out = NULL;
	if (!*prefix.text)
		return NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT subject FROM " COMMIT_AT("$1") " found", DB_ARGS(db_text(prefix.text)), &rows));
	if (rows_count(rows))
		*out = arena_text(arena, rows_text(rows, 0, 0));
	return NULL;
}

enum { RANGE_INDEX, RANGE_TOTAL, RANGE_HASH, RANGE_SUBJECT, RANGE_TIME };

/* `places` has the two ends of each range in turn. A range whose ends meet gets at least one row. */
static struct error *query_ranges(struct db *db, const struct commit_place *places, size_t count, size_t limit,
				  struct rows **out)
{
	/* A line is younger than its parent, so stepping down from the younger of the two brings them together. */
	static const char sql[] =
		"SELECT index, total, hash, subject, time"
		" FROM unnest($1) index, LATERAL ("
		" WITH RECURSIVE walk(from_line, from_depth, to_line, to_depth) AS ("
		"  SELECT $2[2 * index + 1], $3[2 * index + 1], $2[2 * index + 2], $3[2 * index + 2]"
		"  UNION ALL"
		"  SELECT CASE id WHEN from_line THEN parent_line ELSE from_line END,"
		"   CASE id WHEN from_line THEN depth - 1 ELSE from_depth END,"
		"   CASE id WHEN to_line THEN parent_line ELSE to_line END,"
		"   CASE id WHEN to_line THEN depth - 1 ELSE to_depth END"
		"  FROM walk, LATERAL (SELECT * FROM commit_line WHERE id = greatest(from_line, to_line) LIMIT 1) younger"
		"  WHERE from_line <> to_line)"
		" SELECT tip - fork AS total, listed.*"
		" FROM (SELECT least(from_depth, to_depth) fork, $3[2 * index + 2] tip"
		"  FROM walk WHERE from_line = to_line AND to_line <> 0) met"
		" LEFT JOIN LATERAL (SELECT hash, subject, time, depth"
		"  FROM (SELECT DISTINCT to_line, to_depth FROM walk) part,"
		"  LATERAL (SELECT * FROM git_commit"
		"   WHERE line = to_line AND depth > greatest(fork, tip - $4) AND depth <= to_depth"
		"   ORDER BY depth LIMIT $4) on_line) listed ON true) found"
		" ORDER BY index, depth DESC";
	AUTO_DB_ARRAY indexes = { .type = DB_I32 };
	AUTO_DB_ARRAY lines = { .type = DB_I64 };
	AUTO_DB_ARRAY depths = { .type = DB_I64 };
	for (size_t i = 0; i < count; i++)
		if (places[2 * i].id && places[2 * i].graph == places[2 * i + 1].graph)
			db_array_add(&indexes, db_i32((int32_t)i));
	if (!indexes.count)
		return NULL;
	for (size_t i = 0; i < 2 * count; i++) {
		db_array_add(&lines, db_i64(places[i].line));
		db_array_add(&depths, db_i64(places[i].depth));
	}
	return db_query(db, sql,
			DB_ARGS(db_array(&indexes), db_array(&lines), db_array(&depths),
				db_i64((int64_t)MIN(limit, INT32_MAX))),
			out);
}

struct error *commits_between_each(struct db *db, const struct range_ends *ends, size_t count, size_t limit,
				   struct arena *arena, struct commit_range *out)
{
	AUTO_FREE const char **orders = xcalloc(2 * count, sizeof *orders);
	AUTO_FREE struct commit_place *places = xcalloc(2 * count, sizeof *places);
	for (size_t i = 0; i < count; i++) {
		orders[2 * i] = ends[i].from;
		orders[2 * i + 1] = ends[i].to;
	}
	SCOPED(rows) rows = NULL;
	TRY(commits_find(db, orders, 2 * count, places));
	TRY(query_ranges(db, places, count, limit, &rows));
	for (size_t i = 0; i < count; i++)
		out[i] = (struct commit_range){ .knows_to = places[2 * i + 1].id != 0 };
	if (!rows)
		return NULL;
	struct listed_commit *items = arena_alloc(arena, rows_count(rows) + 1, sizeof *items);
	for (size_t row = 0; row < rows_count(rows); row++) {
		struct commit_range *range = &out[rows_i64(rows, row, RANGE_INDEX)];
		range->is_known = true;
		range->total = (size_t)rows_i64(rows, row, RANGE_TOTAL);
		range->items = range->items ?: &items[row];
		if (rows_is_null(rows, row, RANGE_HASH))
			continue;
		items[row] = (struct listed_commit){ .hash = arena_text(arena, rows_text(rows, row, RANGE_HASH)),
						     .subject = arena_text(arena, rows_text(rows, row, RANGE_SUBJECT)),
						     .time = rows_double(rows, row, RANGE_TIME) };
		range->count++;
	}
	return NULL;
}

struct error *commits_between(struct db *db, const char *from, const char *to, size_t limit, struct arena *arena,
			      struct commit_range *out)
{
	return commits_between_each(db, &(struct range_ends){ from, to }, 1, limit, arena, out);
}

/* The latest of the candidates `ids` among the commit's first parents, or 0. */
static struct error *find_on_lines(struct db *db, const struct commit_place *commit, const struct db_array *ids,
				   int64_t oldest, int64_t *found)
{
	static const char sql[] =
		"WITH RECURSIVE path(line, last_depth) AS ("
		"  SELECT $1, $2"
		"  UNION ALL"
		"  SELECT parent_line, (depth - 1)::bigint"
		"  FROM path, LATERAL (SELECT * FROM commit_line WHERE id = line LIMIT 1) own"
		"  WHERE line > $4)"
		" SELECT max(id) FROM git_commit JOIN path USING (line) WHERE id = ANY ($3) AND depth <= last_depth";
	return db_query_i64(db, sql,
			    DB_ARGS(db_i64(commit->line), db_i64(commit->depth), db_array(ids), db_i64(oldest)), found);
}

/* The same through any parent, among those from `oldest` on. */
static struct error *find_by_walking(struct db *db, const struct commit_place *commit, const struct db_array *ids,
				     int64_t oldest, int64_t *found)
{
	static const char sql[] =
		"WITH RECURSIVE ancestor AS ("
		"  SELECT id, parents FROM git_commit WHERE id = $1"
		"  UNION"
		"  SELECT parent.*"
		"  FROM ancestor, unnest(parents) wanted,"
		"  LATERAL (SELECT id, parents FROM git_commit WHERE hash = wanted LIMIT 1) parent"
		"  WHERE parent.id >= $3)"
		" SELECT max(id) FROM (SELECT id FROM ancestor LIMIT 20000) nearest WHERE id = ANY ($2)";
	return db_query_i64(db, sql, DB_ARGS(db_i64(commit->id), db_array(ids), db_i64(oldest)), found);
}

/* The ids of the candidates that may be ancestors later than `after`. Returns the least. */
static int64_t choose_candidates(const struct commit_place *commit, const struct commit_place *candidates, size_t count,
				 int64_t after, struct db_array *ids)
{
	int64_t oldest = commit->id;
	db_array_reset(ids);
	for (const struct commit_place *other = candidates; other < candidates + count; other++) {
		if (other->graph == commit->graph && other->id > after && other->id <= commit->id) {
			db_array_add(ids, db_i64(other->id));
			oldest = MIN(oldest, other->id);
		}
	}
	return oldest;
}

struct error *commits_find_ancestor(struct db *db, const struct commit_place *commit,
				    const struct commit_place *candidates, size_t count, size_t *index)
{
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	int64_t first_parent = 0, merged = 0;
	int64_t oldest = choose_candidates(commit, candidates, count, 0, &ids);
	if (ids.count)
		TRY(find_on_lines(db, commit, &ids, oldest, &first_parent));
	oldest = choose_candidates(commit, candidates, count, first_parent, &ids);
	if (ids.count)
		TRY(find_by_walking(db, commit, &ids, oldest, &merged));
	int64_t found = merged ?: first_parent;
	*index = SIZE_MAX;
	for (size_t i = count; found && i-- > 0;)
		if (candidates[i].id == found)
			*index = i;
	return NULL;
}
