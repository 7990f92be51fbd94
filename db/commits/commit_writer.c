#include "db/commits/commit_writer.h"

#include "base/names.h"
#include "db/pg/columns.h"

#define NO_NODE SIZE_MAX

/* A new commit, or a parent of one. */
struct node {
	int64_t line, depth; /* The line is 0 for an unknown parent. */
	int64_t graph;	     /* As stored, or for a new commit its own id. */
	size_t joined;	     /* A node of the same graph, or itself for the one that names the graph. */
	size_t heir;	     /* The child that goes on with its line, or NO_NODE. */
	bool has_stored_heir;
};

struct writer {
	struct commits commits;
	int64_t first_id;
	struct names hashes; /* The commits' and then their other parents', numbered like `nodes`. */
	struct node *nodes;
};

static void writer_clear(struct writer *writer)
{
	names_clear(&writer->hashes);
	free(writer->nodes);
}

static size_t parent_node(const struct writer *writer, size_t commit, size_t parent)
{
	size_t index = NO_NODE;
	if (parent < writer->commits.items[commit].parent_count)
		names_find(&writer->hashes, writer->commits.items[commit].parents[parent], &index);
	return index;
}

static struct node *graph_node(const struct writer *writer, size_t index)
{
	struct node *nodes = writer->nodes;
	while (nodes[index].joined != index)
		index = nodes[index].joined = nodes[nodes[index].joined].joined;
	return &nodes[index];
}

/* The older graph gives its name. */
static void join_graphs(const struct writer *writer, size_t one, size_t other)
{
	struct node *a = graph_node(writer, one), *b = graph_node(writer, other);
	if (a->graph < b->graph)
		b->joined = a->joined;
	else
		a->joined = b->joined;
}

static struct error *find_stored_parents(struct db *db, struct writer *writer)
{
	enum { NUMBER, LINE, DEPTH, GRAPH, HAS_HEIR };
	static const char sql[] = "SELECT number, line, depth, (SELECT graph FROM commit_line WHERE id = line) graph,"
				  "  (SELECT true FROM git_commit WHERE (line, depth) = (known.line, known.depth + 1))"
				  " FROM unnest($1) WITH ORDINALITY parent(wanted, number),"
				  " LATERAL (SELECT * FROM git_commit WHERE hash = wanted LIMIT 1) known"
				  " ORDER BY graph";
	size_t count = writer->commits.count, previous = NO_NODE;
	AUTO_DB_ARRAY hashes = db_array_of_texts(
		(struct strings){ writer->hashes.list.items + count, writer->hashes.list.count - count });
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_array(&hashes)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		size_t index = count + (size_t)rows_i64(rows, row, NUMBER) - 1;
		struct node *node = &writer->nodes[index];
		node->line = rows_i64(rows, row, LINE);
		node->depth = rows_i64(rows, row, DEPTH);
		node->graph = rows_i64(rows, row, GRAPH);
		node->has_stored_heir = rows_bool(rows, row, HAS_HEIR);
		if (previous != NO_NODE && writer->nodes[previous].graph == node->graph)
			join_graphs(writer, previous, index);
		previous = index;
	}
	return NULL;
}

static void cut_into_lines(const struct writer *writer)
{
	struct node *nodes = writer->nodes;
	/* The last child is the heir, since a side line comes before the merge that goes on with the main line. */
	for (size_t i = 0; i < writer->commits.count; i++) {
		size_t parent = parent_node(writer, i, 0);
		if (parent != NO_NODE && !nodes[parent].has_stored_heir)
			nodes[parent].heir = i;
	}
	for (size_t i = 0; i < writer->commits.count; i++) {
		size_t parent = parent_node(writer, i, 0);
		nodes[i].line = nodes[i].graph = writer->first_id + (int64_t)i;
		if (parent != NO_NODE && nodes[parent].line) {
			nodes[i].depth = nodes[parent].depth + 1;
			if (nodes[parent].heir == i)
				nodes[i].line = nodes[parent].line;
		}
		for (size_t number = 0; (parent = parent_node(writer, i, number)) != NO_NODE; number++)
			if (nodes[parent].line)
				join_graphs(writer, i, parent);
	}
}

