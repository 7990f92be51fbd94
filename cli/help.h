/* help.h: --help, from the command table. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

void help_print_command(const struct command *command);
/* Lists the commands of a NULL-ended table whose first word is `group`, or all for NULL. False if there are none. */
bool help_print_overview(const struct command *const *table, const char *group, FILE *out);
/* "-o, --output FILE". The caller frees it. */
char *help_option_label(const struct command_option *option);
