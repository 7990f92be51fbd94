#include "db/commits/teaching.h"

#include "base/names.h"
#include "base/text.h"
#include "db/commits/commit_writer.h"
#include "db/locks.h"

/* SQL for the rows of git_commit at the hashes in $1. The limit keeps the planner on the index. */
#define AT_HASHES " FROM unnest($1) wanted, LATERAL (SELECT * FROM git_commit WHERE hash = wanted LIMIT 1) known"

static struct error *query_hashes(struct db *db, const char *sql, struct db_args args, struct arena *arena,
				  struct strings *out)
{
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, args, &rows));
	for (size_t row = 0; row < rows_count(rows); row++)
		vector_push(out, arena_text(arena, rows_text(rows, row, 0)));
	return NULL;
}

struct error *commits_filter_known(struct db *db, struct strings hashes, struct arena *arena, struct strings *out)
{
	AUTO_DB_ARRAY wanted = db_array_of_texts(hashes);
	return query_hashes(db, "SELECT hash" AT_HASHES " ORDER BY id", DB_ARGS(db_array(&wanted)), arena, out);
}

struct error *commits_list_gaps(struct db *db, struct arena *arena, struct strings *out)
{
	static const char sql[] =
		"SELECT hash"
		" FROM (SELECT hash, min(child) child FROM commit_gap GROUP BY 1 ORDER BY 2 DESC LIMIT $1) latest"
		" ORDER BY child";
	return query_hashes(db, sql, DB_ARGS(db_i64(MOST_GAPS)), arena, out);
}

struct batch {
	struct arena arena;
	struct commits commits;
	struct db_array hashes, parents; /* Of the new commits. */
};

static void batch_clear(struct batch *batch)
{
	arena_clear(&batch->arena);
	vector_clear(&batch->commits);
	db_array_clear(&batch->hashes);
	db_array_clear(&batch->parents);
}

static bool has_parents(const struct commit *commit, struct strings parents)
{
	bool is_same = commit->parent_count == parents.count;
	for (size_t i = 0; is_same && i < parents.count; i++)
		is_same = text_equal(commit->parents[i], parents.items[i]);
	return is_same;
}

static struct error *keep_unknown(struct db *db, const struct commit *commits, size_t count, struct batch *batch)
{
	AUTO_DB_ARRAY hashes = { .type = DB_TEXT };
	for (size_t i = 0; i < count; i++)
		db_array_add(&hashes, db_text(commits[i].hash));
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, "SELECT DISTINCT hash, parents" AT_HASHES, DB_ARGS(db_array(&hashes)), &rows));
	AUTO_NAMES known = { 0 };
	for (size_t row = 0; row < rows_count(rows); row++)
		names_add(&known, rows_text(rows, row, 0));
	for (const struct commit *commit = commits; commit < commits + count; commit++) {
		size_t row;
		if (names_find(&known, commit->hash, &row)) {
			AUTO_VECTOR struct strings parents = rows_texts(rows, row, 1, &batch->arena);
			if (!has_parents(commit, parents))
				return error_new(ERR_CONFLICT, "the commit %s is known with other parents",
						 commit->hash);
			continue;
		}
		vector_push(&batch->commits, *commit);
		db_array_add(&batch->hashes, db_text(commit->hash));
		for (size_t i = 0; i < commit->parent_count; i++)
			db_array_add(&batch->parents, db_text(commit->parents[i]));
	}
	return NULL;
}

/*
 * Where the batch fills gaps, deletes the commits that must be numbered again, and puts them in front of it. In a
 * child's graph that is all from the child on. In a graph that it now joins, it is what was learned after the child and
 * can be no ancestor, so that a tip that has been force-pushed away does not become the latest.
 */
