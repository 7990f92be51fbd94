#include "views/search/function_search.h"

#include <math.h>

#include "base/distinct_count.h"
#include "db/pg/db.h"
#include "db/profiles/search_list.h"
#include "db/renames/joined_tests.h"

struct searched_run {
	int64_t id, suite_id;
	const char *suite, *machine, *branch;
	struct buffer list;
	bool has_match;
};

/* A listed name in one suite, in the test where its share is greatest. */
struct found_function {
	char *name;
	const struct searched_run *run;
	struct search_total best;
	VECTOR(int64_t) test_ids; /* Of all that have it, with repeats. */
};

struct function_search {
	struct arena arena;
	const struct search_words *words;
	bool with_files; /* The words are sought in FILE:NAME. Otherwise "main" would find all statics of main.c. */
	VECTOR(struct searched_run) runs; /* The newest first. */
	/* The best `wanted` so far are among them, in no order and with repeats until keep_best() is called. */
	VECTOR(struct found_function) found;
	size_t wanted;
	struct found_function
		last_wanted; /* Nothing worse is needed. It is a copy, and zeroed until there are enough. */
	struct distinct_count matches;
	struct search_reader reader;
	struct joined_tests joined;
	struct buffer folded_names;
};

static void function_search_clear(struct function_search *search)
{
	vector_for_each(run, &search->runs)
		buffer_clear(&run->list);
	vector_for_each(function, &search->found) {
		free(function->name);
		vector_clear(&function->test_ids);
	}
	vector_clear(&search->runs);
	vector_clear(&search->found);
	vector_clear(&search->joined);
	distinct_count_clear(&search->matches);
	search_reader_clear(&search->reader);
	buffer_clear(&search->folded_names);
	arena_clear(&search->arena);
}

/* Below zero if a is greater. An unknown share comes last. */
static int compare_shares(double a, double b)
{
	return COMPARE(isnan(b) ? -1 : b, isnan(a) ? -1 : a);
}

static int compare_names(const void *left, const void *right)
{
	const struct found_function *a = left, *b = right;
	return strcmp(a->name, b->name) ?: COMPARE(a->run->suite_id, b->run->suite_id);
}

static int compare_rank(const void *left, const void *right)
{
	const struct found_function *a = left, *b = right;
	return compare_shares(a->best.share, b->best.share) ?: compare_names(a, b) ?: COMPARE(b->run->id, a->run->id);
}

static int compare_names_then_rank(const void *a, const void *b)
{
	return compare_names(a, b) ?: compare_rank(a, b);
}

/* Leaves the best `wanted`, each once, the best first. */
static void keep_best(struct function_search *search)
{
	vector_sort(&search->found, compare_names_then_rank);
	struct found_function *found = search->found.items;
	if (!found)
		return;
	size_t distinct = 0;
	vector_for_each(function, &search->found)
		if (distinct && compare_names(function, &found[distinct - 1]) == 0)
			free(function->name);
		else
			found[distinct++] = *function;
	search->found.count = distinct;
	vector_sort(&search->found, compare_rank);
	while (search->found.count > search->wanted)
		free(found[--search->found.count].name);
	if (search->found.count == search->wanted)
		search->last_wanted = found[search->wanted - 1];
}

/* Keeps the reader's present name if it may be among the best. */
static void consider(struct function_search *search, const struct searched_run *run)
{
	struct found_function fresh = { .name = (char *)search->reader.name, .run = run };
	vector_for_each(total, &search->reader.totals)
		if (!fresh.best.test_id || compare_shares(total->share, fresh.best.share) < 0)
			fresh.best = *total;
	if (search->last_wanted.name && compare_rank(&fresh, &search->last_wanted) >= 0)
		return;
	fresh.name = xstrdup(fresh.name);
	vector_push(&search->found, fresh);
	if (search->found.count == 2 * search->wanted)
		keep_best(search);
}

static struct error *read_totals(struct function_search *search)
{
	TRY(search_reader_read_totals(&search->reader));
	vector_for_each(total, &search->reader.totals)
		total->test_id = joined_tests_apply(&search->joined, total->test_id);
	return NULL;
}

static struct error *add_match(struct function_search *search, struct searched_run *run)
{
	distinct_count_add(&search->matches, (uint64_t)run->suite_id, search->reader.name);
	run->has_match = true;
	TRY(read_totals(search));
	consider(search, run);
	return NULL;
}

static const char *without_file(const char *listed)
{
	const char *end = strchr(listed, SEARCH_FILE_END);
	return end ? end + 1 : listed;
}

static void fold_names(struct function_search *search)
{
	struct buffer *folded = &search->folded_names;
	search_fold(search->reader.names, folded);
	for (size_t i = 0; search->with_files && i < folded->size; i++)
		if (folded->data[i] == SEARCH_FILE_END)
			folded->data[i] = ':';
}

