#include "views/function_search.h"

#include <math.h>

#include "db/pg/db.h"
#include "db/profiles/search_list.h"
#include "db/renames/joined_tests.h"
#include "views/search.h"

struct searched_run {
	int64_t id;
	const char *machine, *branch;
	struct buffer list;
	bool has_match;
};

/* A name, in the test where its share is greatest. */
struct found_function {
	char *name;
	const struct searched_run *run;
	struct search_total best;
	VECTOR(int64_t) test_ids; /* Of all that have it, with repeats. */
};

struct function_search {
	struct arena arena;
	struct strings words;		     /* In lower case, the longest first. */
	VECTOR(struct searched_run) runs;    /* The newest first. */
	VECTOR(struct found_function) found; /* The best first. */
	struct search_reader reader;
	struct joined_tests joined;
	struct buffer lower_names;
};

static void function_search_clear(struct function_search *search)
{
	vector_for_each(run, &search->runs)
		buffer_clear(&run->list);
	vector_for_each(function, &search->found) {
		free(function->name);
		vector_clear(&function->test_ids);
	}
	vector_clear(&search->words);
	vector_clear(&search->runs);
	vector_clear(&search->found);
	vector_clear(&search->joined);
	search_reader_clear(&search->reader);
	buffer_clear(&search->lower_names);
	arena_clear(&search->arena);
}

/* Only ASCII letters, as ILIKE does for the other names. Eight at a time, since there may be 100 MB of them. */
static void copy_in_lower_case(struct bytes text, struct buffer *out)
{
	const uint64_t ones = 0x0101010101010101;
	out->size = 0;
	buffer_add(out, text.data, text.size);
	memset(buffer_reserve(out, sizeof ones), 0, sizeof ones);
	for (size_t at = 0; at < text.size; at += sizeof ones) {
		uint64_t bytes;
		memcpy(&bytes, out->data + at, sizeof bytes);
		uint64_t low = bytes & 0x7f * ones;
		uint64_t is_upper = (low + (0x80 - 'A') * ones) & ~(low + (0x7f - 'Z') * ones) & ~bytes & 0x80 * ones;
		bytes |= is_upper >> 2;
		memcpy(out->data + at, &bytes, sizeof bytes);
	}
}

/* Below zero if a is greater. An unknown share comes last. */
static int compare_shares(double a, double b)
{
	return COMPARE(isnan(b) ? -1 : b, isnan(a) ? -1 : a);
}

static int compare_rank(const void *left, const void *right)
{
	const struct found_function *a = left, *b = right;
	return compare_shares(a->best.share, b->best.share) ?: strcmp(a->name, b->name);
}

/* Keeps the reader's present name if it is among the best so far. */
static void consider(struct function_search *search, const struct searched_run *run)
{
	struct found_function fresh = { .name = (char *)search->reader.name, .run = run };
	vector_for_each(total, &search->reader.totals)
		if (!fresh.best.test_id || compare_shares(total->share, fresh.best.share) < 0)
			fresh.best = *total;
	struct found_function *found = vector_items(&search->found);
	size_t count = search->found.count, at = 0;
	if (count == SEARCH_MOST && compare_rank(&fresh, &found[count - 1]) >= 0)
		return;
	while (at < count && strcmp(found[at].name, fresh.name) != 0)
		at++;
	if (at < count && compare_rank(&fresh, &found[at]) >= 0)
		return;
	if (at == count && count < SEARCH_MOST)
		vector_add(&search->found);
	found = search->found.items;
	at = MIN(at, (size_t)SEARCH_MOST - 1);
	free(found[at].name);
	for (; at > 0 && compare_rank(&fresh, &found[at - 1]) < 0; at--)
		found[at] = found[at - 1];
	fresh.name = xstrdup(fresh.name);
	found[at] = fresh;
}

static bool has_other_words(const struct function_search *search, const char *name)
{
	for (size_t i = 1; i < search->words.count; i++)
		if (!strstr(name, search->words.items[i]))
			return false;
	return true;
}

