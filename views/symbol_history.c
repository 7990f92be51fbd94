#include "views/symbol_history.h"

#include <assert.h>
#include <math.h>

#include "base/text.h"
#include "db/profiles/profiles.h"
#include "model/binary_choice.h"
#include "model/functions/function_choice.h"
#include "model/functions/function_label.h"
#include "model/functions/function_tracks.h"
#include "model/functions/name_query.h"
#include "model/identity.h"
#include "views/original_symbol.h"

enum { HOTTEST_SYMBOLS = 8 };

/* One function's costs, at only those points where it has any. */
struct sparse_costs {
	const char *binary, *name, *source_file;
	const struct profile_symbol *original; /* The latest. A clone stands in only where it is not listed. */
	const char *needed_file;	       /* The original's file, if it has a namesake. */
	enum name_fit name_fit;		       /* The best of its symbols, among those in a binary that fits. */
	VECTOR(struct point_cost {
		size_t point;
		uint64_t period;
		const char *binary;
		const struct profile_symbol *hottest;
	}) costs;
	double peak_share;
	enum binary_fit fit; /* The best of its binaries. FIT_NONE unless it has the wanted name. */
	bool is_wanted;
};

struct cost_table {
	struct name_query wanted;
	struct function_tracks tracks;
	VECTOR(struct sparse_costs) functions; /* By track. */
	VECTOR(struct cost_point) points;
};

static void cost_table_clear(struct cost_table *table)
{
	name_query_clear(&table->wanted);
	function_tracks_clear(&table->tracks);
	vector_for_each(function, &table->functions)
		vector_clear(&function->costs);
	vector_clear(&table->functions);
	vector_clear(&table->points);
}

static struct cost_point point_of(const struct history_run *run, const struct profile *profile,
				  const struct event_sum *event)
{
	uint64_t total = event_sum_total(profile, event, COVERS_ALL).period, unresolved = 0;
	vector_for_each(row, &profile->unresolved)
		unresolved += event_sum_cost(event, row->costs).period;
	return (struct cost_point){
		.run = *run,
		.total = total,
		.other = total - unresolved,
		.unresolved = unresolved,
		.at_most = (double)total * profile->threshold / 100,
		.incomplete = profile->incomplete,
	};
}

/* A function's clones, and code that it was folded into, fit as well as it does. */
static void add_fit(struct cost_table *table, const struct history_query *query, struct sparse_costs *function,
		    const struct profile_symbol *symbol, enum binary_fit fit)
{
	enum name_fit name_fit = query->symbol ? name_query_fit(&table->wanted, symbol) : NAME_EXACT;
	if (name_fit == NAME_OTHER)
		return;
	function->fit = MAX(function->fit, fit);
	function->name_fit = MAX(function->name_fit, MIN(name_fit, NAME_OF_ALIAS));
}

static void add_costs(struct cost_table *table, const struct history_query *query, size_t point,
		      const struct event_sum *event)
{
	const struct profile *profile = table->tracks.profiles.items[point].profile;
	const size_t *tracks = table->tracks.profiles.items[point].tracks;
	AUTO_FREE enum binary_fit *fits = query->binary ? binaries_choose(profile, NULL, query->binary) : NULL;
	struct cost total = event_sum_total(profile, event, COVERS_ALL);
	for (size_t i = 0; i < profile->symbols.count; i++) {
		const struct profile_symbol *symbol = &profile->symbols.items[i];
		assert(tracks[i] < table->functions.count);
		struct sparse_costs *function = &table->functions.items[tracks[i]];
		const char *binary = profile->binaries.items[symbol->binary].path;
		enum binary_fit fit = fits ? fits[symbol->binary] : FIT_WHOLE_PATH;
		bool is_new = !text_equal(function->name, symbol->name) || !text_equal(function->binary, binary) ||
			      !text_equal(function->source_file, symbol->source_file);
		if (fit != FIT_NONE && (is_new || symbol->aliases.count))
			add_fit(table, query, function, symbol, fit);
		if (!function->costs.count || function->costs.items[function->costs.count - 1].point != point)
			vector_push(&function->costs, { .point = point, .binary = binary, .hottest = symbol });
		struct point_cost *cost = &function->costs.items[function->costs.count - 1];
		function->original = original_symbol(cost->period ? function->original : NULL, symbol);
		if (!cost->period) {
			function->binary = binary;
			function->name = symbol->name;
			function->source_file = symbol->source_file;
		} else if (!text_equal(function->name, symbol->name)) {
			function->name = name_without_suffixes(&table->tracks.arena, function->name);
		}
		struct cost own = event_sum_cost(event, symbol->costs);
		cost->period += own.period;
		function->peak_share = fmax(function->peak_share, cost_percent(own, total));
	}
}

