#include "views/function_tests.h"

#include "base/text.h"
#include "db/pg/db.h"
#include "db/profiles/profiles.h"
#include "db/runs/runs.h"
#include "model/binary_choice.h"
#include "model/functions/function_choice.h"
#include "model/functions/name_query.h"
#include "model/functions/suite_functions.h"
#include "views/original_symbol.h"

/* One function, with its clones, in one test. */
struct hot_function {
	const struct stored_profile *stored;
	const struct profile_symbol *original; /* Or else its hottest clone. */
	const char *event;
	size_t number; /* In the suite. */
	struct cost cost, total;
	bool is_wanted; /* Not if it is a namesake from another source file. */
};

struct hot_functions {
	struct arena arena;
	struct name_query wanted, in_any_file;
	struct suite_functions suite;
	VECTOR(struct hot_function) list;
};

static void hot_functions_clear(struct hot_functions *all)
{
	arena_clear(&all->arena);
	name_query_clear(&all->wanted);
	name_query_clear(&all->in_any_file);
	suite_functions_clear(&all->suite);
	vector_clear(&all->list);
}

/* Adds the tests that have a symbol of this name, or of its identity, in some run of the same span. */
static struct error *find_tests(struct db *db, struct run_ref run, struct hot_functions *all, struct strings *tests)
{
	/* It starts from the run, since a function that every test calls has rows in every span. */
	static const char sql[] =
		"WITH wanted AS MATERIALIZED (SELECT id FROM symbol WHERE name IN ($1, $2, $3) OR identity = $3)"
		" SELECT (SELECT name FROM test WHERE id = item.test_id)"
		" FROM run, LATERAL (SELECT * FROM span_symbol WHERE span_id = run.span_id OFFSET 0) item"
		" WHERE run.id = ANY ($4) AND (symbol_id IN (SELECT id FROM wanted)) IS TRUE"
		" GROUP BY item.test_id";
	AUTO_VECTOR struct run_ids ids = { 0 };
	TRY(run_ids_add(db, run, &ids));
	AUTO_DB_ARRAY runs = db_array_of_ids(ids.items, ids.count);
	AUTO_BUFFER identity = { 0 };
	symbol_identity(all->wanted.name, &identity);
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql,
		     DB_ARGS(db_text(all->wanted.text), db_text(all->wanted.name), db_text(buffer_text(&identity)),
			     db_array(&runs)),
		     &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		vector_push(tests, arena_text(&all->arena, rows_text(rows, i, 0)));
	return NULL;
}

/* The symbol need not be one that the profile lists. */
static size_t number_in_suite(struct hot_functions *all, const struct profile *profile, struct profile_symbol symbol)
{
	struct profile only = { .binaries = { .items = profile->binaries.items, .count = profile->binaries.count },
				.symbols = { .items = &symbol, .count = 1 } };
	size_t number;
	suite_functions_add(&all->suite, &only, &number);
	return number;
}

static bool is_jit_code(const struct hot_function *function)
{
	return binary_is_jit_code(function->stored->profile->binaries.items[function->original->binary].path);
}

/* Within a test, binaries stay apart even if their code is equal, as in a comparison. Only JIT code adds up. */
static bool belongs_to(const struct hot_function *function, const struct profile_symbol *symbol, size_t number)
{
	return function->number == number && (function->original->binary == symbol->binary || is_jit_code(function));
}

