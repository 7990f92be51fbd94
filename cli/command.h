/* command.h: commands as data, from which the parser, the help, the man pages and the completions all come. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum { EXIT_USAGE = 2, EXIT_REGRESSION = 3, EXIT_NOT_JUDGED = 4 };

struct command_option {
	const char *name;  /* Without the dashes. */
	const char *value; /* What help calls the value, or NULL for a flag. "a|b" allows just those words. */
	const char *help;
	bool repeats;
	char letter;
};

/* A list of options ends with a NULL name. */
#define OPTIONS(...) ((const struct command_option[]){ __VA_ARGS__, { 0 } })
#define OPTION_JSON BRACED(.name = "json", .help = "print JSON")

#define ANY_NUMBER SIZE_MAX

struct args;

struct command {
	const char *name;     /* One word, or two such as "token create". */
	const char *operands; /* As the usage line shows them, or NULL. */
	size_t least_operands, most_operands;
	const char *summary; /* One short line that starts with a verb. */
	const char *details; /* Paragraphs apart by a blank line; help wraps them. May be NULL. */
	const char *example; /* Whole commands, one a line. */
	const struct command_option *options;
	/* Results go to standard output. The caller logs the error and picks the exit status. */
	struct error *(*run)(struct args *args);
};

/* The options that every command takes. */
extern const struct command_option global_options[];

struct given_option {
	const struct command_option *option;
	struct strings values;
};

/* A parsed command line. The strings are argv's own. */
struct args {
	const struct command *command;
	char **argv; /* As the program got it. */
	struct strings operands;
	size_t before_dashes; /* How many of the operands precede "--". All of them, without it. */
	VECTOR(struct given_option) options;
	int exit_status; /* A command that succeeds may set it. */
};

/* Finds the command in a NULL-ended table and parses its options. ERR_NOT_FOUND if argv names none of them. */
MUST_USE struct error *args_parse(const struct command *const *table, char **argv, struct args *args);
void args_clear(struct args *args);

/* An option that the command does not have counts as not given. */
bool args_flag(const struct args *args, const char *name);
/* NULL if not given. */
const char *args_text(const struct args *args, const char *name);
/* The operands from that index on. */
struct strings args_operands_from(const struct args *args, size_t first);
/* Every value of an option that repeats. */
struct strings args_list(const struct args *args, const char *name);
/* Leave *value, the default, alone if the option was not given. ERR_USAGE outside the range. */
MUST_USE struct error *args_integer(const struct args *args, const char *name, int64_t least, int64_t most,
				    int64_t *value);
MUST_USE struct error *args_real(const struct args *args, const char *name, double least, double most, double *value);

/* Runs the parsed command, or its help, and returns the exit status. Takes over `parse_error`. */
int command_main(struct args *args, struct error *parse_error);
