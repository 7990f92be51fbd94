/* main_service.c: the program behind every command that needs the network or the database. */
#include "base/alloc.h"
#include "base/process/scratch_signals.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/print/help.h"

static bool asks_for_help(char **argv)
{
	while (*argv && !text_equal(*argv, "--help") && !text_equal(*argv, "-h"))
		argv++;
	return *argv != NULL;
}

/* Nothing, half of a two-word name, or a word that is no command. */
static int explain_commands(struct args *args)
{
	const char *word = args->operands.count ? args->operands.items[0] : NULL;
	bool asked = asks_for_help(args->argv);
	if (!help_print_overview(all_commands, word, asked ? stdout : stderr))
		return command_main(args, error_new(ERR_USAGE, "unknown command '%s'", word));
	args_clear(args);
	return asked ? EXIT_SUCCESS : EXIT_USAGE;
}

int main(int argc, char **argv)
{
	static char help_option[] = "--help";
	if (argc > 1 && text_equal(argv[1], "help"))
		argv[1] = help_option;
	alloc_keep_freed_memory();
	scratch_catch_signals();
	atexit(scratch_reraise_signal);
	struct args args;
	struct error *err = args_parse(all_commands, argv, &args);
	if (!error_is(err, ERR_NOT_FOUND))
		return command_main(&args, err);
	error_free(err);
	return explain_commands(&args);
}
