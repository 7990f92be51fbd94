#include "cli/reading.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/net/url.h"
#include "base/text.h"
#include "cli/database.h"
#include "cli/remote.h"
#include "db/runs/runs.h"
#include "model/profile_pack.h"

enum { ANALYSIS_WAIT_SECONDS = 10 };

/* Most likely a script's unset variable. The API would take it for no filter at all. */
static struct error *refuse_empty_words(const struct args *args)
{
	vector_for_each(given, &args->options)
		vector_for_each(value, &given->values)
			if (given->option->value && !**value)
				return error_new(ERR_USAGE, "--%s is empty", given->option->name);
	vector_for_each(operand, &args->operands)
		if (!**operand)
			return error_new(ERR_USAGE, "an operand is empty");
	return NULL;
}

struct error *reading_open(const struct args *args, struct reading *out)
{
	const char *server = args_text(args, "server");
	out->args = args;
	TRY(refuse_empty_words(args));
	return server ? remote_open_to_read(server, &out->remote) : database_open(args, &out->db);
}

void reading_clear(struct reading *reading)
{
	db_close(TAKE(reading->db));
	remote_free(TAKE(reading->remote));
}

/* Bytes that are not UTF-8 are spelled as the database has them. */
static void add_field(struct buffer *address, const char *name, const char *value)
{
	AUTO_FREE char *valid = text_as_utf8(value);
	AUTO_FREE char *escaped = url_escape(valid);
	buffer_printf(address, "%c%s=%s", strchr(buffer_text(address), '?') ? '&' : '?', name, escaped);
}

static void write_address(const struct args *args, const struct question *question, struct buffer *out)
{
	buffer_add_text(out, question->path);
	for (const struct question_field *field = question->fields; field && field->name; field++)
		if (field->value)
			add_field(out, field->name, field->value);
	for (const char *const *option = question->options; option && *option; option++) {
		struct strings values = args_list(args, *option);
		vector_for_each(value, &values)
			add_field(out, *option, *value);
	}
}

/* The client waits, so that none of the server's turns for reads is held. ERR_CONFLICT if the analysis is still due. */
static struct error *read_when_analysed(const struct reading *reading, const struct question *question,
					struct buffer *out)
{
	AUTO_BUFFER address = { 0 };
	write_address(reading->args, question, &address);
	add_field(&address, "analysed", "true");
	for (double start = clock_steady();; clock_sleep(0.05 + (clock_steady() - start) / 10)) {
		SCOPED(error) err = remote_read(reading->remote, buffer_text(&address), out);
		if (!error_is(err, ERR_CONFLICT) || clock_steady() - start > ANALYSIS_WAIT_SECONDS)
			return TAKE(err);
		log_progress("waiting for the server to analyse its latest runs");
	}
}

static struct error *ask(const struct reading *reading, const struct question *question, struct buffer *out)
{
	if (question->needs_analysis) {
		SCOPED(error) err = read_when_analysed(reading, question, out);
		if (!error_is(err, ERR_CONFLICT))
			return TAKE(err);
		log_warning("the server has not analysed its latest runs within %d s, so their steps may be missing: "
			    "its page of jobs shows whether the workers are busy",
			    ANALYSIS_WAIT_SECONDS);
		if (question->went_without)
			*question->went_without = true;
	}
	AUTO_BUFFER address = { 0 };
	write_address(reading->args, question, &address);
	return remote_read(reading->remote, buffer_text(&address), out);
}

static struct error *not_perfledgers(void)
{
	return error_new(ERR_INPUT, "the server's reply is not perfledger's: check the URL after --server");
}

/* Parsing tens of megabytes only to print them would take longer than all the rest. */
struct error *reading_ask_text(const struct reading *reading, const struct question *question, struct buffer *out)
{
	TRY(ask(reading, question, out));
	if (out->size && out->data[out->size - 1] == '\n')
		out->size--;
	bool is_plain = out->size && (out->data[0] == '{' || out->data[0] == '[');
	for (size_t i = 0; i < out->size; i++)
		is_plain &= out->data[i] >= ' ';
	return is_plain && text_is_utf8(buffer_text(out)) ? NULL : not_perfledgers();
}

struct error *reading_ask_json(const struct reading *reading, const struct question *question, json_type type,
			       json_t **out)
{
	AUTO_BUFFER text = { 0 };
	AUTO_JSON json = NULL;
	TRY(ask(reading, question, &text));
	SCOPED(error) malformed = json_parse(buffer_bytes(&text), &json);
	if (malformed || json_typeof(json) != type)
		return not_perfledgers();
	*out = TAKE(json);
	return NULL;
}

struct error *reading_profile(const struct reading *reading, const char *run, const char *test,
			      enum profile_parts parts, struct profile **out)
{
	if (reading->db) {
		struct run_ref found;
		TRY(run_find(reading->db, run, &found));
		return profile_load(reading->db, found, test, parts, out);
	}
	const struct question question = {
		.path = "runs/-/packed-profile",
		.fields = QUESTION_FIELDS({ "run", run }, { "test", test }, { "format", PROFILE_PACK_FORMAT },
					  { "code", parts & PROFILE_CODE ? "true" : NULL },
					  { "stacks", parts & PROFILE_STACKS ? "true" : NULL }),
	};
	AUTO_BUFFER packed = { 0 };
	TRY(ask(reading, &question, &packed));
	return error_wrap(profile_unpack(buffer_bytes(&packed), out), "the server's reply");
}
