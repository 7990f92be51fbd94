/* args.c: from argv to a command and its options. */
#include <getopt.h>

#include "base/buffer.h"
#include "base/text.h"
#include "cli/command.h"

const struct command_option global_options[] = {
	{ .name = "db",
	  .value = "CONNINFO",
	  .help = "the PostgreSQL server (PERFLEDGER_DB; default: a private cluster)" },
	{ .name = "data-dir",
	  .value = "DIR",
	  .help = "where the private cluster and the store live (PERFLEDGER_DATA)" },
	{ .name = "store", .value = "DIR-OR-URL", .help = "the store of recordings and binaries (PERFLEDGER_STORE)" },
	{ .name = "help", .letter = 'h', .help = "show this help" },
	{ 0 },
};

enum { OPERAND = 1, FIRST_LONG_OPTION = 256 };

/* Global options may stand before the command: returns the first word after them. */
static char **skip_global_options(char **word)
{
	while (*word && text_after(*word, "--")) {
		const struct command_option *option = global_options;
		size_t length = strcspn(*word + 2, "=");
		while (option->name &&
		       (strlen(option->name) != length || strncmp(option->name, *word + 2, length) != 0))
			option++;
		if (!option->name)
			break;
		word += option->value && !strchr(*word, '=') && word[1] ? 2 : 1;
	}
	return word;
}

/* How many words of argv spell the name, or 0. */
static size_t words_of_name(const char *name, char **words)
{
	const char *rest = words[0] ? text_after(name, words[0]) : NULL;
	if (rest && !*rest)
		return 1;
	return rest && *rest == ' ' && text_equal(rest + 1, words[1]) ? 2 : 0;
}

static bool is_choice(const char *choices, const char *value)
{
	AUTO_FREE char *all = xasprintf("|%s|", choices);
	AUTO_FREE char *wanted = xasprintf("|%s|", value);
	return !strchr(value, '|') && strstr(all, wanted);
}

static struct error *take_value(struct given_option *given, const char *value)
{
	const struct command_option *option = given->option;
	if (option->value && given->values.count && !option->repeats)
		return error_new(ERR_USAGE, "--%s is given twice", option->name);
	if (option->value && strchr(option->value, '|') && !is_choice(option->value, value))
		return error_new(ERR_USAGE, "--%s takes %s, not '%s'", option->name, option->value, value);
	vector_push(&given->values, value ? value : "");
	return NULL;
}

static struct given_option *option_for_code(struct args *args, int code)
{
	if (code >= FIRST_LONG_OPTION)
		return &args->options.items[code - FIRST_LONG_OPTION];
	vector_for_each(given, &args->options)
		if (given->option->letter && given->option->letter == code)
			return given;
	return NULL;
}

static struct error *parse_options(struct args *args, size_t name_words)
{
	AUTO_VECTOR VECTOR(struct option) longs = { 0 };
	AUTO_BUFFER letters = { 0 };
	buffer_add_text(&letters, "-:");
	vector_for_each(given, &args->options) {
		const struct command_option *option = given->option;
		int code = FIRST_LONG_OPTION + (int)longs.count;
		vector_push(&longs, { .name = option->name,
				      .has_arg = option->value ? required_argument : no_argument,
				      .val = code });
		if (option->letter)
			buffer_printf(&letters, "%c%s", option->letter, option->value ? ":" : "");
	}
	vector_add(&longs);

	int argc = 0;
	while (args->argv[argc])
		argc++;
	optind = 0;
	for (int code; (code = getopt_long(argc, args->argv, buffer_text(&letters), longs.items, NULL)) != -1;) {
		struct given_option *given = option_for_code(args, code);
		const char *word = args->argv[optind - 1];
		if (given)
			TRY(take_value(given, optarg));
		else if (code == ':')
			return error_new(ERR_USAGE, "%s needs a value", word);
		else if (code != OPERAND && optopt && optopt < FIRST_LONG_OPTION)
			return error_new(ERR_USAGE, "unknown option -%c", optopt);
		else if (code != OPERAND)
			return error_new(ERR_USAGE, "unknown option %.*s", (int)strcspn(word, "="), word);
		else if (name_words)
			name_words--;
		else
			vector_push(&args->operands, optarg);
	}
	args->before_dashes = args->operands.count;
	while (optind < argc)
		vector_push(&args->operands, args->argv[optind++]);
	return NULL;
}

struct error *args_parse(const struct command *const *table, char **argv, struct args *args)
{
	*args = (struct args){ .argv = argv };
	char **words = skip_global_options(argv + 1);
	size_t name_words = 0;
	for (; *table; table++) {
		size_t matched = words_of_name((*table)->name, words);
		if (matched > name_words) {
			name_words = matched;
			args->command = *table;
		}
	}
	if (!args->command) {
		for (; *words && (*words)[0] != '-'; words++)
			vector_push(&args->operands, *words);
		return error_new(ERR_NOT_FOUND, "no such command");
	}

	const struct command *command = args->command;
	for (const struct command_option *option = command->options; option && option->name; option++)
		vector_add(&args->options)->option = option;
	for (const struct command_option *option = global_options; option->name; option++)
		vector_add(&args->options)->option = option;
	TRY(parse_options(args, name_words));

	if (args_flag(args, "help"))
		return NULL;
	if (args->operands.count < command->least_operands)
		return error_new(ERR_USAGE, "%s needs %s", command->name, command->operands);
	if (args->operands.count > command->most_operands)
		return error_new(ERR_USAGE, "unexpected argument '%s'", args->operands.items[command->most_operands]);
	return NULL;
}

void args_clear(struct args *args)
{
	vector_for_each(given, &args->options)
		vector_clear(&given->values);
	vector_clear(&args->options);
	vector_clear(&args->operands);
}

struct strings args_operands_from(const struct args *args, size_t first)
{
	if (first >= args->operands.count)
		return (struct strings){ 0 };
	return (struct strings){ .items = args->operands.items + first, .count = args->operands.count - first };
}

struct strings args_list(const struct args *args, const char *name)
{
	vector_for_each(given, &args->options)
		if (text_equal(given->option->name, name))
			return given->values;
	return (struct strings){ 0 };
}

const char *args_text(const struct args *args, const char *name)
{
	struct strings values = args_list(args, name);
	return values.count ? values.items[0] : NULL;
}

bool args_flag(const struct args *args, const char *name)
{
	return args_text(args, name) != NULL;
}

struct error *args_integer(const struct args *args, const char *name, int64_t least, int64_t most, int64_t *value)
{
	const char *text = args_text(args, name);
	int64_t number = *value;
	if (text && (!text_to_i64(text, &number) || number < least || number > most))
		return error_new(ERR_USAGE, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name,
				 least, most, text);
	*value = number;
	return NULL;
}

struct error *args_real(const struct args *args, const char *name, double least, double most, double *value)
{
	const char *text = args_text(args, name);
	double number = *value;
	if (text && !(text_to_double(text, &number) && number >= least && number <= most))
		return error_new(ERR_USAGE, "--%s takes a number from %g to %g, not '%s'", name, least, most, text);
	*value = number;
	return NULL;
}