static struct error *read_totals(struct function_search *search)
{
	TRY(search_reader_read_totals(&search->reader));
	vector_for_each(total, &search->reader.totals)
		total->test_id = joined_tests_apply(&search->joined, total->test_id);
	return NULL;
}

static struct error *rank_matches(struct function_search *search, struct searched_run *run)
{
	struct search_reader *reader = &search->reader;
	TRY(search_reader_open(reader, buffer_bytes(&run->list)));
	copy_in_lower_case(reader->names, &search->lower_names);
	assert(search->words.count && search->words.items);
	const char *lower = (const char *)search->lower_names.data, *word = search->words.items[0];
	for (size_t from = 0; from < reader->names.size;) {
		const char *hit = memmem(lower + from, reader->names.size - from, word, strlen(word));
		if (!hit)
			break;
		const char *before = memrchr(lower + from, 0, (size_t)(hit - lower) - from);
		const char *name = before ? before + 1 : lower + from;
		from = (size_t)(hit - lower) + strlen(hit) + 1;
		if (!has_other_words(search, name))
			continue;
		const char *original = (const char *)reader->names.data + (name - lower);
		while (reader->name != original)
			if (!search_reader_next(reader))
				return error_new(ERR_SYSTEM, "the search list of the run %" PRId64 " is damaged",
						 run->id);
		run->has_match = true;
		TRY(read_totals(search));
		consider(search, run);
	}
	return NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct found_function *)a)->name, ((const struct found_function *)b)->name);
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
		if (!has_name || strcmp(reader->name, function->name) != 0)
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
	if (rows_count(rows))
		json_push(list,
			  json_pack("{so so so so sI so so so}", "name", json_text(function->name), "binary",
				    json_text(rows_text(rows, 0, 0)), "machine", json_text(function->run->machine),
				    "branch", json_text(function->run->branch), "run", (json_int_t)function->run->id,
				    "test", json_text(rows_text(rows, 0, 1)), "share", json_number(best->share),
				    "tests", json_u64(count_tests(function))));
	return NULL;
}

static int compare_lengths(const void *a, const void *b)
{
	return COMPARE(strlen(*(const char *const *)b), strlen(*(const char *const *)a));
}

static struct error *load_runs(struct db *db, struct function_search *search)
{
	static const char sql[] =
		"SELECT searched.id, name, branch FROM " MACHINES_AND_SEARCHED_RUNS " ORDER BY 1 DESC";
	SCOPED(rows) rows = NULL;
	AUTO_DB_ARRAY ids = { .type = DB_I64 };
	TRY(db_query(db, sql, DB_NO_ARGS, &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct searched_run *run = vector_add(&search->runs);
		*run = (struct searched_run){ .id = rows_i64(rows, i, 0),
					      .machine = arena_text(&search->arena, rows_text(rows, i, 1)),
					      .branch = arena_text(&search->arena, rows_text(rows, i, 2)) };
		TRY(search_list_load(db, run->id, &run->list));
		db_array_add(&ids, db_i64(run->id));
	}
	return joined_tests_load(db, &ids, &search->joined);
}

struct error *search_functions(struct db *db, struct strings words, json_t **out)
{
	__attribute__((cleanup(function_search_clear))) struct function_search search = { 0 };
	SCOPED(transaction) snapshot = NULL;
	vector_for_each(word, &words) {
		copy_in_lower_case(bytes_of_text(*word), &search.lower_names);
		vector_push(&search.words, arena_text(&search.arena, buffer_text(&search.lower_names)));
	}
	vector_sort(&search.words, compare_lengths);
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(load_runs(db, &search));
	vector_for_each(run, &search.runs)
		TRY(rank_matches(&search, run));

	vector_sort(&search.found, compare_names);
	vector_for_each(run, &search.runs)
		if (run->has_match)
			TRY(gather_tests(&search, run));
	vector_sort(&search.found, compare_rank);
	AUTO_JSON list = json_array();
	vector_for_each(function, &search.found)
		TRY(write_function(db, function, list));
	*out = TAKE(list);
	return NULL;
}
