/* annotate.c: the annotate command. */
#include "base/file.h"
#include "base/log.h"
#include "base/process/parallel.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "cli/reading.h"
#include "model/function_choice.h"

#include "resolver/disasm/annotation.h"
#include "resolver/disasm/disassembler.h"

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
		table_cell(&table, "%s", text_equal(source_line, last_source_line) ? "" : source_line);
		last_source_line = source_line;
	}
	table_print(&table);
}

static void print_version(const struct annotated_version *version, const char *label, const char *event)
{
	const struct profile_symbol *symbol = version->pick.symbol;
	if (!symbol) {
		print_line("%snot above the threshold", label);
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
	if (annotation->change == CHANGE_NONE)
		print_line("The code is the same, apart from addresses.");
	else if (annotation->change == CHANGE_CHANGED)
		print_line("The code differs: * changed, + added, - removed%s.",
			   has_omissions ? ", ? not compared" : "");
	else
		print_line("No difference was found, but the parts marked ? were not compared.");
}

static void print_annotation(const struct annotation *annotation, bool has_two_inputs)
{
	struct profile_pick latest = annotation_latest(annotation)->pick;
	const char *event = latest.profile->events.items[latest.event].name;
	if (has_two_inputs)
		print_version(&annotation->before, "before: ", event);
	print_version(&annotation->after, has_two_inputs ? "after:  " : "", event);
	if (annotation->is_aligned)
		print_outcome(annotation);
	print_blank_line();
	print_rows(annotation);
}

/* Only the wanted function's code is kept, which spares reading the DWARF of every other binary. */
static struct error *load_sides(struct args *args, struct function_request *request, struct profile_pair *pair)
{
	struct function_request wanted = *request;
	struct resolve_options detail = { .hits = true,
					  .code = true,
					  .only = { .wants = function_may_be_chosen, .context = &wanted },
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
	struct side_work loading = { .run = load_disassembler };
	if (!operands_are_runs(args))
		side_work_start(&loading);
	TRY(side_work_finish(&loading, load_sides(args, &request, &pair)));
	struct profile_pick picks[SIDES];
	SCOPED(annotation) annotation = NULL;
	TRY(function_choose(&request, picks));
	TRY(annotation_new(picks[BEFORE], picks[AFTER], &annotation));
	if (args_flag(args, "json")) {
		AUTO_BUFFER text = { 0 };
		annotation_write(annotation, &text);
		print_json_text(&text);
	} else {
		print_annotation(annotation, pair.side[BEFORE]);
	}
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
		"aligned, leaving aside addresses that only shifted. Addresses are those that objdump prints.\n\nOf a "
		"function with more than 100,000 instructions, only the start, the end, the hottest parts and the first "
		"differences are listed. A row stands for each stretch that is left out, and carries its samples.",
	.example =
		"perfledger annotate --test regress --symbol transform armv7@1 armv7@2\nperfledger annotate perf.data",
	.options = OPTIONS(OPTION_TEST,
			   { .name = "symbol",
			     .value = "NAME",
			     .help = "the function, or a part of its name (default: the hottest)" },
			   { .name = "in", .value = "BINARY", .help = "the binary, where several have that function" },
			   OPTION_EVENT, OPTION_SYMFS, OPTIONS_SIDES, OPTION_KALLSYMS, OPTION_READ_SERVER, OPTION_JSON),
	.run = run,
};
