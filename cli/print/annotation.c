#include "cli/print/annotation.h"

#include "base/file.h"
#include "base/log.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "model/functions/hidden_function.h"

static void add_instruction(struct table *table, const struct instruction *instruction, struct profile_pick pick)
{
	struct cost cost = instruction ? instruction->costs[pick.event] : (struct cost){ 0 };
	table_cell(table, "%s",
		   cost.period
			   ? arena_printf(&table->arena, "%.1f%%", cost_percent(cost, pick.symbol->costs[pick.event]))
			   : "");
	table_cell(table, "%s", cost.period ? arena_printf(&table->arena, "%" PRIu64, cost.samples) : "");
	table_cell(table, "%s", instruction ? arena_printf(&table->arena, "%" PRIx64, instruction->address) : "");
	table_cell(table, "%s", instruction ? instruction->text : "");
}

static const char *mark_of(const struct annotation *annotation, enum change change)
{
	static const char *const marks[] = { [CHANGE_UNKNOWN] = "?",
					     [CHANGE_NONE] = "",
					     [CHANGE_CHANGED] = "*",
					     [CHANGE_ADDED] = "+",
					     [CHANGE_REMOVED] = "-" };
	return annotation->is_aligned ? marks[change] : "";
}

static void print_rows(const struct annotation *annotation)
{
	AUTO_TABLE table = { 0 };
	bool both = annotation->before.listing && annotation->after.listing;
	table_header(&table, both ? ">SHARE|>SAMPLES|>ADDRESS|BEFORE| |>SHARE|>SAMPLES|>ADDRESS|AFTER|SOURCE"
				  : ">SHARE|>SAMPLES|>ADDRESS|INSTRUCTION|SOURCE");
	const char *last_source_line = "";
	vector_for_each(row, &annotation->rows) {
		const struct instruction *instruction = annotation->after.listing ? row->after : row->before;
		if (both) {
			add_instruction(&table, row->before, annotation->before.pick);
			table_cell(&table, "%s", mark_of(annotation, row->change));
		}
		add_instruction(&table, instruction, annotation_latest(annotation)->pick);
		const char *source_line = instruction && instruction->file
						  ? arena_printf(&table.arena, "%s:%" PRIu32,
								 path_name(instruction->file), instruction->line)
						  : last_source_line;
		if (!instruction || text_equal(source_line, last_source_line))
			table_cell(&table, "%s", "");
		else
			table_cell(&table, "%s%s%s", source_line, instruction->source ? "  " : "",
				   instruction->source ?: "");
		last_source_line = source_line;
	}
	table_print(&table);
}

static void print_version(const struct annotation *annotation, enum side side, const char *label, const char *event)
{
	const struct annotated_version *version = side == BEFORE ? &annotation->before : &annotation->after;
	const struct profile_symbol *symbol = version->pick.symbol;
	if (pick_is_hidden((struct profile_pick[]){ annotation->before.pick, annotation->after.pick }, side)) {
		print_line("%sunknown, since the samples in the function's binary are unresolved.", label);
		return;
	}
	if (!symbol) {
		print_line("%snot above the threshold. If it was inlined, --by line shows its cost.", label);
		return;
	}
	struct cost cost = symbol->costs[version->pick.event];
	print_line("%s%s in %s: %" PRIu64 " samples, %s of %s", label, symbol->name,
		   version->pick.profile->binaries.items[symbol->binary].path, cost.samples,
		   figure_cost((double)cost.period, event).text, event);
	if (version->listing->note)
		log_warning("%s", version->listing->note);
	if (version->omission_note)
		print_line("%*s%s", (int)strlen(label), "", version->omission_note);
}

static void print_outcome(const struct annotation *annotation)
{
	bool has_omissions = annotation->before.omission_note || annotation->after.omission_note;
	const char *doubts = "";
	vector_for_each(row, &annotation->rows)
		if (row->change == CHANGE_UNKNOWN)
			doubts = ", ? perhaps only an address";
	if (annotation->change == CHANGE_NONE)
		print_line("The code is the same, apart from addresses.");
	else if (annotation->change == CHANGE_CHANGED)
		print_line("The code differs: * changed, + added, - removed%s.",
			   has_omissions ? ", ? not compared" : doubts);
	else if (has_omissions)
		print_line("No difference was found, but the parts marked ? were not compared.");
	else
		print_line(
			"The code may differ: the rows marked ? may refer to other data, or only to other addresses.");
}

void annotation_print(const struct annotation *annotation, bool has_two_inputs)
{
	struct profile_pick latest = annotation_latest(annotation)->pick;
	const char *event = latest.profile->events.items[latest.event].name;
	if (has_two_inputs)
		print_version(annotation, BEFORE, "before: ", event);
	print_version(annotation, AFTER, has_two_inputs ? "after:  " : "", event);
	if (annotation->is_aligned)
		print_outcome(annotation);
	print_blank_line();
	print_rows(annotation);
}
