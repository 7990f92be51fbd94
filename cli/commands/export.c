/* export.c: the export command. */
#include "cli/commands/export.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "cli/stored.h"
#include "formats/export/formats.h"

struct error *export_output_flush(struct export_output *out, size_t kept)
{
	struct buffer *pending = &out->pending;
	const char *name = out->path ?: "standard output";
	if (out->fd < 0)
		out->fd = out->path ? open(out->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
				    : dup(STDOUT_FILENO);
	if (out->fd < 0)
		return error_errno("%s", name);
	if (pending->size <= kept)
		return NULL;
	TRY(file_write_fd(out->fd, name, (struct bytes){ pending->data, pending->size - kept }));
	memmove(pending->data, pending->data + pending->size - kept, kept);
	pending->size = kept;
	return NULL;
}

static void output_clear(struct export_output *out)
{
	buffer_clear(&out->pending);
	if (out->fd >= 0)
		close(out->fd);
}

static struct error *write_lnt(struct args *args, struct export_output *out)
{
	AUTO_PAIR pair = { 0 };
	TRY(operands_load(args, (struct resolve_options){ .hits = true, .code = true, .threshold = DEFAULT_THRESHOLD },
			  &pair));
	return export_lnt(pair.side[AFTER], &out->pending);
}

static struct error *write_lnt_report(struct args *args, struct export_output *out)
{
	if (!operands_are_runs(args))
		return error_new(ERR_INPUT, "lnt-report needs a stored run, an id or MACHINE@ORDER: ingest %s first",
				 args->operands.items[0]);
	return export_stored_report(args, out);
}

static struct error *write_pprof(struct args *args, struct export_output *out)
{
	AUTO_PAIR pair = { 0 };
	TRY(operands_load(args,
			  (struct resolve_options){ .hits = true, .code = true, .stacks = true, .call_sites = true },
			  &pair));
	return export_pprof(pair.side[AFTER], &out->pending);
}

static struct error *write_folded(struct args *args, struct export_output *out)
{
	AUTO_PAIR pair = { 0 };
	TRY(operands_load(args, (struct resolve_options){ .stacks = true, .threshold = DEFAULT_THRESHOLD }, &pair));
	struct folded_options options = {
		.before = pair.side[BEFORE],
		.after = pair.side[AFTER],
		.event = args_text(args, "event"),
		.samples = text_equal(args_text(args, "count"), "samples"),
	};
	return export_folded(&options, &out->pending);
}

static struct error *write_bolt(struct args *args, struct export_output *out)
{
	const char *binary = args_text(args, "binary");
	if (!binary)
		return error_new(ERR_USAGE, "the format bolt needs --binary PATH");
	AUTO_PAIR pair = { 0 };
	double outside;
	TRY(operands_load(args, (struct resolve_options){ .hits = true, .branches = true }, &pair));
	TRY(export_bolt(pair.side[AFTER], binary, args_text(args, "event"), &out->pending, &outside));
	log_info("%.1f%% of the samples fall outside %s", outside, binary);
	return NULL;
}

static const struct format {
	const char *name;
	struct error *(*write)(struct args *args, struct export_output *out);
	bool is_binary, takes_two;
} formats[] = {
	{ .name = "lnt", .write = write_lnt, .is_binary = true },
	{ .name = "lnt-report", .write = write_lnt_report },
	{ .name = "pprof", .write = write_pprof, .is_binary = true },
	{ .name = "folded", .write = write_folded, .takes_two = true },
	{ .name = "bolt", .write = write_bolt },
};

static struct error *run(struct args *args)
{
	const struct format *format = NULL;
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (text_equal(formats[i].name, args_text(args, "format")))
			format = &formats[i];
	const char *path = text_equal(args_text(args, "output"), "-") ? NULL : args_text(args, "output");
	if (!format)
		return error_new(ERR_USAGE, "--format is needed: lnt, lnt-report, pprof, folded or bolt");
	if (args->operands.count > 1 && !format->takes_two)
		return error_new(ERR_USAGE, "only the format folded takes two inputs");
	if (format->is_binary && !path && isatty(STDOUT_FILENO))
		return error_new(ERR_USAGE, "the format %s is binary: name a file with -o", format->name);

	__attribute__((cleanup(output_clear))) struct export_output out = { .path = path, .fd = -1 };
	TRY(format->write(args, &out));
	return export_output_flush(&out, 0);
}

const struct command export_command = {
	.name = "export",
	.operands = "[BEFORE] INPUT",
	.least_operands = 1,
	.most_operands = 2,
	.summary = "write a profile or a run in another tool's format",
	.details =
		"The input is a recording, or a stored run (an id or MACHINE@ORDER) with --test. lnt-report takes a whole "
		"run. folded also takes two inputs, and then writes two counts a line.",
	.example = "perfledger export --format pprof -o profile.pb.gz perf.data\n"
		   "perfledger export --format bolt --binary app -o app.fdata perf.data\n"
		   "perfledger export --format lnt-report armv7@latest",
	.options = OPTIONS(
		{ .name = "format", .value = "lnt|lnt-report|pprof|folded|bolt", .help = "what to write" },
		{ .name = "output", .letter = 'o', .value = "FILE", .help = "write here and not to standard output" },
		OPTION_TEST, OPTION_EVENT,
		{ .name = "count", .value = "period|samples", .help = "what folded counts (default: period)" },
		{ .name = "binary", .value = "PATH", .help = "the program to optimise, or the one behind an XRay log" },
		OPTION_SYMFS, OPTIONS_SIDES, OPTION_KALLSYMS, OPTION_THRESHOLD),
	.run = run,
};
