/* hyperfine.c: what hyperfine --export-json writes. Its times are in seconds. */
#include "formats/harnesses/form.h"

static bool recognise(struct bytes text)
{
	return json_mentions(text, "results") && json_mentions(text, "command") && json_mentions(text, "mean") &&
	       (json_mentions(text, "times") || json_mentions(text, "stddev"));
}

struct reader {
	struct results *results;
	struct names commands; /* Each with its parameters. */
	VECTOR(size_t) counts; /* How often each has come. */
};

/* What tells a command from its namesakes: its parameters, and its place among those that have the same. */
static void write_scope(struct reader *reader, const char *command, const struct value *parameters, struct buffer *out)
{
	if (value_is(parameters, VALUE_OBJECT))
		value_for_each(parameter, parameters)
			buffer_printf(out, "%s%s=%s", out->size ? ", " : "", parameter->key, parameter->text);
	AUTO_FREE char *key = xasprintf("%s\n%s", command, buffer_text(out));
	size_t number = names_add(&reader->commands, key);
	if (number == reader->counts.count)
		vector_push(&reader->counts, 0);
	assert(number < reader->counts.count);
	size_t place = ++reader->counts.items[number];
	if (place > 1 || !out->size)
		buffer_printf(out, "%s#%zu", out->size ? ", " : "", place);
}

/* A command that a signal ended has null. */
static bool has_failed(const struct value *codes)
{
	if (value_is(codes, VALUE_LIST))
		value_for_each(code, codes) if (code->kind != VALUE_NUMBER || code->number != 0) return true;
	return false;
}

static struct error *read_command(void *context, const struct value *entry)
{
	struct reader *reader = context;
	struct results *results = reader->results;
	const struct value *command = NULL, *mean = NULL;
	AUTO_BUFFER scope = { 0 };
	TRY(value_need(entry, "command", VALUE_TEXT, &command));
	TRY(value_need(entry, "mean", VALUE_NUMBER, &mean));
	write_scope(reader, command->text, value_get(entry, "parameters"), &scope);
	results_add(results, command->text, buffer_text(&scope));
	if (value_get(entry, "times"))
		TRY(read_samples(results, entry, "times", EXECUTION_TIME));
	else
		results_set(results, EXECUTION_TIME, mean->number);
	if (value_get(entry, "user"))
		results_set(results, "user_time", value_number_at(entry, "user"));
	if (value_get(entry, "system"))
		results_set(results, "system_time", value_number_at(entry, "system"));
	if (has_failed(value_get(entry, "exit_codes")))
		results_set_status(results, STATUS_FAILURE);
	if (!value_get(entry, "memory_usage_byte"))
		return NULL;
	/* It is the most that any command has used so far, so one command's growth would show in all after it. */
	builder_describe(results->builder,
			 (struct suite_metric){ .name = "memory_usage_byte", .unit = "bytes", .watch = WATCH_NO });
	return read_samples(results, entry, "memory_usage_byte", "memory_usage_byte");
}

static struct error *read_file(struct results *results, struct bytes content, UNUSED void *context)
{
	AUTO_TREE tree = { 0 };
	struct reader reader = { .results = results };
	struct error *err = json_read_list(content, "results", &tree, read_command, &reader);
	names_clear(&reader.commands);
	vector_clear(&reader.counts);
	return err;
}

const struct harness_form hyperfine_form = { .recognise = recognise, .read_file = read_file };
