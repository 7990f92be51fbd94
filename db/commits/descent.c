#include "db/commits/descent.h"

#include "base/names.h"
#include "db/pg/db.h"

enum { IDS_AT_ONCE = 20000 };

/* The commit, which is number 0, and those of its descendants that have been read. */
struct descendants {
	struct names hashes;
	VECTOR(size_t) entries; /* For each, the number of the oldest descendant among itself and its first parents. */
	int64_t last_id;
};

static void descendants_clear(struct descendants *found)
{
	names_clear(&found->hashes);
	vector_clear(&found->entries);
}

/* Reads the graph's commits in a range of ids, both ends included. Parents come before their children. */
static struct error *read_descendants(struct db *db, int64_t graph, int64_t from, int64_t to, struct descendants *found)
{
	enum { ID, HASH, PARENTS };
	static const char sql[] = "SELECT id, hash, parents"
				  " FROM git_commit"
				  " WHERE id BETWEEN $2 AND $3 AND (SELECT graph FROM commit_line WHERE id = line) = $1"
				  " ORDER BY id";
	AUTO_ARENA arena = { 0 };
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(graph), db_i64(from), db_i64(to)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		AUTO_VECTOR struct strings parents = rows_texts(rows, row, PARENTS, &arena);
		size_t own = found->entries.count, index = 0, parent = 0;
		while (index < parents.count && !names_find(&found->hashes, parents.items[index], &parent))
			index++;
		if (own && index == parents.count)
			continue;
		size_t entry = own && index == 0 ? found->entries.items[parent] : own;
		names_add(&found->hashes, rows_text(rows, row, HASH));
		vector_push(&found->entries, entry);
		found->last_id = rows_i64(rows, row, ID);
	}
	return NULL;
}

/* The first candidate of the graph from that id on, or NULL. */
static const struct commit_place *next_candidate(const struct commit_place *candidates, size_t count, int64_t graph,
						 int64_t from)
{
	const struct commit_place *next = NULL;
	for (const struct commit_place *other = candidates; other < candidates + count; other++)
		if (other->graph == graph && other->id >= from && (!next || other->id < next->id))
			next = other;
	return next;
}

struct error *commits_find_descendant(struct db *db, const struct commit_place *commit,
				      const struct commit_place *candidates, size_t count, struct descent *out)
{
	__attribute__((cleanup(descendants_clear))) struct descendants found = { 0 };
	int64_t from = commit->id;
	const struct commit_place *next = next_candidate(candidates, count, commit->graph, from);
	bool is_on_line = next && next->line == commit->line;
	while (next && !is_on_line && found.last_id != next->id) {
		if (from > next->id) {
			next = next_candidate(candidates, count, commit->graph, from);
			continue;
		}
		int64_t to = MIN(next->id, from + IDS_AT_ONCE);
		TRY(read_descendants(db, commit->graph, from, to, &found));
		from = to + 1;
	}
	*out = (struct descent){ .index = next ? (size_t)(next - candidates) : SIZE_MAX };
	size_t entry = next && found.entries.count ? found.entries.items[found.entries.count - 1] : 0;
	if (entry)
		out->merge = order_commit(found.hashes.list.items[entry]);
	return NULL;
}
