#include "cli/print/profile.h"

#include "base/file.h"
#include "base/log.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "model/functions/function_label.h"
#include "model/stacks.h"
#include "model/warnings.h"

static const char *count_name(const struct profile *profile)
{
	return profile->origin == ORIGIN_XRAY ? "CALLS" : "SAMPLES";
}

static void add_cost(struct table *table, const struct profile_event *event, struct cost cost)
{
	table_cell(table, "%.2f%%", cost_percent(cost, event->total));
	table_cell(table, "%" PRIu64, cost.samples);
	table_cell(table, "%s", figure_cost((double)cost.period, event->name).text);
}

static void add_names(struct table *table, const char *binary, const char *name)
{
	table_cell(table, "%s", binary ? path_name(binary) : "");
	table_cell(table, "%s", name ?: "(unresolved)");
}

static int compare_in_event(const void *left, const void *right, void *event)
{
	const struct profile_symbol *a = *(struct profile_symbol *const *)left,
				    *b = *(struct profile_symbol *const *)right;
	return COMPARE(b->costs[*(size_t *)event].period, a->costs[*(size_t *)event].period) ?: COMPARE(a, b);
}

static void print_self_costs(const struct profile *profile, size_t index, size_t limit)
{
	const struct profile_event *event = &profile->events.items[index];
	AUTO_TABLE table = { .indent = 2 };
	table_header(&table, arena_printf(&table.arena, ">SHARE|>%s|>COST|BINARY|SYMBOL", count_name(profile)));
	AUTO_VECTOR VECTOR(const struct profile_symbol *) symbols = { 0 };
	vector_for_each(symbol, &profile->symbols)
		if (!cost_is_zero(symbol->costs[index]))
			vector_push(&symbols, symbol);
	if (symbols.count)
		qsort_r(symbols.items, symbols.count, sizeof *symbols.items, compare_in_event, &index);

	size_t shown = limit ? MIN(limit, symbols.count) : symbols.count;
	const char **files = arena_alloc(&table.arena, shown, sizeof *files);
	struct listed_functions list = { 0 };
	for (size_t i = 0; i < shown; i++) {
		files[i] = symbols.items[i]->source_file;
		vector_push(&list, { profile->binaries.items[symbols.items[i]->binary].path, symbols.items[i]->name,
				     &files[i] });
	}
	drop_needless_files(&list);

	struct cost rest = { 0 };
	for (size_t i = 0; i < symbols.count; i++) {
		const struct profile_symbol *symbol = symbols.items[i];
		if (i >= shown) {
			cost_add(&rest, symbol->costs[index]);
			continue;
		}
		add_cost(&table, event, symbol->costs[index]);
		add_names(&table, profile->binaries.items[symbol->binary].path,
			  function_label(&table.arena, files[i], symbol->name, symbol->aliases));
	}
	if (!cost_is_zero(rest)) {
		add_cost(&table, event, rest);
		add_names(&table, NULL,
			  arena_printf(&table.arena, "(%zu more: --limit 0 lists them)", symbols.count - limit));
	}
	if (!cost_is_zero(event->below_threshold)) {
		add_cost(&table, event, event->below_threshold);
		add_names(&table, NULL,
			  arena_printf(&table.arena, "(symbols of at most %g%% each)", profile->threshold));
	}
	vector_for_each(row, &profile->unresolved) {
		if (cost_is_zero(row->costs[index]))
			continue;
		add_cost(&table, event, row->costs[index]);
		add_names(&table, row->binary == NO_BINARY ? NULL : profile->binaries.items[row->binary].path,
			  arena_printf(&table.arena, "(unresolved: %s)", unresolved_reason_name(row->reason)));
	}
	table_print(&table);
}

/* Takes over the list. */
static void print_frames(const struct profile *profile, size_t event, const char *title, struct frame_costs list,
			 size_t limit)
{
	AUTO_TABLE table = { .indent = 2 };
	table_header(&table, arena_printf(&table.arena, ">SHARE|>%s|>COST|BINARY|%s", count_name(profile), title));
	for (size_t i = 0; i < list.count && (!limit || i < limit); i++) {
		const struct profile_frame *frame = &profile->frames.items[list.items[i].frame];
		add_cost(&table, &profile->events.items[event], list.items[i].cost);
		add_names(&table, frame->binary, frame->name);
	}
	if (list.count) {
		print_blank_line();
		table_print(&table);
	}
	vector_clear(&list);
}

static void print_event_heading(const struct profile *profile, size_t index)
{
	const struct profile_event *event = &profile->events.items[index];
	if (index)
		print_blank_line();
	print_line("%s: %" PRIu64 " %s, %s%s", event->name, event->total.samples,
		   profile->origin == ORIGIN_XRAY ? "calls" : "samples",
		   figure_cost((double)event->total.period, event->name).text,
		   profile->incomplete ? " (incomplete recording)" : "");
}

void profile_print(const struct profile *profile, size_t limit)
{
	for (size_t event = 0; event < profile->events.count; event++) {
		print_event_heading(profile, event);
		if (cost_is_zero(profile->events.items[event].total))
			continue;
		print_self_costs(profile, event, limit);
		print_frames(profile, event, "SYMBOL, WITH WHAT IT CALLS", stacks_inclusive(profile, event), limit);
	}
}

struct error *profile_print_calls(const struct profile *profile, const char *function)
{
	uint32_t frame;
	if (!profile->calls.count)
		return error_new(ERR_NOT_FOUND, "the profile has no call stacks: record with perf record -g");
	if (!stacks_find_frame(profile, NULL, function, &frame))
		return error_new(ERR_NOT_FOUND, "%s is on none of the call stacks", function);
	for (size_t event = 0; event < profile->events.count; event++) {
		print_event_heading(profile, event);
		print_line("%s itself: %.2f%%", function,
			   cost_percent(stacks_self(profile, event, frame), profile->events.items[event].total));
		print_frames(profile, event, "CALLER", stacks_callers(profile, event, frame), 0);
		print_frames(profile, event, "CALLEE", stacks_callees(profile, event, frame), 0);
	}
	return NULL;
}

void profile_log_warnings(const struct profile *profile, const char *label)
{
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings warnings = { 0 };
	profile_warnings(profile, &arena, &warnings);
	vector_for_each(warning, &warnings)
		log_warning("%s: %s", label, *warning);
	vector_for_each(note, &profile->notes)
		log_info("%s: %s", label, *note);
}
