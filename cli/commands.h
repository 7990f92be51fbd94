/* commands.h: declares every command of the table. */
#pragma once

#include "cli/command.h"

#define OFFLINE(name) extern const struct command name##_command;
#define SERVICE(name) OFFLINE(name)
#include "cli/commands.def"
#undef OFFLINE
#undef SERVICE

/* Ends with NULL. The front program's table has only the offline commands. */
extern const struct command *const command_table[];
