/* help.h: --help, from the command table. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

#define HELP_PURPOSE "says which tests got slower, at which revision, and in which functions"
#define HELP_EXIT_STATUS "0 done, 1 failed, 2 wrong usage; under --fail-on-regression, 3 regressed, 4 could not judge"

void help_print_command(const struct command *command);
/* Lists the commands of a NULL-ended table whose first word is `group`, or all for NULL. False if there are none. */
bool help_print_overview(const struct command *const *table, const char *group, FILE *out);

/* Pieces that the man pages share. The caller frees each. */
char *help_usage(const struct command *command);
char *help_option_label(const struct command_option *option); /* "-o, --output FILE" */
char *help_option_text(const struct command_option *option);
