#include "cli/commands.h"

#define OFFLINE(name) &name##_command,
#define SERVICE(name) OFFLINE(name)
const struct command *const all_commands[] = {
#include "cli/commands.def"
	NULL,
};
