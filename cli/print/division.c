/* division.c: division_print(). */
#include <math.h>

#include "cli/print/annotation.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"

struct division_table {
	const struct division *division;
	struct table table;
	bool has_nesting, has_source;
};

static struct figure cost_figure(const struct division *division, struct cost cost)
{
	return figure_cost((double)cost.period, division->event_name);
}

static double ratio_of(const struct cost costs[SIDES])
{
	return costs[BEFORE].period ? (double)costs[AFTER].period / (double)costs[BEFORE].period : NAN;
}

static void add_difference(struct division_table *rows, const struct cost costs[SIDES])
{
	if (!division_knows_both(rows->division)) {
		table_cell(&rows->table, "-");
		return;
	}
	double change = part_change(costs);
	table_cell(&rows->table, "%s%s",
		   change > 0	? "+"
		   : change < 0 ? "-"
				: "",
		   change != 0 ? figure_cost(fabs(change), rows->division->event_name).text : "0");
}

static void add_compared_costs(struct division_table *rows, const struct part *part)
{
	for (enum side side = BEFORE; side < SIDES; side++)
		table_cell(&rows->table, "%s",
			   rows->division->is_unknown[side] ? "unknown"
			   : part->present[side]	    ? cost_figure(rows->division, part->own[side]).text
							    : "-");
	add_difference(rows, part->own);
	table_cell(&rows->table, "%s", figure_change(part->present[AFTER] ? ratio_of(part->own) : NAN).text);
	if (rows->has_nesting)
		add_difference(rows, part->whole);
}

static void add_single_costs(struct division_table *rows, const struct part *part)
{
	struct cost total = rows->division->total[AFTER];
	table_cell(&rows->table, "%.1f%%", cost_percent(part->own[AFTER], total));
	table_cell(&rows->table, "%" PRIu64, part->own[AFTER].samples);
	table_cell(&rows->table, "%s", cost_figure(rows->division, part->own[AFTER]).text);
	if (rows->has_nesting)
		table_cell(&rows->table, "%.1f%%", cost_percent(part->whole[AFTER], total));
}

static void print_parts(const struct division *division)
{
	static const char *const titles[] = { [BY_INLINE] = "FUNCTION", [BY_LINE] = "LINE", [BY_LOOP] = "LOOP" };
	struct division_table rows = { .division = division };
	vector_for_each(part, &division->parts.list) {
		rows.has_nesting |= memcmp(part->own, part->whole, sizeof part->own) != 0;
		rows.has_source |= part->source != NULL;
	}
	table_header(&rows.table, arena_printf(&rows.table.arena, "%s|%s%s%s",
					       division->has_side[BEFORE] ? ">BEFORE|>AFTER|>DIFFERENCE|>CHANGE"
									  : ">SHARE|>SAMPLES|>COST",
					       rows.has_nesting ? ">WITH INNER|" : "", titles[division->kind],
					       rows.has_source ? "|SOURCE" : ""));
	vector_for_each(part, &division->parts.list) {
		(division->has_side[BEFORE] ? add_compared_costs : add_single_costs)(&rows, part);
		if (part->earlier_name)
			table_cell(&rows.table, "%s (was %s)", part->name, part->earlier_name);
		else
			table_cell(&rows.table, "%s", part->name);
		if (rows.has_source)
			table_cell(&rows.table, "%s", part->source ?: "");
	}
	table_print(&rows.table);
	table_clear(&rows.table);
}

void division_print(const struct division *division)
{
	const struct paired_symbol *function = division->function;
	const struct cost *total = division->total;
	if (division->is_unknown[BEFORE] || division->is_unknown[AFTER])
		print_line("%s in %s: %s → %s of %s", division->name, function->binary,
			   division->is_unknown[BEFORE] ? "unknown" : cost_figure(division, total[BEFORE]).text,
			   division->is_unknown[AFTER] ? "unknown" : cost_figure(division, total[AFTER]).text,
			   division->event_name);
	else if (division->has_side[BEFORE])
		print_line("%s in %s: %s → %s (%s) of %s, %" PRIu64 " → %" PRIu64 " samples", division->name,
			   function->binary, cost_figure(division, total[BEFORE]).text,
			   cost_figure(division, total[AFTER]).text, figure_change(ratio_of(total)).text,
			   division->event_name, total[BEFORE].samples, total[AFTER].samples);
	else
		print_line("%s in %s: %" PRIu64 " samples, %s of %s", division->name, function->binary,
			   total[AFTER].samples, cost_figure(division, total[AFTER]).text, division->event_name);
	vector_for_each(note, &division->notes)
		print_line("%s", *note);
	print_blank_line();
	print_parts(division);
}
