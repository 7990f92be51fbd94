/* annotate.c: the annotate command. */
#include "base/huge_heap.h"
#include "base/log.h"
#include "base/process/parallel.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "cli/print/annotation.h"
#include "cli/print/print.h"
#include "cli/reading.h"
#include "cli/source_folder.h"
#include "resolver/disasm/disassembler.h"
#include "views/annotation/cold_rows.h"

struct annotating {
	struct profile_pair *pair;
	struct function_request request;
	struct source_folder *sources; /* Or NULL. They are of the later version. */
	bool folds, as_json;
};

static struct error *show_listing(struct annotating *job)
{
	struct profile_pick picks[SIDES];
	SCOPED(annotation) annotation = NULL;
	TRY(function_choose(&job->request, picks));
	for (enum side side = BEFORE; side < SIDES; side++)
		if (picks[side].symbol)
			operand_add_code(job->pair, side,
					 (size_t)(picks[side].symbol - picks[side].profile->symbols.items));
	TRY(annotation_new(picks[BEFORE], picks[AFTER], &annotation));
	if (job->sources && annotation->after.listing)
		vector_for_each(instruction, &annotation->after.listing->instructions)
			instruction->source = source_folder_line(job->sources, instruction->file, instruction->line);
	if (job->folds)
		annotation_fold_cold(annotation);
	if (job->as_json) {
		AUTO_BUFFER text = { 0 };
		annotation_write(annotation, &text);
		print_json_text(&text);
	} else {
		annotation_print(annotation, job->request.before);
	}
	return NULL;
}

static struct error *show_parts(struct annotating *job, enum division_kind kind)
{
	SCOPED(division) division = NULL;
	TRY(division_new(&job->request, kind, &division));
	for (enum side side = BEFORE; side < SIDES; side++)
		for (size_t i = 0; job->pair->side[side] && i < job->pair->side[side]->symbols.count; i++)
			if (division_needs_code(division, side, i))
				operand_add_code(job->pair, side, i);
	TRY(division_fill(division));
	if (job->folds)
		division_fold_cold(division);
	vector_for_each(part, &division->parts.list)
		if (job->sources && part->present[AFTER])
			part->source = source_folder_line(job->sources, part->path, part->line);
	if (job->as_json) {
		AUTO_BUFFER text = { 0 };
		division_write(division, &text);
		print_json_text(&text);
	} else {
		division_print(division);
	}
	return NULL;
}

/* Namesakes pair by their code. Taking the fingerprints of all functions would add half to the command's time. */
static struct error *add_fingerprints(struct annotating *job)
{
	struct profile_pick picks[SIDES];
	TRY(function_choose(&job->request, picks));
	operands_add_fingerprints(job->pair, (picks[AFTER].symbol ?: picks[BEFORE].symbol)->name);
	return NULL;
}

static struct error *load_disassembler(void *context UNUSED)
{
	disassembler_preload();
	return NULL;
}

static struct error *run(struct args *args)
{
	if (args_flag(args, "hot") && args_flag(args, "all"))
		return error_new(ERR_USAGE, "give either --hot or --all");
	SCOPED(source_folder) sources = NULL;
	if (args_text(args, "source"))
		TRY(error_wrap(source_folder_open(args_text(args, "source"), &sources), "--source"));
	size_t kind = 0;
	bool is_divided = text_find(args_text(args, "by") ?: "", division_kind_names, DIVISION_KINDS, &kind);

	huge_heap_start();
	AUTO_PAIR pair = { 0 };
	struct resolve_options detail = { .hits = true,
					  .threshold = args_text(args, "symbol") ? 0 : DEFAULT_THRESHOLD };
	struct side_work loading = { .run = load_disassembler };
	if (!operands_are_runs(args) && (!is_divided || kind == BY_LOOP))
		side_work_start(&loading);
	TRY(side_work_finish(&loading, operands_load(args, detail, &pair)));

	bool as_json = args_flag(args, "json");
	struct annotating job = {
		.pair = &pair,
		.request = { .before = pair.side[BEFORE],
			     .after = pair.side[AFTER],
			     .symbol = args_text(args, "symbol"),
			     .is_exact = args_flag(args, "exact"),
			     .binary = args_text(args, "in"),
			     .event = args_text(args, "event") },
		.sources = sources,
		.folds = args_flag(args, "hot") || (!args_flag(args, "all") && !as_json && isatty(STDOUT_FILENO)),
		.as_json = as_json,
	};
	if (job.request.before && !operands_are_runs(args))
		TRY(add_fingerprints(&job));
	TRY(is_divided ? show_parts(&job, (enum division_kind)kind) : show_listing(&job));
	if (sources && !source_folder_was_used(sources))
		log_warning("--source %s: none of the function's source lines is there", args_text(args, "source"));
	return NULL;
}

const struct command annotate_command = {
	.name = "annotate",
	.operands = "[BEFORE] AFTER",
	.least_operands = 1,
	.most_operands = 2,
	.summary = "show a function's cost by instruction, inlined call, line or loop",
	.details =
		"Each operand is a stored run (an id or MACHINE@ORDER) or a recording. Given two, the two versions are "
		"aligned, leaving aside addresses that only shifted. Addresses are those that objdump prints.\n\nWith "
		"--by, the function's clones and cold parts are summed unless --exact is given, and the part that changed most comes first. "
		"Inlined calls and lines need a build with -g; loops do not.\n\nOf a "
		"function with more than 100,000 instructions, only the start, the end, the hottest parts and the first "
		"differences are listed. A row stands for each stretch that is left out, and carries its samples.",
	.example = "perfledger annotate --test regress --symbol transform armv7@1 armv7@2\n"
		   "perfledger annotate --by line --source ~/src --symbol intern old.data new.data\n"
		   "perfledger annotate perf.data",
	.options = OPTIONS(
		OPTION_TEST,
		{ .name = "symbol",
		  .value = "NAME",
		  .help = "the function, FILE:NAME for a static one, or a part of its name (default: the hottest)" },
		{ .name = "exact",
		  .help = "that very symbol, not its clone that changed most nor, with --by, their sum" },
		{ .name = "in", .value = "BINARY", .help = "the binary, where several have that function" },
		{ .name = "by", .value = "inline|line|loop", .help = "sum the cost by inlined function, line or loop" },
		{ .name = "hot", .help = "fold the cold rows (the default on a terminal)" },
		{ .name = "all", .help = "do not fold them" },
		{ .name = "source",
		  .value = "DIR",
		  .help = "show source text from this checkout of the later version" },
		OPTION_EVENT, OPTION_SYMFS, OPTIONS_SIDES, OPTION_KALLSYMS, OPTION_READ_SERVER, OPTION_JSON),
	.run = run,
};