static struct error *take_back_descendants(struct db *db, struct batch *batch)
{
	enum { HASH, SUBJECT, TIME, PARENTS };
	static const char fills_gap[] = "SELECT true FROM commit_gap WHERE hash IN (SELECT unnest($1)) LIMIT 1";
	static const char sql[] =
		"WITH child AS (SELECT graph, min(child) id"
		"  FROM commit_gap"
		"  JOIN git_commit ON git_commit.id = child"
		"  JOIN commit_line ON commit_line.id = line"
		"  WHERE commit_gap.hash IN (SELECT unnest($2))"
		"  GROUP BY 1),"
		" joined AS (SELECT graph, greatest(max(known.id) + 1, (SELECT min(id) FROM child)) id" AT_HASHES
		"  JOIN commit_line ON commit_line.id = line"
		"  GROUP BY 1),"
		" cut AS (SELECT graph, min(id) id FROM (TABLE child UNION ALL TABLE joined) both_kinds GROUP BY 1),"
		" taken AS (DELETE FROM git_commit USING commit_line, cut"
		"  WHERE git_commit.id >= (SELECT min(id) FROM child)"
		"   AND commit_line.id = line AND commit_line.graph = cut.graph AND git_commit.id >= cut.id"
		"  RETURNING git_commit.*),"
		" lines AS (DELETE FROM commit_line WHERE id IN (SELECT id FROM taken)),"
		" gaps AS (DELETE FROM commit_gap WHERE child IN (SELECT id FROM taken))"
		" SELECT hash, subject, time, parents FROM taken ORDER BY id";
	int64_t has_gap;
	TRY(db_query_i64(db, fills_gap, DB_ARGS(db_array(&batch->hashes)), &has_gap));
	if (!has_gap)
		return NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&batch->parents), db_array(&batch->hashes)), &rows));
	AUTO_VECTOR struct commits added = batch->commits;
	batch->commits = (struct commits){ 0 };
	for (size_t row = 0; row < rows_count(rows); row++) {
		struct items items = rows_items(rows, row, PARENTS);
		size_t count = items.left;
		const char **parents = arena_alloc(&batch->arena, count + 1, sizeof *parents);
		for (size_t i = 0; i < count; i++)
			parents[i] = items_text(&items, &batch->arena);
		vector_push(&batch->commits, { .hash = arena_text(&batch->arena, rows_text(rows, row, HASH)),
					       .subject = arena_text(&batch->arena, rows_text(rows, row, SUBJECT)),
					       .time = rows_double(rows, row, TIME),
					       .parents = parents,
					       .parent_count = count });
	}
	vector_for_each(commit, &added)
		vector_push(&batch->commits, *commit);
	return NULL;
}

/* A hash has at least seven digits. A match by chance costs only a sort that changes nothing. */
static struct error *check_for_runs(struct db *db, struct commits commits, bool *has_runs)
{
	static const char sql[] = "SELECT count(*) > 0"
				  " FROM run_order"
				  " WHERE lower(left(name, 7)) IN (SELECT left(unnest($1), 7) COLLATE \"C\")";
	AUTO_DB_ARRAY hashes = { .type = DB_TEXT };
	vector_for_each(commit, &commits)
		db_array_add(&hashes, db_text(commit->hash));
	int64_t found;
	TRY(db_query_i64(db, sql, DB_ARGS(db_array(&hashes)), &found));
	*has_runs = found;
	return NULL;
}

struct error *commits_teach(struct db *db, const struct commit *commits, size_t count, struct teaching_result *out)
{
	__attribute__((cleanup(batch_clear))) struct batch batch = { .hashes.type = DB_TEXT, .parents.type = DB_TEXT };
	SCOPED(transaction) transaction = NULL;
	struct teaching_result result = { 0 };
	TRY(db_begin(db, &transaction));
	TRY(lock_commits(db));
	TRY(keep_unknown(db, commits, count, &batch));
	size_t sent = batch.commits.count;
	if (sent) {
		int64_t last_id;
		TRY(db_query_i64(db, "SELECT max(id) FROM git_commit", DB_NO_ARGS, &last_id));
		TRY(take_back_descendants(db, &batch));
		size_t taken_back = batch.commits.count - sent;
		TRY(commits_sort(&batch.commits, (struct strings){ 0 }));
		TRY(commits_write(db, batch.commits, last_id + 1));
		TRY(check_for_runs(db, batch.commits, &result.has_runs));
		result.added = batch.commits.count - taken_back;
	}
	TRY(db_commit(TAKE(transaction)));
	*out = result;
	return NULL;
}