static struct error *rank_matches(struct function_search *search, struct searched_run *run)
{
	TRY(search_reader_open(&search->reader, buffer_bytes(&run->list)));
	fold_names(search);
	if (!search->folded_names.size)
		return NULL;
	/* `next` is the folded form of the name that the reader comes to next. */
	const char *next = (const char *)search->folded_names.data, *end = next + search->folded_names.size;
	assert(search->words->list.items);
	const char *word = search->words->list.items[0];
	for (const char *hit; (hit = memmem(next, (size_t)(end - next), word, strlen(word)));) {
		const char *name;
		do {
			name = next;
			next += strlen(name) + 1;
			if (!search_reader_next(&search->reader))
				return error_new(ERR_SYSTEM, "the search list of the run %" PRId64 " is damaged",
						 run->id);
		} while (next <= hit);
		name = without_file(name);
		if (search_words_fit(search->words, hit >= name, name))
			TRY(add_match(search, run));
	}
	return NULL;
}

/* The found functions must be in the order of their names, as the list is. */
static struct error *gather_tests(struct function_search *search, const struct searched_run *run)
{
	struct search_reader *reader = &search->reader;
	TRY(search_reader_open(reader, buffer_bytes(&run->list)));
	bool has_name = search_reader_next(reader);
	vector_for_each(function, &search->found) {
		while (has_name && strcmp(reader->name, function->name) < 0)
			has_name = search_reader_next(reader);
		if (!has_name || strcmp(reader->name, function->name) != 0 || function->run->suite_id != run->suite_id)
			continue;
		TRY(read_totals(search));
		vector_for_each(total, &reader->totals)
			vector_push(&function->test_ids, total->test_id);
	}
	return NULL;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static size_t count_tests(struct found_function *function)
{
	size_t count = 0;
	vector_sort(&function->test_ids, compare_ids);
	vector_for_each(id, &function->test_ids)
		count += id == function->test_ids.items || id[-1] != *id;
	return count;
}

static struct error *write_function(struct db *db, struct found_function *function, json_t *list)
{
	static const char sql[] = "SELECT binaries[$3 + 1], (SELECT name FROM test WHERE id = $2)"
				  " FROM profile"
				  " WHERE run_id = $1 AND test_id = $2";
	const struct search_total *best = &function->best;
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(function->run->id), db_i64(best->test_id), db_i32((int32_t)best->binary)),
		     &rows));
	const char *name = without_file(function->name);
	AUTO_FREE char *file =
		name == function->name ? NULL : xasprintf("%.*s", (int)(name - 1 - function->name), function->name);
	if (rows_count(rows))
		json_push(list,
			  json_pack("{so so so* so so so sI so so so}", "suite", json_text(function->run->suite),
				    "name", json_text(name), "source_file", file ? json_text(file) : NULL, "binary",
				    json_text(rows_text(rows, 0, 0)), "machine", json_text(function->run->machine),
				    "branch", json_text(function->run->branch), "run", (json_int_t)function->run->id,
				    "test", json_text(rows_text(rows, 0, 1)), "share", json_number(best->share),
				    "tests", json_u64(count_tests(function))));
	return NULL;
}

static struct error *load_runs(struct db *db, const char *suite, struct function_search *search)
{
	static const char sql[] = "SELECT searched.id, suite.id, suite.name, machine.name, branch"
				  " FROM suite, " MACHINES_AND_SEARCHED_RUNS
				  " WHERE suite.id = machine.suite_id AND ($1 IS NULL OR suite.name = $1)"
				  " ORDER BY 1 DESC";
	enum { RUN, SUITE_ID, SUITE, MACHINE, BRANCH };
	SCOPED(rows) rows = NULL;
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	TRY(db_query(db, sql, DB_ARGS(db_text(suite)), &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct searched_run *run = vector_add(&search->runs);
		*run = (struct searched_run){ .id = rows_i64(rows, i, RUN),
					      .suite_id = rows_i64(rows, i, SUITE_ID),
					      .suite = arena_text(&search->arena, rows_text(rows, i, SUITE)),
					      .machine = arena_text(&search->arena, rows_text(rows, i, MACHINE)),
					      .branch = arena_text(&search->arena, rows_text(rows, i, BRANCH)) };
		TRY(search_list_load(db, run->id, &run->list));
		db_array_add(&ids, db_i64(run->id));
	}
	return joined_tests_load(db, &ids, &search->joined);
}

static void drop_first(struct function_search *search, size_t count)
{
	struct found_function *found = vector_items(&search->found);
	size_t kept = 0;
	for (size_t i = 0; i < search->found.count; i++)
		if (i < count)
			free(found[i].name);
		else
			found[kept++] = found[i];
	search->found.count = kept;
}

struct error *search_functions(struct db *db, const struct search_query *query, const struct search_words *words,
			       struct search_result *out)
{
	__attribute__((cleanup(function_search_clear))) struct function_search search = {
		.words = words,
		.with_files = strchr(query->text, ':'),
		.wanted = (size_t)(query->offset + query->limit),
	};
	TRY(load_runs(db, query->suite, &search));
	vector_for_each(run, &search.runs)
		TRY(rank_matches(&search, run));
	keep_best(&search);
	drop_first(&search, (size_t)query->offset);

	vector_sort(&search.found, compare_names);
	vector_for_each(run, &search.runs)
		if (run->has_match)
			TRY(gather_tests(&search, run));
	vector_sort(&search.found, compare_rank);
	AUTO_JSON list = json_array();
	vector_for_each(function, &search.found)
		TRY(write_function(db, function, list));
	*out = (struct search_result){ .list = TAKE(list), .count = distinct_count_total(&search.matches) };
	return NULL;
}