static void want_best_fits(struct cost_table *table)
{
	enum name_fit best_name = NAME_OF_FAMILY;
	enum binary_fit best = FIT_OTHER_RUN;
	vector_for_each(function, &table->functions)
		best_name = MAX(best_name, function->name_fit);
	vector_for_each(function, &table->functions)
		if (function->name_fit == best_name)
			best = MAX(best, function->fit);
	vector_for_each(function, &table->functions)
		function->is_wanted = function->name_fit == best_name && function->fit == best;
}

/* The one that counts, or NULL. `next` is the index of the first profile that is of no earlier order. */
static const struct stored_profile *profile_of_order(const struct test_runs *runs, const struct test_order *order,
						     const struct stored_profiles *profiles, size_t *next)
{
	const struct stored_profile *best = NULL;
	for (size_t row = order->first_row; row < order->first_row + order->row_count; row++) {
		if (*next == profiles->list.count || profiles->list.items[*next].run != runs->ids.items[row])
			continue;
		const struct stored_profile *stored = &profiles->list.items[(*next)++];
		best = !best || stored_profile_compare(stored, best) < 0 ? stored : best;
	}
	return best;
}

static void find_needed_files(struct cost_table *table)
{
	struct listed_functions list = { 0 };
	vector_for_each(function, &table->functions) {
		function->needed_file = function->original->source_file;
		vector_push(&list, { function->binary, function->name, &function->needed_file });
	}
	drop_needless_files(&list);
}

static void fill_table(struct cost_table *table, const struct history_query *query, const struct test_runs *runs,
		       const struct stored_profiles *profiles, const char *event_name)
{
	AUTO_VECTOR VECTOR(struct event_sum) events = { 0 }; /* By point. */
	size_t next = 0;
	vector_for_each(order, &runs->orders) {
		const struct stored_profile *stored = profile_of_order(runs, order, profiles, &next);
		if (!stored || !stored->profile)
			continue;
		struct event_sum event;
		SCOPED(error) lacks_event = event_sum_choose(stored->profile, event_name, &event);
		if (lacks_event)
			continue;
		vector_push(&table->points, point_of(&order->run, stored->profile, &event));
		vector_push(&events, event);
		function_tracks_add(&table->tracks, stored->profile);
	}
	function_tracks_find(&table->tracks);
	while (table->functions.count < table->tracks.list.count)
		vector_add(&table->functions);
	for (size_t point = 0; point < events.count; point++)
		add_costs(table, query, point, &events.items[point]);
	want_best_fits(table);
	find_needed_files(table);
}

static int compare_wanted_and_hottest_first(const void *left, const void *right)
{
	const struct sparse_costs *a = left, *b = right;
	int order = COMPARE(b->is_wanted, a->is_wanted) ?: COMPARE(b->peak_share, a->peak_share);
	return order ?: strcmp(a->name, b->name) ?: strcmp(a->binary, b->binary);
}

static void list_spellings(const struct sparse_costs *function, struct arena *arena, struct function_costs *listed)
{
	const struct function_spelling *last = NULL;
	arena_list_init(&listed->spellings, arena, function->costs.count);
	vector_for_each(cost, &function->costs) {
		const char *name = qualified_name(arena, cost->hottest, cost->hottest->name);
		if (last && text_equal(last->binary, cost->binary) && text_equal(last->qualified_name, name))
			continue;
		struct function_spelling *fresh = arena_list_add(&listed->spellings);
		*fresh = (struct function_spelling){ .point = cost->point,
						     .binary = arena_text(arena, cost->binary),
						     .qualified_name = arena_text(arena, name) };
		last = fresh;
	}
}

/* Lists the function, and takes its costs out of each point's `other`. */
static void list_function(const struct sparse_costs *function, bool is_named, struct arena *arena,
			  struct symbol_history *history)
{
	uint64_t *costs = arena_alloc(arena, history->points.count, sizeof *costs);
	vector_for_each(cost, &function->costs) {
		assert(cost->point < history->points.count);
		costs[cost->point] = cost->period;
		history->points.items[cost->point].other -= cost->period;
	}
	vector_push(&history->symbols,
		    { .binary = arena_text(arena, function->binary),
		      .name = arena_text(arena, function->name),
		      .source_file = arena_text(arena, function->needed_file),
		      .qualified_name = arena_text(arena, qualified_name(arena, function->original, function->name)),
		      .is_loose = function->name_fit == NAME_OF_FAMILY,
		      .costs = costs });
	if (is_named)
		list_spellings(function, arena, &history->symbols.items[history->symbols.count - 1]);
}

static struct error *no_such_function(const struct cost_table *table, const struct history_query *query)
{
	const char *similar = NULL;
	vector_for_each(function, &table->functions)
		if (!similar && !query->binary && strstr(function->name, query->symbol))
			similar = function->name;
	return error_new(ERR_NOT_FOUND, "%s%s%s is above the threshold in no profile of %s%s%s", query->symbol,
			 query->binary ? " in " : "", query->binary ?: "", query->test,
			 similar ? "; give a whole name, such as " : "", similar ?: "");
}