static struct error *write_commits(struct db *db, const struct writer *writer)
{
	AUTO_BUFFER rows = { 0 };
	AUTO_DB_ARRAY parents = { .type = DB_TEXT };
	for (size_t i = 0; i < writer->commits.count; i++) {
		const struct commit *commit = &writer->commits.items[i];
		db_array_reset(&parents);
		for (size_t number = 0; number < commit->parent_count; number++)
			db_array_add(&parents, db_text(commit->parents[number]));
		db_copy_row(&rows, DB_ARGS(db_i64(writer->first_id + (int64_t)i), db_i64(writer->nodes[i].line),
					   db_i32((int32_t)writer->nodes[i].depth), db_time(commit->time),
					   db_text(commit->hash), db_array(&parents), db_text(commit->subject)));
	}
	return db_copy(db, "COPY git_commit (id, line, depth, time, hash, parents, subject) FROM STDIN (FORMAT binary)",
		       &rows);
}

static struct error *write_lines_and_gaps(struct db *db, const struct writer *writer)
{
	static const char add_lines[] =
		"INSERT INTO commit_line (id, graph, parent_line, depth) SELECT * FROM unnest($1, $2, $3, $4)";
	static const char add_gaps[] =
		"INSERT INTO commit_gap (hash, child) SELECT * FROM unnest($1, $2) ON CONFLICT DO NOTHING";
	AUTO_DB_COLUMNS lines = { 0 };
	AUTO_DB_COLUMNS gaps = { 0 };
	const struct node *nodes = writer->nodes;
	for (size_t i = 0; i < writer->commits.count; i++) {
		int64_t id = writer->first_id + (int64_t)i;
		size_t parent = parent_node(writer, i, 0);
		if (nodes[i].line == id)
			db_columns_add_row(&lines, DB_ARGS(db_i64(id), db_i64(graph_node(writer, i)->graph),
							   db_i64(parent == NO_NODE ? 0 : nodes[parent].line),
							   db_i64(nodes[i].depth)));
		for (size_t number = 0; (parent = parent_node(writer, i, number)) != NO_NODE; number++)
			if (!nodes[parent].line)
				db_columns_add_row(
					&gaps, DB_ARGS(db_text(writer->commits.items[i].parents[number]), db_i64(id)));
	}
	TRY(db_exec_columns(db, add_lines, &lines));
	return db_exec_columns(db, add_gaps, &gaps);
}

static struct error *rename_joined_graphs(struct db *db, const struct writer *writer)
{
	static const char sql[] = "UPDATE commit_line"
				  " SET graph = joined"
				  " FROM (SELECT DISTINCT * FROM unnest($1, $2)) renamed(former, joined)"
				  " WHERE graph = former";
	AUTO_DB_COLUMNS renamed = { 0 };
	for (size_t i = writer->commits.count; i < writer->hashes.list.count; i++) {
		int64_t former = writer->nodes[i].graph, joined = graph_node(writer, i)->graph;
		if (former != joined)
			db_columns_add_row(&renamed, DB_ARGS(db_i64(former), db_i64(joined)));
	}
	return db_exec_columns(db, sql, &renamed);
}

struct error *commits_write(struct db *db, struct commits commits, int64_t first_id)
{
	__attribute__((cleanup(writer_clear))) struct writer writer = { .commits = commits, .first_id = first_id };
	vector_for_each(commit, &commits)
		names_add(&writer.hashes, commit->hash);
	vector_for_each(commit, &commits)
		for (size_t i = 0; i < commit->parent_count; i++)
			names_add(&writer.hashes, commit->parents[i]);
	writer.nodes = xcalloc(writer.hashes.list.count + 1, sizeof *writer.nodes);
	for (size_t i = 0; i < writer.hashes.list.count; i++)
		writer.nodes[i] = (struct node){ .joined = i, .heir = NO_NODE };
	TRY(find_stored_parents(db, &writer));
	cut_into_lines(&writer);
	TRY(write_commits(db, &writer));
	TRY(write_lines_and_gaps(db, &writer));
	return rename_joined_graphs(db, &writer);
}
