/* command.c: runs a command and turns its outcome into a message and an exit status. */
#include "cli/command.h"

#include <stdio.h>

#include "base/log.h"
#include "cli/print/help.h"

static struct error *run(struct args *args)
{
	if (args_flag(args, "help"))
		help_print_command(args->command);
	else
		TRY(args->command->run(args));
	if (fflush(stdout) != 0 || ferror(stdout))
		return error_errno("writing to standard output");
	return NULL;
}

int command_main(struct args *args, struct error *parse_error)
{
	SCOPED(error) err = parse_error ? parse_error : run(args);
	int status = args->exit_status;
	log_progress_end();
	if (error_is(err, ERR_USAGE)) {
		log_error("%s (see perfledger %s%s--help)", error_text(err), args->command ? args->command->name : "",
			  args->command ? " " : "");
		status = EXIT_USAGE;
	} else if (err) {
		log_error("%s", error_text(err));
		status = EXIT_FAILURE;
	}
	args_clear(args);
	return status;
}