/* The latest profile that has the event. If none has, the latest with any, whose events an error can then list. */
static const struct profile *latest_profile(const struct stored_profiles *profiles, const char *event)
{
	const struct profile *latest = NULL;
	for (size_t i = profiles->list.count; i--;) {
		const struct profile *profile = profiles->list.items[i].profile;
		if (!profile || !profile->events.count)
			continue;
		struct event_sum sum;
		SCOPED(error) lacks_event = event_sum_choose(profile, event, &sum);
		if (!lacks_event)
			return profile;
		latest = latest ?: profile;
	}
	return latest;
}

static struct error *add_history(struct db *db, const struct history_query *query, const struct test_runs *runs,
				 void *context)
{
	struct symbol_histories *histories = context;
	SCOPED(stored_profiles) profiles = NULL;
	TRY(profiles_load_across(db, runs->ids.items, runs->ids.count, runs->name.test, &profiles));
	const struct profile *latest = latest_profile(profiles, query->event);
	if (!latest)
		return NULL;
	struct event_sum event;
	TRY(event_sum_choose(latest, query->event, &event));
	const char *event_name = event_sum_name(latest, &event, &profiles->arena);

	__attribute__((cleanup(cost_table_clear))) struct cost_table table = { .wanted = name_query_of(query->symbol
													       ?: "") };
	fill_table(&table, query, runs, profiles, event_name);
	vector_sort(&table.functions, compare_wanted_and_hottest_first);
	if (query->symbol && !(table.functions.count && table.functions.items[0].is_wanted))
		return no_such_function(&table, query);

	struct arena *arena = &histories->arena;
	struct symbol_history *history = vector_add(&histories->list);
	history->name = runs->name;
	history->event = arena_text(arena, event_name);
	if (event.count > 1)
		vector_push(&history->events, history->event);
	vector_for_each(each, &latest->events)
		vector_push(&history->events, arena_text(arena, each->name));
	vector_for_each(point, &table.points)
		vector_push(&history->points, *point);
	vector_for_each(function, &table.functions)
		if (function->is_wanted && (query->symbol || history->symbols.count < HOTTEST_SYMBOLS))
			list_function(function, query->symbol, arena, history);
	return NULL;
}

struct error *symbol_histories_load(struct db *db, const struct history_query *query, struct symbol_histories **out)
{
	SCOPED(symbol_histories) histories = NEW(struct symbol_histories);
	TRY(history_visit(db, query, &histories->arena, add_history, histories));
	*out = TAKE(histories);
	return NULL;
}

void symbol_histories_free(struct symbol_histories *histories)
{
	if (!histories)
		return;
	vector_for_each(history, &histories->list) {
		vector_clear(&history->events);
		vector_clear(&history->points);
		vector_clear(&history->symbols);
	}
	vector_clear(&histories->list);
	arena_clear(&histories->arena);
	free(histories);
}

static json_t *point_json(const struct cost_point *point)
{
	json_t *object = history_run_json(&point->run);
	json_put(object, "total", json_u64(point->total));
	json_put(object, "other", json_u64(point->other));
	json_put(object, "unresolved", json_u64(point->unresolved));
	json_put(object, "at_most", json_number(point->at_most));
	json_put(object, "incomplete", json_boolean(point->incomplete));
	return object;
}

static json_t *spellings_json(const struct function_costs *function)
{
	json_t *list = json_array();
	vector_for_each(spelling, &function->spellings)
		json_push(list, json_pack("{so so so}", "point", json_u64(spelling->point), "binary",
					  json_text(spelling->binary), "qualified_name",
					  json_text(spelling->qualified_name)));
	return list;
}

static json_t *function_json(const struct function_costs *function, size_t points)
{
	json_t *costs = json_array();
	for (size_t i = 0; i < points; i++)
		json_push(costs, function->costs[i] ? json_u64(function->costs[i]) : json_null());
	json_t *object = json_pack("{so so so* so}", "binary", json_text(function->binary), "name",
				   json_text(function->name), "source_file",
				   function->source_file ? json_text(function->source_file) : NULL, "costs", costs);
	json_put(object, "qualified_name", json_text(function->qualified_name));
	if (function->is_loose)
		json_put(object, "loose", json_true());
	if (function->spellings.count)
		json_put(object, "spellings", spellings_json(function));
	return object;
}

json_t *symbol_histories_json(const struct symbol_histories *histories)
{
	json_t *list = json_array();
	vector_for_each(history, &histories->list) {
		json_t *object = history_name_json(&history->name);
		json_t *events = json_array(), *symbols = json_array(), *points = json_array();
		json_push_texts(events, history->events);
		vector_for_each(function, &history->symbols)
			json_push(symbols, function_json(function, history->points.count));
		vector_for_each(point, &history->points)
			json_push(points, point_json(point));
		json_put(object, "event", json_text(history->event));
		json_put(object, "events", events);
		json_put(object, "symbols", symbols);
		json_put(object, "points", points);
		if (event_unit(history->event))
			json_put(object, "unit", json_text(event_unit(history->event)));
		json_push(list, object);
	}
	return list;
}
