/* commands.h: declares every command of the table. */
#pragma once

#include "cli/command.h"

#define OFFLINE(name) extern const struct command name##_command;
#define SERVICE(name) OFFLINE(name)
#include "cli/commands.def"
#undef OFFLINE
#undef SERVICE

/* Ends with NULL. Whatever uses it links the service's libraries. */
extern const struct command *const all_commands[];