static void add_test(struct hot_functions *all, const struct stored_profile *stored, const char *event_name)
{
	const struct profile *profile = stored->profile;
	struct event_sum event;
	SCOPED(error) lacks_event = event_sum_choose(profile, event_name, &event);
	if (lacks_event)
		return;
	size_t first = all->list.count;
	vector_for_each(symbol, &profile->symbols) {
		if (name_query_fit(&all->in_any_file, symbol) < NAME_OF_FUNCTION &&
		    !text_equal(symbol->name, all->wanted.text))
			continue;
		size_t number = number_in_suite(all, profile, *symbol), at = first;
		while (at < all->list.count && !belongs_to(&all->list.items[at], symbol, number))
			at++;
		if (at == all->list.count)
			vector_push(&all->list, { .stored = stored,
						  .event = event_sum_name(profile, &event, &all->arena),
						  .number = number,
						  .total = event_sum_total(profile, &event, COVERS_ALL) });
		struct hot_function *function = &all->list.items[at];
		function->original = original_symbol(function->original, symbol);
		function->is_wanted |= name_query_fit(&all->wanted, symbol) >= NAME_OF_FUNCTION;
		cost_add(&function->cost, event_sum_cost(&event, symbol->costs));
	}
}

/* Whether the function is in the binary that the query names. `own` is the profile of the query's test, or NULL. */
static bool is_in_same_binary(struct hot_functions *all, const struct hot_function *function, const struct profile *own,
			      const enum binary_fit *fits)
{
	struct profile_symbol symbol = *function->original;
	if (function->stored->profile == own && !is_jit_code(function))
		return fits[symbol.binary] != FIT_NONE;
	for (symbol.binary = 0; own && symbol.binary < own->binaries.count; symbol.binary++)
		if (fits[symbol.binary] != FIT_NONE && number_in_suite(all, own, symbol) == function->number)
			return true;
	return false;
}

static int compare_shares(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;
	return COMPARE(cost_percent(b->cost, b->total), cost_percent(a->cost, a->total))
		       ?: strcmp(a->stored->test, b->stored->test) ?: COMPARE(a->number, b->number);
}

static json_t *function_json(const struct hot_function *function, struct arena *arena)
{
	const struct profile_symbol *symbol = function->original;
	const char *unit = event_unit(function->event);
	return json_pack("{so so so so so so so*}", "test", json_text(function->stored->test), "binary",
			 json_text(function->stored->profile->binaries.items[symbol->binary].path), "qualified_name",
			 json_text(qualified_name(arena, symbol, symbol->name)), "event", json_text(function->event),
			 "period", json_number((double)function->cost.period), "share",
			 json_number(cost_percent(function->cost, function->total) / 100), "unit",
			 unit ? json_text(unit) : NULL);
}

static json_t *list_json(struct hot_functions *all, const struct function_tests_query *query,
			 const struct stored_profiles *profiles)
{
	bool has_place = query->test && query->binary;
	const struct stored_profile *stored = has_place ? stored_profiles_find(profiles, query->test) : NULL;
	const struct profile *own = stored ? stored->profile : NULL;
	AUTO_FREE enum binary_fit *fits = own ? binaries_choose(own, NULL, query->binary) : NULL;
	json_t *list = json_array();
	vector_for_each(function, &all->list) {
		if (!function->is_wanted || cost_is_zero(function->cost))
			continue;
		json_t *row = function_json(function, &all->arena);
		if (has_place)
			json_put(row, "same_binary", json_boolean(is_in_same_binary(all, function, own, fits)));
		json_push(list, row);
	}
	return list;
}

struct error *function_tests_load(struct db *db, const struct function_tests_query *query, json_t **out)
{
	__attribute__((cleanup(hot_functions_clear))) struct hot_functions all = { .wanted = name_query_of(
											   query->symbol) };
	all.in_any_file = name_query_of(all.wanted.name);
	AUTO_VECTOR struct strings tests = { 0 };
	SCOPED(stored_profiles) profiles = NULL;
	TRY(find_tests(db, query->run, &all, &tests));
	if (!tests.count) {
		*out = json_array();
		return NULL;
	}
	if (query->test)
		vector_push(&tests, query->test);
	TRY(profiles_load_chosen(db, query->run, tests, &profiles));
	vector_for_each(stored, &profiles->list)
		if (stored->profile)
			add_test(&all, stored, query->event);
	vector_sort(&all.list, compare_shares);
	*out = list_json(&all, query, profiles);
	return NULL;
}
