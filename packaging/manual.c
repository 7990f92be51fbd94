/*
 * manual.c: a build tool that writes the man pages, the shell completion and docs/commands.md from the command table.
 */
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/print/help.h"

static void put_roff(const char *text, FILE *out)
{
	for (const char *at = text; *at; at++) {
		if ((at == text || at[-1] == '\n') && (*at == '.' || *at == '\''))
			fputs("\\&", out);
		if (*at == '\\' || *at == '-')
			fputs(*at == '-' ? "\\-" : "\\e", out);
		else
			fputc(*at, out);
	}
	fputc('\n', out);
}

/* perfledger-token-create */
static char *page_name(const struct command *command)
{
	char *name = xasprintf("perfledger-%s", command->name);
	char *space = strchr(name, ' ');
	if (space)
		*space = '-';
	return name;
}

static void man_head(const char *name, const char *summary, const char *usage, FILE *out)
{
	fprintf(out, ".TH %s 1 \"\" \"perfledger " PERFLEDGER_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", name, name);
	put_roff(summary, out);
	fputs(".SH SYNOPSIS\n", out);
	put_roff(usage, out);
}

static void man_options(const struct command_option *options, FILE *out)
{
	for (; options && options->name; options++) {
		AUTO_FREE char *label = help_option_label(options);
		AUTO_FREE char *text = help_option_text(options);
		fputs(".TP\n.B\n", out);
		put_roff(label, out);
		put_roff(text, out);
	}
}

static void man_command(const struct command *command, const char *name, FILE *out)
{
	AUTO_FREE char *usage = help_usage(command);
	man_head(name, command->summary, usage, out);
	if (command->details) {
		fputs(".SH DESCRIPTION\n", out);
		put_roff(command->details, out);
	}
	fputs(".SH OPTIONS\n", out);
	man_options(command->options, out);
	man_options(global_options, out);
	fputs(".SH EXAMPLE\n.EX\n", out);
	put_roff(command->example, out);
	fputs(".EE\n.SH SEE ALSO\n.BR perfledger (1)\n", out);
}

static void man_overview(FILE *out)
{
	man_head("perfledger", HELP_PURPOSE, "perfledger COMMAND [OPTION]... [ARGUMENT]...", out);
	fputs(".SH COMMANDS\n", out);
	for (const struct command *const *command = all_commands; *command; command++) {
		AUTO_FREE char *name = page_name(*command);
		fprintf(out, ".TP\n.BR %s (1)\n", name);
		put_roff((*command)->summary, out);
	}
	fputs(".SH OPTIONS\n", out);
	man_options(global_options, out);
	fputs(".SH EXIT STATUS\n", out);
	put_roff(HELP_EXIT_STATUS, out);
}

/* `command` is NULL for the overview. */
static struct error *write_man_page(const char *folder, const struct command *command)
{
	AUTO_FREE char *name = command ? page_name(command) : xstrdup("perfledger");
	AUTO_FREE char *path = xasprintf("%s/%s.1", folder, name);
	FILE *out = fopen(path, "we");
	if (!out)
		return error_errno("%s", path);
	if (command)
		man_command(command, name, out);
	else
		man_overview(out);
	return fclose(out) == 0 ? NULL : error_errno("%s", path);
}

static struct error *write_man_pages(const char *folder)
{
	TRY(folder_create(folder, 0777));
	for (const struct command *const *command = all_commands; *command; command++)
		TRY(write_man_page(folder, *command));
	return write_man_page(folder, NULL);
}

/* --flag, --name= for any value, --name=a|b for a choice: the form that completion.bash reads. */
static void completion_options(const struct command_option *options)
{
	for (; options && options->name; options++)
		printf(" --%s%s%s", options->name, options->value ? "=" : "",
		       options->value && strchr(options->value, '|') ? options->value : "");
}

static void print_completion_table(void)
{
	puts("declare -gA _perfledger_options=(");
	for (const struct command *const *command = all_commands; *command; command++) {
		printf("\t['%s']='", (*command)->name);
		completion_options((*command)->options);
		completion_options(global_options);
		puts("'");
	}
	puts(")");
}

static void put_markdown_cell(const char *text)
{
	for (; *text; text++)
		printf("%s%c", *text == '|' ? "\\" : "", *text);
}

static void markdown_options(const struct command_option *options)
{
	puts("\n| Option | Meaning |\n|---|---|");
	for (; options->name; options++) {
		AUTO_FREE char *label = help_option_label(options);
		AUTO_FREE char *text = help_option_text(options);
		fputs("| `", stdout);
		put_markdown_cell(label);
		fputs("` | ", stdout);
		put_markdown_cell(text);
		puts(" |");
	}
}

static void print_markdown(void)
{
	puts("# Commands\n\n`make update-docs` writes this page from the command table, which also gives `--help` and the "
	     "man pages.\n\nResults go to standard output and all else to standard error.\nExit status: " HELP_EXIT_STATUS
	     ".\n\nEvery command takes these options:");
	markdown_options(global_options);
	for (const struct command *const *at = all_commands; *at; at++) {
		const struct command *command = *at;
		AUTO_FREE char *usage = help_usage(command);
		printf("\n## %s\n\n`%s`\n\n%s.\n", command->name, usage, command->summary);
		if (command->details)
			printf("\n%s\n", command->details);
		if (command->options)
			markdown_options(command->options);
		printf("\n```text\n%s\n```\n", command->example);
	}
}

int main(int argc, char **argv)
{
	SCOPED(error) err = NULL;
	if (argc == 3 && text_equal(argv[1], "man"))
		err = write_man_pages(argv[2]);
	else if (argc == 2 && text_equal(argv[1], "completion"))
		print_completion_table();
	else if (argc == 2 && text_equal(argv[1], "markdown"))
		print_markdown();
	else
		err = error_new(ERR_USAGE, "usage: manual man FOLDER | completion | markdown");
	if (err)
		log_error("%s", error_text(err));
	return err || fflush(stdout) != 0;
}
