#include "cli/print/help.h"

#include "base/text.h"

enum { WIDTH = 100, OPTION_COLUMN = 28 };

/* Prints words from column `indent` on, breaking lines between them. */
static void print_wrapped(const char *text, int indent)
{
	int column = indent;
	while (*text) {
		int length = (int)strcspn(text, " \n");
		if (column > indent && column + 1 + length > WIDTH)
			column = printf("\n%*s", indent, "") - 1;
		column += printf("%s%.*s", column > indent ? " " : "", length, text);
		text += length;
		if (*text == '\n')
			column = printf("\n%*s", indent, "") - 1;
		text += *text != '\0';
	}
	putchar('\n');
}

char *help_usage(const struct command *command)
{
	return xasprintf("perfledger %s [OPTION]...%s%s", command->name, command->operands ? " " : "",
			 command->operands ? command->operands : "");
}

char *help_option_text(const struct command_option *option)
{
	return xasprintf("%s%s", option->help, option->repeats ? "; may be repeated" : "");
}

char *help_option_label(const struct command_option *option)
{
	char letter[] = { option->letter ? '-' : '\0', option->letter, ',', ' ', '\0' };
	return xasprintf("%s--%s%s%s", letter, option->name, option->value ? " " : "",
			 option->value ? option->value : "");
}

static void print_options(const char *title, const struct command_option *options)
{
	printf("\n%s:\n", title);
	for (; options->name; options++) {
		AUTO_FREE char *label = help_option_label(options);
		int column = printf("  %s  ", label);
		if (column > OPTION_COLUMN)
			column = printf("\n") - 1;
		printf("%*s", OPTION_COLUMN - column, "");
		AUTO_FREE char *help = help_option_text(options);
		print_wrapped(help, OPTION_COLUMN);
	}
}

void help_print_command(const struct command *command)
{
	AUTO_FREE char *usage = help_usage(command);
	printf("Usage: %s\n\n%s.\n", usage, command->summary);
	if (command->details) {
		putchar('\n');
		print_wrapped(command->details, 0);
	}
	if (command->options)
		print_options("Options", command->options);
	print_options("Options of every command", global_options);
	printf("\nExample:\n");
	for (const char *line = command->example; *line;) {
		int length = (int)strcspn(line, "\n");
		printf("  %.*s\n", length, line);
		line += length + (line[length] != '\0');
	}
}

bool help_print_overview(const struct command *const *table, const char *group, FILE *out)
{
	bool any = false;
	for (; *table; table++) {
		const char *rest = group ? text_after((*table)->name, group) : " ";
		if (!rest || *rest != ' ')
			continue;
		if (!any)
			fputs("Usage: perfledger COMMAND [OPTION]... [ARGUMENT]...\n\n"
			      "perfledger " HELP_PURPOSE ".\n\nCommands:\n",
			      out);
		any = true;
		fprintf(out, "  %-16s  %s\n", (*table)->name, (*table)->summary);
	}
	if (any)
		fputs("\nperfledger COMMAND --help shows a command's options and an example.\n"
		      "Exit status: " HELP_EXIT_STATUS ".\n",
		      out);
	return any;
}
