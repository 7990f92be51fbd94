/* annotate.c: the annotate command. */
#include "base/file.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/figures.h"
#include "cli/operands.h"
#include "cli/print.h"
#include "compare/function_choice.h"

#include "resolver/annotation.h"
#include "resolver/disassembler.h"

static const char *const side_keys[SIDES] = { "before", "after" };

static void add_instruction(struct table *table, const json_t *instruction, const json_t *function)
{
	double period = number_at(instruction, "period");
	bool sampled = period > 0;
	table_cell(table, "%s",
		   sampled ? arena_printf(&table->arena, "%.1f%%", 100 * period / number_at(function, "period")) : "");
	table_cell(table, "%s",
		   sampled ? arena_printf(&table->arena, "%" PRId64, json_get_integer(instruction, "samples")) : "");
	table_cell(table, "%s", (json_get_text(instruction, "address") ?: "0x") + 2);
	table_cell(table, "%s", json_get_text(instruction, "text") ?: "");
}

static const char *mark_of(const json_t *row)
{
	return text_at_is(row, "change", "changed")   ? "*"
	       : text_at_is(row, "change", "added")   ? "+"
	       : text_at_is(row, "change", "removed") ? "-"
						      : "";
}

static void print_rows(const json_t *annotation, const json_t *const functions[SIDES])
{
	AUTO_TABLE table = { 0 };
	bool both = functions[BEFORE] && functions[AFTER];
	enum side main_side = functions[AFTER] ? AFTER : BEFORE;
	table_header(&table, both ? ">SHARE|>SAMPLES|>ADDRESS|BEFORE| |>SHARE|>SAMPLES|>ADDRESS|AFTER|SOURCE"
				  : ">SHARE|>SAMPLES|>ADDRESS|INSTRUCTION|SOURCE");
	const char *last_place = "";
	size_t index;
	json_t *row;
	json_array_foreach(json_object_get(annotation, "rows"), index, row) {
		const json_t *instruction = json_object_get(row, side_keys[main_side]);
		if (both) {
			add_instruction(&table, json_object_get(row, "before"), functions[BEFORE]);
			table_cell(&table, "%s", mark_of(row));
		}
		add_instruction(&table, instruction, functions[main_side]);
		const char *file = json_get_text(instruction, "file");
		const char *place = file ? arena_printf(&table.arena, "%s:%" PRId64, path_name(file),
							json_get_integer(instruction, "line"))
					 : last_place;
		table_cell(&table, "%s", text_equal(place, last_place) ? "" : place);
		last_place = place;
	}
	table_print(&table);
}

static void print_annotation(const json_t *annotation, bool compared)
{
	const char *event = json_get_text(annotation, "event");
	const json_t *functions[SIDES] = { NULL };
	for (enum side side = compared ? BEFORE : AFTER; side < SIDES; side++) {
		const json_t *function = json_object_get(annotation, side_keys[side]);
		const char *label = !compared ? "" : side == BEFORE ? "before: " : "after:  ";
		if (json_is_null(function)) {
			print_line("%snot above the threshold", label);
			continue;
		}
		functions[side] = function;
		print_line("%s%s in %s: %" PRId64 " samples, %s of %s", label, json_get_text(function, "name"),
			   json_get_text(function, "binary"), json_get_integer(function, "samples"),
			   figure_cost(number_at(function, "period"), event).text, event);
		if (json_get_text(function, "note"))
			log_warning("%s", json_get_text(function, "note"));
	}
	const json_t *same = json_object_get(annotation, "same_code");
	if (json_is_boolean(same))
		print_line(json_is_true(same) ? "The code is the same, apart from addresses."
					      : "The code differs: * changed, + added, - removed.");
	print_blank_line();
	print_rows(annotation, functions);
}

/* Only the wanted function's code is kept, which spares reading the DWARF of every other binary. */
static struct error *load_sides(struct args *args, struct function_request *request, struct profile_pair *pair)
{
	struct function_request wanted = *request;
	struct resolve_options detail = { .hits = true,
					  .code = true,
					  .only = { function_may_be_chosen, &wanted },
					  .threshold = request->symbol ? 0 : DEFAULT_THRESHOLD };

	TRY(operand_load(args, AFTER, detail, pair));
	request->after = pair->side[AFTER];

	struct profile_pick picks[SIDES];
	SCOPED(error) only_before = function_choose(request, picks);
	if (!only_before)
		wanted.symbol = picks[AFTER].symbol->name;
	TRY(operand_load(args, BEFORE, detail, pair));
	request->before = pair->side[BEFORE];
	return NULL;
}

static struct error *load_disassembler(void *context UNUSED)
{
	disassembler_preload();
	return NULL;
}

static struct error *run(struct args *args)
{
	AUTO_PAIR pair = { 0 };
	struct function_request request = { .symbol = args_text(args, "symbol"),
					    .binary = args_text(args, "in"),
					    .event = args_text(args, "event") };
	struct side_work loading = { load_disassembler };
	if (!operands_are_runs(args))
		side_work_start(&loading);
	TRY(side_work_finish(&loading, load_sides(args, &request, &pair)));
	struct profile_pick picks[SIDES];
	AUTO_JSON annotation = NULL;
	TRY(function_choose(&request, picks));
	TRY(annotation_json(picks[BEFORE], picks[AFTER], &annotation));
	if (args_flag(args, "json"))
		print_json(annotation);
	else
		print_annotation(annotation, pair.side[BEFORE]);
	return NULL;
}

const struct command annotate_command = {
	.name = "annotate",
	.operands = "[BEFORE] AFTER",
	.least_operands = 1,
	.most_operands = 2,
	.summary = "show a function's instructions with their cost",
	.details =
		"Each operand is a stored run (an id or MACHINE@ORDER) or a recording. Given two, the two versions are "
		"aligned, leaving aside addresses that only shifted. Addresses are those that objdump prints.",
	.example =
		"perfledger annotate --test regress --symbol transform armv7@1 armv7@2\nperfledger annotate perf.data",
	.options = OPTIONS(OPTION_TEST,
			   { .name = "symbol",
			     .value = "NAME",
			     .help = "the function, or a part of its name (default: the hottest)" },
			   { .name = "in", .value = "BINARY", .help = "the binary, where several have that function" },
			   OPTION_EVENT, OPTION_SYMFS, OPTIONS_SIDES, OPTION_KALLSYMS, OPTION_JSON),
	.run = run,
};
